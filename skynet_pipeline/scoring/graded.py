"""The cases of one split that every variant has a result for, with each variant's grades."""

from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from skynet_pipeline.arrays import Floats, Ints
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.splits import SplitName
from skynet_pipeline.errors import DataError
from skynet_pipeline.scoring.coverage import Coverage
from skynet_pipeline.scoring.grading import Grading
from skynet_pipeline.scoring.measures import SCORE, Measure
from skynet_pipeline.scoring.metrics import GradedCases
from skynet_pipeline.scoring.reducers import reduced
from skynet_pipeline.scoring.scales import on_one_scale, refuse_confidence
from skynet_pipeline.scoring.tables import Replies
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.precision import scoring_units
from skynet_pipeline.store.files import errors_prefixed_with
from skynet_pipeline.table.column import as_text

_IS_WHOLE = (pl.col("measure") == SCORE) & pl.col("field").is_null()


@dataclass(frozen=True)
class GradedSplit:
    name: SplitName
    grading: Grading
    cases: Cases
    #: A label for each case. Cases with one label count once.
    units: Ints
    variants: list[GradedCases]
    #: What a reader should know of how the results were taken.
    notes: list[str]

    @classmethod
    def of(
        cls, variants: list[Replies], grading: Grading, coverage: Coverage, spec: DatasetSpec
    ) -> Self:
        grades, others, notes = [], [], []
        for replies in variants:
            with errors_prefixed_with(replies.variant):
                own, own_notes = _grades_of(replies, grading, coverage)
            grades.append(own.filter(_IS_WHOLE))
            others.append(own.filter(~_IS_WHOLE))
            notes += [f"{replies.variant}: {note}." for note in own_notes]

        version, name = coverage.version, coverage.split
        has_all = (pl.col("id").is_in(own["id"].implode()) for own in grades)
        is_shared = grading.cases.frame.select(pl.all_horizontal(has_all)).to_series()
        if not is_shared.any():
            raise DataError(f"no {name} case has a score in every file. Run them on one version.")
        cases = grading.cases.where(is_shared)
        grades = [own.filter(pl.col("id").is_in(cases.frame["id"].implode())) for own in grades]
        grades, measure = on_one_scale(variants, grades, grading.options.out_of)

        expected = [grading.expected[id_] for id_ in cases.frame["id"].to_list()]
        has_labels = grading.expectations.has_labels and not grading.expectations.has_choices
        has_classes = (has_labels and expected[0].grader != "json") or expected[0].is_set
        graded = [
            GradedCases(
                replies, own, _by_case(cases, replies, own), expected, measure, other, has_classes
            )
            for replies, own, other in zip(variants, grades, others, strict=True)
        ]
        units = scoring_units(version.splits(), name, spec, version.table)
        return cls(name, grading, cases, units[is_shared.to_numpy()], graded, notes)

    def with_grades(self, grades: list[pl.DataFrame], measure: Measure) -> Self:
        variants = [
            replace(old, grades=own, frame=_by_case(self.cases, old.replies, own), measure=measure)
            for old, own in zip(self.variants, grades, strict=True)
        ]
        return replace(self, variants=variants)

    def with_unsure_right(self) -> Self:
        """Itself, if no reply is unsure."""
        tables = [(variant.grades, variant.other_grades) for variant in self.variants]
        if not any("unsure" in table["status"] for pair in tables for table in pair):
            return self
        value = pl.when(status="unsure").then(1.0).otherwise("value")
        lenient = self.with_grades(
            [own.with_columns(value=value) for own, _ in tables], self.measure
        )
        variants = [
            replace(variant, other_grades=variant.other_grades.with_columns(value=value))
            for variant in lenient.variants
        ]
        return replace(lenient, variants=variants)

    @property
    def measure(self) -> Measure:
        return self.variants[0].measure

    @property
    def scores(self) -> list[Floats]:
        return [variant.frame[SCORE].to_numpy() for variant in self.variants]

    def details(self) -> pl.DataFrame:
        """What `--details` writes, variant by variant."""
        inputs, output = self.cases.input_texts(), self.cases.output
        criteria = [as_text(case.calls or case.schema) for case in self.variants[0].expected]
        expected = pl.Series(criteria, dtype=pl.String)
        if output:
            expected = output.text.zip_with(~output.blank, expected)
        return pl.concat(
            variant.frame.select(
                "id",
                variant=pl.lit(variant.replies.variant),
                input=inputs,
                expected=expected,
                prediction="prediction",
                score=SCORE,
                reason="reason",
                status=pl.col("status").cast(pl.String),
            )
            for variant in self.variants
        )


def _grades_of(
    replies: Replies, grading: Grading, coverage: Coverage
) -> tuple[pl.DataFrame, list[str]]:
    rows, on_others = coverage.rows_of(replies)
    every = grading.grades_of(replies, rows)
    grades, on_attempts = coverage.whole(replies, every.filter(_IS_WHOLE))
    if grades.height:
        refuse_confidence(grading, replies, grades)
    notes = [*replies.notes, *on_others]
    lacks_calls = replies.calls is None and (grades["value"] == 0).any()
    if lacks_calls and "tool_calls" in grading.graders_in(grades):
        notes.append("it has no column `tool_calls`, so calls are looked for in `prediction`")
    others = [every.filter(~_IS_WHOLE), grading.grades_of_fields(replies, grades)]
    return pl.concat([grades, *others]), notes + on_attempts


def _by_case(cases: Cases, replies: Replies, grades: pl.DataFrame) -> pl.DataFrame:
    frame = cases.frame.select("id").join(reduced(grades), "id", maintain_order="left")
    return frame.with_columns(prediction=replies.shown[frame["at"]])
