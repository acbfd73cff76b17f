"""Replies become grades: by a rule, by the user's function, or by their own scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import polars as pl

from skynet_pipeline.cases.model import Cases
from skynet_pipeline.errors import DataError
from skynet_pipeline.scoring.graders.expectations import Expectations
from skynet_pipeline.scoring.graders.fields import field_marks
from skynet_pipeline.scoring.graders.marking import OwnGrader, graders_of, marked, own_mark, spoken
from skynet_pipeline.scoring.graders.model import Expected, Mark, Reply
from skynet_pipeline.scoring.inputs.numbers import as_number
from skynet_pipeline.scoring.measures import SCORE
from skynet_pipeline.scoring.options import ScoreOptions
from skynet_pipeline.scoring.tables import GRADES, STATUSES, Replies, values_at
from skynet_pipeline.table.column import as_text, parsed
from skynet_pipeline.wording import argument, counted, shortened

_OWN_SCORE = "the result's own score"


@dataclass(frozen=True)
class Grading:
    """How the replies to the cases of one split are graded."""

    cases: Cases
    expectations: Expectations
    #: That of the options, or else that of the spec.
    grader: str | OwnGrader | None
    options: ScoreOptions

    @cached_property
    def expected(self) -> dict[str, Expected]:
        """By the case's id."""
        ids = self.cases.frame["id"].to_list()
        return dict(zip(ids, self.expectations.of(self.cases), strict=True))

    def grades_of(self, replies: Replies, rows: pl.DataFrame) -> pl.DataFrame:
        """`rows` are some of `replies.frame`. The value is null where a result is missing.

        A rule never fills a gap in a judge's scores, since the two may be on different scales. They
        stand side by side only where the judge passes or fails the cases that no rule can judge.
        """
        given = [self._number(replies, *pair) for pair in _cells(replies, rows)]
        if not (replies.has_answers and self._rule_decides(replies, rows, given)):
            marks = [Mark(score, _OWN_SCORE) for score in given]
            return _as_grades(rows, marks, [True] * len(marks))

        marks, by_judge = self.by_rule(replies, rows), []
        for at, (id_, score) in enumerate(zip(rows["id"], given, strict=True)):
            is_open = marks[at].score is None
            if not self.options.grades_first:
                is_open |= self._needs_judge(id_)
            by_judge.append(is_open and score is not None)
            if by_judge[-1]:
                marks[at] = Mark(score, _OWN_SCORE)
        grades = _as_grades(rows, marks, by_judge)
        _refuse_two_scales(replies, grades)
        whole = _with_unjudged_unsure(replies, grades, self.options.has_person)
        return pl.concat([whole, _named_grades(grades, marks)])

    def grades_of_fields(self, replies: Replies, grades: pl.DataFrame) -> pl.DataFrame:
        """Where a rule has graded answers that are objects, a grade for each of their fields."""
        if callable(self.grader) or self.grader not in (None, "json"):
            return grades.clear()
        objects = {
            case: wanted
            for case in set(self.expected.values())
            if case.grader == "json"
            and not case.bare
            and isinstance(wanted := parsed(case.value), dict)
        }
        rows = grades.filter(marked_by="rule") if objects else grades.clear()
        positions, fields, marks = [], [], []
        said = values_at(replies.predictions, rows["at"])
        for position, (id_, reply) in enumerate(zip(rows["id"], said, strict=True)):
            case = self.expected[id_]
            for name, mark in field_marks(objects.get(case, {}), spoken(reply, case)).items():
                positions.append(position)
                fields.append(name)
                marks.append(mark)
        own = rows.select("variant", "id", "attempt", "at")[pl.Series(positions, dtype=pl.Int64)]
        by_field = _as_grades(own, marks, [False] * len(marks))
        return by_field.with_columns(field=pl.Series(fields, dtype=pl.String))

    def by_rule(self, replies: Replies, rows: pl.DataFrame) -> list[Mark]:
        values, calls = (values_at(e, rows["at"]) for e in (replies.predictions, replies.calls))
        marks = []
        for id_, error, value, made in zip(*rows["id", "error"], values, calls, strict=True):
            # With a column of scores, a row that has no reply is a run that did not finish.
            if error or (replies.scores is not None and value is None and made is None):
                marks.append(Mark(None, _OWN_SCORE))
                continue
            reply = Reply(value, as_text(value), made or None)
            if callable(self.grader):
                marks.append(own_mark(self.grader, self._records[id_], self.expected[id_], reply))
            elif isinstance(value, str) and not made:
                marks.append(self._mark_of_text(self.expected[id_], reply, self.grader))
            else:
                marks.append(marked(self.expected[id_], reply, self.grader))
        return marks

    @cached_property
    def _mark_of_text(self) -> Callable[[Expected, Reply, str | None], Mark]:
        """Where the answers are labels, the same few replies come again and again."""
        return cache(marked)

    def graders_in(self, grades: pl.DataFrame) -> list[str]:
        """The names of the rules that gave these grades."""
        ids = grades.filter(marked_by="rule")["id"]
        if ids.is_empty():
            return []
        if callable(self.grader):
            return [getattr(self.grader, "__name__", "function")]
        distinct = {self.expected[id_] for id_ in ids.to_list()}
        return sorted({name for case in distinct for name in graders_of(case, self.grader)})

    def _rule_decides(
        self, replies: Replies, rows: pl.DataFrame, given: list[float | None]
    ) -> bool:
        if self.options.grades_first:
            return True
        scored = [id_ for id_, score in zip(rows["id"], given, strict=True) if score is not None]
        if not scored:
            return self.options.score_column is None
        if len(scored) == len(given):
            return False
        # Only a reply shows that a case's schema cannot be applied.
        judged = rows.filter(
            pl.Series([score is not None for score in given]),
            pl.Series([not self._needs_judge(id_) for id_ in rows["id"]]),
        )
        if any(self.expected[id_].schema is None for id_ in judged["id"]):
            return False
        is_open = all(mark.score is None for mark in self.by_rule(replies, judged))
        return is_open and not all(map(self._needs_judge, rows["id"]))

    def _needs_judge(self, id_: str) -> bool:
        expected = self.expected[id_]
        return expected.needs_judge or not graders_of(expected, None)

    @cached_property
    def _records(self) -> dict[str, dict[str, Any]]:
        return {record["id"]: record for record in self.cases.records()}

    def _number(self, replies: Replies, at: int, cell: Any) -> float | None:
        try:
            return as_number(cell)
        except ValueError:
            # It may be a prediction, and so the label of the case beside it.
            said = repr(shortened(as_text(cell))) if self.options.show_test else "no number"
            scores, answers = argument("score_column"), argument("prediction_column")
            fix = "Write a number, true or false; name another column with " + scores
            fix += "; or pass " + answers + " if these are answers."
            raise DataError(f"the score in {replies.place(at)} is {said}. " + fix) from None


