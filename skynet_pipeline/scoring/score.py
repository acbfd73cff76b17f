"""Scoring results against a saved version. `score` and `Dataset.score` both call this."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from skynet_pipeline.cases.classes import labels_of
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.shaping.paths import cells_at
from skynet_pipeline.checks.history import test_history
from skynet_pipeline.errors import DataError
from skynet_pipeline.scoring.masking import Mask
from skynet_pipeline.scoring.matching import Matcher
from skynet_pipeline.scoring.model import Part, Result, Scores
from skynet_pipeline.scoring.results import ColumnNames, ResultsLike, read_results
from skynet_pipeline.scoring.statistics import are_shares, compare, estimate
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.arrays import Floats, Ints
from skynet_pipeline.splits.model import SplitName, WholeSplit, joined
from skynet_pipeline.splits.precision import effective_size, scoring_units
from skynet_pipeline.store.files import errors_prefixed_with
from skynet_pipeline.store.last_run import last_run_of, last_spec_of, leaked_pairs
from skynet_pipeline.store.version import Version

#: A part with fewer independent cases is marked as small.
FEWEST_UNITS = 10
_MASKED = (
    "Values of {!r} that would give a test case away are named by a row that has them. "
    "--show-test shows them."
)


def score_results(
    version: Version,
    given: Sequence[ResultsLike],
    split: WholeSplit,
    by: str | None,
    is_partial: bool,
    names: ColumnNames,
    hides_test: bool = False,
) -> Scores:
    """With `hides_test`, neither the scores nor an error holds the text of a test case."""
    version = version.loaded()
    mask = Mask(version, last_spec_of(version), hides_test)
    try:
        return _scores(mask, given, split, by, is_partial, names)
    except DataError as error:
        raise DataError(mask.message(str(error))) from None


def _scores(
    mask: Mask,
    given: Sequence[ResultsLike],
    split: WholeSplit,
    by: str | None,
    is_partial: bool,
    names: ColumnNames,
) -> Scores:
    version, spec, name = mask.version, mask.spec, mask.version.sizes.split_for(split)
    if not version.manifest.counts[name]:
        raise DataError(f"{version.name!r} has no {name} cases. Name another --split.")
    matcher, matched = Matcher(version, spec, name, is_partial, mask), []
    systems = [each for at, one in enumerate(given, 1) for each in read_results(one, at, names)]
    for system in systems:
        with errors_prefixed_with(system.name):
            matched.append(matcher.match(system))

    whole = version.split(name)
    shared = set.intersection(*(set(each.scores) for each in matched))
    if not shared:
        raise DataError(f"no {name} case has a score in every file. Run them on one version.")
    is_shared = whole.frame["id"].is_in(shared)
    cases = whole.where(is_shared)
    units = scoring_units(version.splits(), name, spec, version.table)[is_shared.to_numpy()]
    scores = [np.array([each.scores[id_] for id_ in cases.frame["id"]]) for each in matched]
    is_leaked = cases.frame["row"].is_in(leaked_pairs(version)["test_row"].implode()).to_numpy()
    has_labels = labels_of(joined(list(version.splits().values()))) is not None
    column = by or spec.stratify_by or (cases.roles.output if has_labels else None)
    written = _classes(version, spec, cases, by, has_labels)
    classes = mask.parts(column, written, cases) if column and written is not None else None
    is_masked = classes is not None and written is not None and (classes != written).any()

    results = []
    for system, own, values in zip(systems, matched, scores, strict=True):
        mistakes = [each for each in own.mistakes if each[0] in shared]
        has_both = is_leaked.any() and not is_leaked.all()
        clean = estimate(values[~is_leaked], units[~is_leaked], values) if has_both else None
        results.append(
            Result(
                **vars(estimate(values, units)),
                file=system.name,
                by=[] if classes is None else _parts(classes, values, units),
                confusions=matcher.confusions(mistakes) if has_labels and mistakes else [],
                without_leaks=clean,
            )
        )
    return Scores(
        dataset=version.name,
        version=version.number,
        split=name,
        held_out=name == "test",
        units=len(np.unique(units)),
        are_shares=are_shares(np.concatenate(scores)),
        results=results,
        comparisons=compare([each.name for each in systems], scores, units),
        warnings=[
            *_caveats(version, spec, name, len(cases), int(is_leaked.sum())),
            *dict.fromkeys(mask.message(text) for each in matched for text in each.warnings),
            *[_MASKED.format(column)] * is_masked,
        ],
    )


def _classes(
    version: Version, spec: DatasetSpec, cases: Cases, by: str | None, has_labels: bool
) -> pl.Series | None:
    if column := by or spec.stratify_by:
        return cells_at(version.table(), column, "--by", cases.frame["row"])
    return cases.output.text if has_labels and cases.output else None


def _parts(classes: pl.Series, scores: Floats, units: Ints) -> list[Part]:
    # What a score can be shows in its distinct values, and a part need not go through them all.
    distinct = np.unique(scores)
    scale = distinct[[0, len(distinct) // 2, -1]]
    members = classes.to_frame("value").with_row_index("at").group_by("value").agg("at")
    parts = [
        Part(
            **vars(estimate(scores[at], units[at], scale)),
            value=value,
            small=effective_size(units[at]) < FEWEST_UNITS,
        )
        for value, at in members.rows()
    ]
    return sorted(parts, key=lambda each: (each.mean, -each.cases, each.value))


def _caveats(
    version: Version, spec: DatasetSpec, split: SplitName, scored: int, leaked: int
) -> Iterator[str]:
    if scored < (total := version.manifest.counts[split]):
        yield (
            f"Only {scored:,} of the {total:,} {split} cases have a score in every file, and "
            "only they are counted."
        )
    if split != "test":
        yield f"The score is on {split}, so it is not held out, and is likely too high."
        return
    if leaked:
        yield (
            f"The audit found {leaked:,} of these test cases in train, val or the artifact, in "
            "some form. `library show --leakage` lists them."
        )
    if spec.leakage == "off":
        yield "`leakage` is off, so no one has looked for these test cases in train or val."
    for finding in last_run_of(version).checks:
        if finding.name == test_history.name and not finding.passed:
            yield finding.message
