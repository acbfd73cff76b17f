"""Giving each case of a split its score from a system's results."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from skynet_pipeline import ap_format
from skynet_pipeline.errors import DataError
from skynet_pipeline.exports.ap_cases import FieldMap
from skynet_pipeline.exports.model import ExportInput
from skynet_pipeline.names import fold
from skynet_pipeline.readers.column import as_text
from skynet_pipeline.scoring.masking import Mask
from skynet_pipeline.scoring.model import Confusion
from skynet_pipeline.scoring.results import Results, as_number
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.model import SplitName, joined, names_of
from skynet_pipeline.store.version import Version
from skynet_pipeline.wording import counted, listed, quoted, shortened

_MOST_CONFUSIONS = 5


@dataclass(frozen=True)
class Matched:
    #: Each case's mean score, by its id.
    scores: dict[str, float]
    #: The id and the prediction of each result that scored nothing.
    mistakes: list[tuple[str, str]]
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Matcher:
    version: Version
    spec: DatasetSpec
    split: SplitName
    #: Whether a file may lack cases, and may have some that the version lacks.
    is_partial: bool
    mask: Mask

    def match(self, results: Results) -> Matched:
        rows = pl.DataFrame({"id": results.ids}).with_row_index("at")
        rows = rows.join(self._splits, "id", "left", maintain_order="left")
        warnings = self._on_strangers(results, rows)
        own = rows.filter(split=self.split)
        predictions = results.predictions.text[own["at"]] if results.predictions else None
        if predictions is not None and results.scores is None:
            scores, near_misses = self._judged(own["id"], predictions)
            if near_misses:
                warnings.append(
                    f"{counted(near_misses, 'prediction is', 'predictions are')} counted as wrong "
                    "for letter case or spacing alone"
                )
        else:
            scores = self._numbers(results, own["at"])
        own = own.with_columns(score=pl.Series(scores, dtype=pl.Float64), prediction=predictions)
        own = own.drop_nulls("score")
        self._require_every_case(own["id"], rows)
        means = own.group_by("id").agg(pl.col("score").sort().mean())
        if means.height < own.height:
            warnings.append(f"its {own.height:,} results are averaged into {means.height:,} cases")
        mistakes = own.filter(score=0).select("id", "prediction").drop_nulls().rows()
        return Matched(dict(means.rows()), mistakes, [f"{results.name}: {w}." for w in warnings])

    def confusions(self, mistakes: list[tuple[str, str]]) -> list[Confusion]:
        answers = self._answers
        shown = self.mask.answer_among(answers.values())
        counts = Counter(
            (shown(answers[id_][0]), shown(said)) for id_, said in mistakes if answers[id_]
        )
        commonest = sorted(counts.items(), key=lambda each: (-each[1], each[0]))
        return [Confusion(*pair, count) for pair, count in commonest[:_MOST_CONFUSIONS]]

    @cached_property
    def _splits(self) -> pl.DataFrame:
        splits = self.version.splits()
        return joined(list(splits.values())).frame.select("id", split=names_of(splits))

    @cached_property
    def _answers(self) -> dict[str, list[str]]:
        """What the exports give a tool as right, and then the cell as it was typed."""
        cases, version = self.version.split(self.split), self.version
        field_map = FieldMap.of(ExportInput(version.name, version.splits(), self.spec.ap, ()))
        typed = cases.output.text if cases.output else [""] * len(cases)
        answers = {}
        for (_, id_, cells), cell in zip(field_map.cells(cases), typed, strict=True):
            try:
                fields = field_map.named_fields(cells)
            except ValueError:
                answers[id_] = [cell]
                continue
            is_judged = fields["expectedMode"] == "INSTRUCTION"
            accepted = [] if is_judged else fields.get(ap_format.OUTPUT_FIELD, [])
            answers[id_] = [*accepted, cell] if accepted else []
        return answers

    def _judged(self, ids: pl.Series, predictions: pl.Series) -> tuple[list[float | None], int]:
        """The scores, and how many would be right if letter case and spacing did not count."""
        scores, near_misses = list[float | None](), 0
        for id_, prediction in zip(ids, predictions, strict=True):
            if not (answers := self._answers[id_]) and not self.is_partial:
                raise DataError(
                    f"the case {id_!r} has no answer to compare a prediction with. Give each "
                    "result a `score`, or pass --partial to leave such cases out."
                )
            scores.append(
                float(_with_lf(prediction) in map(_with_lf, answers)) if answers else None
            )
            near_misses += not scores[-1] and fold(prediction) in map(fold, answers)
        return scores, near_misses

    def _numbers(self, results: Results, positions: pl.Series) -> list[float | None]:
        values, numbers = results.scores.decoded() if results.scores else [], []
        for at in positions:
            try:
                numbers.append(as_number(values[at]))
            except ValueError:
                # It may be a prediction, and so the label of the case beside it.
                said = "no number" if self.mask.is_on else repr(shortened(as_text(values[at])))
                raise DataError(
                    f"the score in {results.place(at)} is {said}. "
                    "Write a number, true or false; name another column with --score-column; or "
                    "pass --prediction-column if these are answers."
                ) from None
            if numbers[-1] is None and not self.is_partial:
                raise DataError(
                    f"{results.place(at)} has no score. Give a run that failed the score 0, or "
                    "pass --partial to leave it out."
                )
        return numbers

    def _on_strangers(self, results: Results, rows: pl.DataFrame) -> list[str]:
        unknown, name = rows.filter(pl.col("split").is_null()), self.version.name
        if unknown.height and (not self.is_partial or unknown.height == rows.height):
            at, id_, _ = unknown.row(0)
            # A text of several words is no id, and may be a prompt that holds a test case.
            is_text = self.mask.is_on and len(id_.split()) > 1
            example = "the one" if is_text else repr(shortened(id_))
            fix = "If the results are for another version, name it as NAME@VERSION"
            fix += "." if self.is_partial else ", or pass --partial."
            raise DataError(
                f"{counted(unknown.height, 'id is', 'ids are')} not in version "
                f"{self.version.number} of {name!r}, such as {example} in "
                f"{results.place(at)}. Use the ids that the exports give, such as "
                f"{self._splits['id'][0]!r}. {fix}"
            )
        others = rows.filter(pl.col("split") != self.split)["split"].value_counts().sort("split")
        parts = [f"{count:,} for {split}" for split, count in others.rows()]
        parts += [f"{unknown.height:,} for no case of this version"] * bool(unknown.height)
        return [f"results that are left out: {listed(parts)}"] if parts else []

    def _require_every_case(self, scored: pl.Series, rows: pl.DataFrame) -> None:
        ids = self.version.split(self.split).frame["id"]
        if scored.is_empty() and (others := rows.filter(pl.col("split") != self.split)).height:
            other = others["split"].mode().sort()[0]
            raise DataError(
                f"it has no result for {self.split}. To score {other}, pass --split {other}."
            )
        missing = ids.filter(~ids.is_in(scored.implode()))
        if len(missing) and not self.is_partial:
            raise DataError(
                f"it has no result for {len(missing):,} of the {len(ids):,} {self.split} cases "
                f"({quoted(missing, 3)}). A score without them could flatter. Run them too, or "
                "pass --partial to score the cases that every file has."
            )


def _with_lf(text: str) -> str:
    """git changes the line breaks in a CSV file, be it the source or the results."""
    return text.replace("\r\n", "\n")
