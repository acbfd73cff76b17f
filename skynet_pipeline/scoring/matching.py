"""Giving each case of a split its mark, from a variant's results."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from skynet_pipeline.cases.splits import SplitName, joined, names_of
from skynet_pipeline.errors import DataError
from skynet_pipeline.scoring.expectations import Expectations
from skynet_pipeline.scoring.graders.model import Expected, Mark, Reply
from skynet_pipeline.scoring.marking import OwnGrader, graders_of, marked, own_mark
from skynet_pipeline.scoring.masking import Mask
from skynet_pipeline.scoring.moved_on import note_on_later_version, results_of_earlier_version
from skynet_pipeline.scoring.results import Results, as_number
from skynet_pipeline.store.version import Version
from skynet_pipeline.table.column import Column, as_text
from skynet_pipeline.wording import argument, counted, listed, quoted, shortened

_PARTIAL = "pass " + argument("partial", True)
_OWN_SCORE = "the result's own score"
_MARKS = pl.Schema({"score": pl.Float64, "reason": pl.String, "is_answered": pl.Boolean})


@dataclass(frozen=True)
class Matched:
    #: A row for each case that has a result: its `id`, mean `score` and `reason`, and of its worst
    #: result the `prediction`, `is_answered`, whether a rule marked it (`is_graded`), and where it
    #: is `at` in the results.
    marks: pl.DataFrame
    #: The names of the graders that gave the marks.
    graders: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class Matcher:
    version: Version
    expectations: Expectations
    split: SplitName
    #: Whether a file may lack cases, and may have some that the version lacks.
    is_partial: bool
    mask: Mask
    grader: str | OwnGrader | None
    #: Whether a result's own score counts only where the grader cannot tell.
    grades_first: bool
    #: Whether the results for val are used too, and so are not left out.
    uses_val: bool = False

    @cached_property
    def expected(self) -> dict[str, Expected]:
        """By the case's id."""
        cases = self.version.split(self.split)
        return dict(zip(cases.frame["id"].to_list(), self.expectations.of(cases), strict=True))

    def match(self, results: Results) -> Matched:
        rows = pl.DataFrame({"id": results.ids}).with_row_index("at")
        rows = rows.join(self._splits, "id", "left", maintain_order="left")
        moved_on = results_of_earlier_version(self.version, self.split, results.ids)
        if moved_on and not self.is_partial:
            raise DataError(f"{moved_on}.")
        notes = (moved_on, note_on_later_version(self.version, self.split))
        warnings = [*results.notes, *filter(None, notes), *self._on_strangers(results, rows)]
        own = rows.filter(split=self.split).drop("split")
        marks = list(self._marks(results, own))
        self._require_a_score_for_each(results, own, marks)
        shown = [e.text[own["at"]] for e in (results.predictions, results.calls) if e is not None]
        own = own.hstack(pl.DataFrame(list(zip(*marks, strict=True)) or None, _MARKS, orient="col"))
        said = [pl.lit(each.replace("", None)) for each in shown]
        own = own.with_columns(
            prediction=pl.concat_str(said, separator="\n", ignore_nulls=True)
            if said
            else pl.lit(None, pl.String),
            is_graded=pl.col("reason") != _OWN_SCORE,
        ).drop_nulls("score")
        self._require_every_case(own["id"], rows)

        graders = self._graders(own)
        if "tool_calls" in graders and results.calls is None and (own["score"] == 0).any():
            warnings.append(
                "it has no column `tool_calls`, so calls are looked for in `prediction`"
            )
        if own["id"].is_duplicated().any():
            count = own.height
            own = (
                own.sort("score", maintain_order=True)
                .group_by("id", maintain_order=True)
                .agg(pl.col("score").mean(), pl.exclude("score").first())
            )
            warnings.append(f"its {count:,} results are averaged into {own.height:,} cases")
        return Matched(own, graders, [f"{results.name}: {each}." for each in warnings])

    @cached_property
    def _splits(self) -> pl.DataFrame:
        splits = self.version.splits()
        return joined(list(splits.values())).frame.select("id", split=names_of(splits))

    def _marks(self, results: Results, own: pl.DataFrame) -> Iterator[Mark]:
        def cells(column: Column | None) -> list[Any]:
            if column is None:
                return [None] * own.height
            return Column("", column.values[own["at"]], column.is_json).decoded()

        has_replies = results.predictions is not None or results.calls is not None
        columns = (cells(e) for e in (results.scores, results.predictions, results.calls))
        for (at, id_), cell, value, calls in zip(own.iter_rows(), *columns, strict=True):
            score = None if cell is None else self._number(results, at, cell)
            given = Mark(score, _OWN_SCORE)
            # A result with neither a score nor a reply is a run that a tool could not finish.
            is_void = results.scores is not None and value is None and calls is None
            if not has_replies or is_void or (score is not None and not self.grades_first):
                yield given
                continue
            mark = self._graded(id_, Reply(value, as_text(value), calls or None))
            yield given if mark.score is None and score is not None else mark

    def _graded(self, id_: str, reply: Reply) -> Mark:
        if callable(self.grader):
            return own_mark(self.grader, self._records[id_], self.expected[id_], reply)
        return marked(self.expected[id_], reply, self.grader)

    @cached_property
    def _records(self) -> dict[str, dict[str, Any]]:
        return {each["id"]: each for each in self.version.split(self.split).records()}

    def _graders(self, own: pl.DataFrame) -> list[str]:
        if not len(ids := own.filter("is_graded")["id"]):
            return []
        if callable(self.grader):
            return [getattr(self.grader, "__name__", "function")]
        distinct = {self.expected[id_] for id_ in ids.to_list()}
        return sorted({name for each in distinct for name in graders_of(each, self.grader)})

    def _number(self, results: Results, at: int, cell: Any) -> float | None:
        try:
            return as_number(cell)
        except ValueError:
            # It may be a prediction, and so the label of the case beside it.
            said = repr(shortened(as_text(cell))) if self.mask.shows_test else "no number"
            scores, answers = argument("score_column"), argument("prediction_column")
            fix = "Write a number, true or false; name another column with " + scores
            fix += "; or pass " + answers + " if these are answers."
            raise DataError(f"the score in {results.place(at)} is {said}. " + fix) from None

    def _require_a_score_for_each(
        self, results: Results, own: pl.DataFrame, marks: list[Mark]
    ) -> None:
        lacking = [
            (at, e.reason) for at, e in zip(own["at"], marks, strict=True) if e.score is None
        ]
        if unjudged := [each for each in lacking if each[1] != _OWN_SCORE]:
            at, why = unjudged[0]
            raise DataError(
                f"no rule can judge {counted(len(unjudged), 'result')}, such as that in "
                f"{results.place(at)}: {why}. Give those results a `score` from your judge, or in "
                "Python pass `grader=function`."
            )
        failed = [at for at, _ in lacking if at in results.failures]
        if failed and not self.is_partial:
            ids = results.ids[failed].unique(maintain_order=True)
            raise DataError(
                f"its tool gave no score for {counted(len(ids), 'case')} ({quoted(ids, 5)}), "
                f"first in {results.place(failed[0])}. Run the tool "
                "again, or " + _PARTIAL + " to leave those results out."
            )
        if lacking and not self.is_partial:
            raise DataError(
                f"{results.place(lacking[0][0])} has no score. Give a run that failed the score 0, "
                "or " + _PARTIAL + " to leave it out."
            )

    def _on_strangers(self, results: Results, rows: pl.DataFrame) -> list[str]:
        unknown, name = rows.filter(pl.col("split").is_null()), self.version.name
        if unknown.height and (not self.is_partial or unknown.height == rows.height):
            at, id_, _ = unknown.row(0)
            # A text of several words is no id, and may be a prompt that holds a test case.
            is_text = not self.mask.shows_test and len(id_.split()) > 1
            example = "the one" if is_text else repr(shortened(id_))
            fix = f"If the results are for another version, name it, as in {name}@1"
            fix += "." if self.is_partial else ", or " + _PARTIAL + "."
            raise DataError(
                f"{counted(unknown.height, 'id is', 'ids are')} not in version "
                f"{self.version.number} of {name!r}, such as {example} in "
                f"{results.place(at)}. Use the ids that the exports give, such as "
                f"{self._splits['id'][0]!r}. " + fix
            )
        used = [self.split, "val"] if self.uses_val else [self.split]
        others = rows.filter(~pl.col("split").is_in(used))["split"].value_counts().sort("split")
        parts = [f"{count:,} for {split}" for split, count in others.rows()]
        parts += [f"{unknown.height:,} for no case of this version"] * bool(unknown.height)
        return [f"results that are left out: {listed(parts)}"] if parts else []

    def _require_every_case(self, scored: pl.Series, rows: pl.DataFrame) -> None:
        ids = self.version.split(self.split).frame["id"]
        if scored.is_empty() and (others := rows.filter(pl.col("split") != self.split)).height:
            other = others["split"].mode().sort()[0]
            fix = f"To score {other}, pass " + argument("split", other)
            raise DataError(f"it has no result for {self.split}. " + fix + ".")
        missing = ids.filter(~ids.is_in(scored.implode()))
        if len(missing) and not self.is_partial:
            raise DataError(
                f"it has no result for {len(missing):,} of the {len(ids):,} {self.split} cases "
                f"({quoted(missing, 3)}). A score without them could flatter. Run them too, "
                "or " + _PARTIAL + " to score the cases that every file has."
            )
