"""Scoring results against a saved version. `score` and `Dataset.score` both call this.

Files become `Replies`, a grader or a judge's scores make grades of those, a reducer gives each case
one value, and each metric gives a measure with its interval and its comparisons.
"""

from collections.abc import Sequence
from dataclasses import replace

from skynet_pipeline.cases.splits import SplitName
from skynet_pipeline.errors import DataError
from skynet_pipeline.messages import (
    Reader,
)
from skynet_pipeline.scoring.concluding import scores_of
from skynet_pipeline.scoring.coverage import Coverage
from skynet_pipeline.scoring.gate import gate_of
from skynet_pipeline.scoring.graded import GradedSplit
from skynet_pipeline.scoring.graders.expectations import Expectations
from skynet_pipeline.scoring.graders.model import require_known_grader
from skynet_pipeline.scoring.grading import Grading
from skynet_pipeline.scoring.inputs.files import ResultsLike, read_replies
from skynet_pipeline.scoring.options import ScoreOptions, over_spec
from skynet_pipeline.scoring.scores import Scores
from skynet_pipeline.scoring.tables import Replies
from skynet_pipeline.scoring.wear import record_scoring
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.store.last_run import last_spec_of, visibility_of
from skynet_pipeline.store.version import Version
from skynet_pipeline.wording import argument, passage

#: A variant's name, if it has one, and its results.
Variant = tuple[str | None, ResultsLike]


def score_results(
    version: Version,
    given: Sequence[Variant],
    options: ScoreOptions,
    spec: DatasetSpec | None = None,
    reader: Reader = "command",
) -> Scores:
    """`spec` is the dataset's spec file, whose `grader` and gate need not wait for a run."""
    version, saved = version.loaded(), last_spec_of(version)
    visibility = visibility_of(version, options.show_test)
    name = version.sizes.split_for(options.split)
    if not version.manifest.counts[name]:
        fix = "Name another " + argument("split")
        raise DataError(f"{version.name!r} has no {name} cases. " + fix + ".")
    expectations = Expectations(saved, version.splits())
    grader = options.grader or (spec or saved).grader
    require_known_grader(grader)
    options = replace(options, gate=over_spec(options.gate, spec or saved))

    def graded(split: SplitName, variants: list[Replies], uses_val: bool) -> GradedSplit:
        grading = Grading(version.split(split), expectations, grader, options)
        return GradedSplit.of(variants, grading, Coverage(version, split, options, uses_val), saved)

    try:
        variants = _replies_in(given, options)
        uses_val = name == "test" and _cover_val(version, variants)
        scored = graded(name, variants, uses_val)
        on_val = graded("val", variants, True) if uses_val else None
        scores = scores_of(version, scored, on_val, visibility, reader)
        tried = record_scoring(version, variants, scores) if name == "test" else None
        return replace(scores, gate=gate_of(scores, options.gate), variants_tried=tried)
    except DataError as error:
        raise DataError(visibility.revealed(error.message)) from None


def _replies_in(given: Sequence[Variant], options: ScoreOptions) -> list[Replies]:
    try:
        return [
            replies
            for number, (label, results) in enumerate(given, 1)
            for replies in read_replies(results, label, number, options)
        ]
    except DataError as error:
        # A reader quotes the cells that it stumbles on, and knows nothing of test cases.
        raise DataError(passage(error.message)) from None


def _cover_val(version: Version, variants: list[Replies]) -> bool:
    ids = version.split("val").frame["id"]
    return len(ids) > 0 and all(ids.is_in(replies.ids.implode()).all() for replies in variants)