def _cells(replies: Replies, rows: pl.DataFrame) -> list[tuple[int, Any]]:
    return list(zip(rows["at"], values_at(replies.scores, rows["at"]), strict=True))


def _as_grades(rows: pl.DataFrame, marks: Sequence[Mark], by_judge: list[bool]) -> pl.DataFrame:
    columns = {
        "value": [mark.score for mark in marks],
        "found": [mark.found for mark in marks],
        "status": [mark.status for mark in marks],
        "reason": [mark.reason for mark in marks],
        "marked_by": ["judge" if is_so else "rule" for is_so in by_judge],
    }
    marked_rows = rows.hstack(pl.DataFrame(columns, {name: GRADES[name] for name in columns}))
    whole = marked_rows.with_columns(measure=pl.lit(SCORE), field=pl.lit(None, pl.String))
    return whole.select(*GRADES)


def _named_grades(grades: pl.DataFrame, marks: Sequence[Mark]) -> pl.DataFrame:
    """A grade for each further score that a grader function gave."""
    rows = [(at, name, value) for at, mark in enumerate(marks) for name, value in mark.more]
    named = pl.DataFrame(
        rows, {"at": pl.Int64, "measure": pl.String, "value": pl.Float64}, orient="row"
    )
    return grades[named["at"]].with_columns(
        *named["measure", "value"], status=pl.lit(None, STATUSES)
    )


def _with_unjudged_unsure(replies: Replies, grades: pl.DataFrame, has_person: bool) -> pl.DataFrame:
    """A few cases that no rule can judge do not stop the rest. If most are so, someone must."""
    is_unjudged = pl.col("value").is_null() & (pl.col("reason") != _OWN_SCORE)
    unjudged = grades.filter(is_unjudged)
    if 2 * unjudged.height > grades.height and not has_person:
        at, why = unjudged["at", "reason"].row(0)
        fix = "Mark them yourself: " + argument("ask", "check.xlsx") + " writes a sheet, and "
        fix += argument("marks", "check.xlsx") + " scores it. Or give those results a `score` from "
        raise DataError(
            f"no rule can judge {counted(unjudged.height, 'result')}, such as that in "
            + replies.place(at)
            + f": {why}. "
            + fix
            + "your judge, or in Python pass `grader=function`."
        )
    return grades.with_columns(
        value=pl.when(is_unjudged).then(0.0).otherwise("value"),
        status=pl.when(is_unjudged).then(pl.lit("unsure", STATUSES)).otherwise("status"),
    )


def _refuse_two_scales(replies: Replies, grades: pl.DataFrame) -> None:
    graded = grades.filter(~pl.col("value").is_in([0.0, 1.0]), marked_by="judge")
    if graded.height and not grades.filter(marked_by="rule").drop_nulls("value").is_empty():
        at, value = graded["at", "value"].row(0)
        raise DataError(
            f"a rule marks some replies as right or wrong, and {replies.place(at)}, which no rule "
            f"can judge, has the score {value:g}. The two cannot be averaged. Give such results "
            "the score 1 or 0, or have your judge score every result."
        )
