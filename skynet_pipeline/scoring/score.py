"""Scoring results against a saved version. `score` and `Dataset.score` both call this."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Floats, Ints
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.shaping.paths import cells_at, reach
from skynet_pipeline.cases.splits import SplitName
from skynet_pipeline.checks.history import test_history
from skynet_pipeline.errors import DataError
from skynet_pipeline.scoring.expectations import Expectations
from skynet_pipeline.scoring.graders.model import Reply
from skynet_pipeline.scoring.graders.texts import loose
from skynet_pipeline.scoring.marking import marked
from skynet_pipeline.scoring.masking import Mask
from skynet_pipeline.scoring.matching import Matched, Matcher
from skynet_pipeline.scoring.model import (
    Baseline,
    Confusion,
    Mismatch,
    Part,
    Result,
    ScoreOptions,
    Scores,
)
from skynet_pipeline.scoring.results import Results, ResultsLike, read_results
from skynet_pipeline.scoring.sentences import NOT_AUDITED, not_held_out
from skynet_pipeline.scoring.statistics import are_shares, compare, estimate, is_right_or_wrong
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.precision import effective_size, on_repeats, scoring_units
from skynet_pipeline.store.files import errors_prefixed_with
from skynet_pipeline.store.last_run import last_run_of, last_spec_of
from skynet_pipeline.store.version import Version
from skynet_pipeline.table.column import as_text
from skynet_pipeline.wording import argument, command, composed, shortened

#: A part with fewer independent cases is marked as small.
FEWEST_UNITS = 10
_MOST_CONFUSIONS = 5
#: Of at least this many graded replies, fewer than this share is almost nothing.
_FEWEST_REPLIES, _ALMOST_NOTHING = 5, 0.03
_MASKED = " that would give a test case away are named by a row that has them. "
_MASKED += argument("show_test", True) + " shows them."
#: A variant's name, if it has one, and its results.
Variant = tuple[str | None, ResultsLike]


def score_results(
    version: Version,
    given: Sequence[Variant],
    options: ScoreOptions,
    spec: DatasetSpec | None = None,
) -> Scores:
    """`spec` is the dataset's spec file, whose `grader` need not wait for a run."""
    version, saved = version.loaded(), last_spec_of(version)
    mask = Mask(version, saved, options.show_test)
    if not version.manifest.counts[name := version.sizes.split_for(options.split)]:
        fix = "Name another " + argument("split")
        raise DataError(f"{version.name!r} has no {name} cases. " + fix + ".")
    matcher = Matcher(
        version,
        Expectations(saved, version.splits()),
        name,
        options.partial,
        mask,
        options.grader or (spec or saved).grader,
        grades_first=not options.score_column and bool(options.grader or options.prediction_column),
    )
    try:
        variants = [
            each
            for at, (label, results) in enumerate(given, 1)
            for each in read_results(results, label, at, options)
        ]
        on_val = _on_val(matcher, variants) if name == "test" else None
        matcher = replace(matcher, uses_val=on_val is not None)
        return _scores(_Marked.of(matcher, variants), on_val, options.by)
    except DataError as error:
        raise DataError(composed(mask.message, error.message)) from None


@dataclass(frozen=True)
class _Marked:
    """The cases of one split that every variant has a score for, and each variant's marks."""

    matcher: Matcher
    variants: list[Results]
    matched: list[Matched]
    cases: Cases
    units: Ints

    @classmethod
    def of(cls, matcher: Matcher, variants: list[Results]) -> "_Marked":
        version, name, matched = matcher.version, matcher.split, []
        for each in variants:
            with errors_prefixed_with(each.name):
                matched.append(matcher.match(each))
        whole = version.split(name)
        is_shared = whole.frame.select(
            pl.all_horizontal(pl.col("id").is_in(each.marks["id"].implode()) for each in matched)
        ).to_series()
        if not is_shared.any():
            raise DataError(f"no {name} case has a score in every file. Run them on one version.")
        cases = whole.where(is_shared)
        ids = cases.frame.select("id")
        matched = [
            replace(e, marks=ids.join(e.marks, "id", maintain_order="left")) for e in matched
        ]
        units = scoring_units(version.splits(), name, matcher.mask.spec, version.table)
        return cls(matcher, variants, matched, cases, units[is_shared.to_numpy()])

    @cached_property
    def scores(self) -> list[Floats]:
        return [each.marks["score"].to_numpy() for each in self.matched]

    def details(self) -> pl.DataFrame:
        cases, output = self.cases, self.cases.output
        criteria = (self.matcher.expected[id_] for id_ in cases.frame["id"])
        other = pl.Series(
            [as_text(each.calls or each.schema) for each in criteria], dtype=pl.String
        )
        expected = output.text.zip_with(~output.blank, other) if output else other
        return pl.concat(
            matched.marks.select(
                "id",
                variant=pl.lit(variant.name),
                input=cases.input_texts(),
                expected=expected,
                prediction="prediction",
                score="score",
                reason="reason",
            )
            for variant, matched in zip(self.variants, self.matched, strict=True)
        )


def _on_val(matcher: Matcher, variants: list[Results]) -> _Marked | None:
    """None unless every variant has a result for every val case."""
    ids = matcher.version.split("val").frame["id"]
    if not len(ids) or not all(ids.is_in(each.ids.implode()).all() for each in variants):
        return None
    return _Marked.of(replace(matcher, split="val"), variants)


def _scores(found: _Marked, on_val: _Marked | None, by: str | None) -> Scores:
    matcher, cases, units, scores = found.matcher, found.cases, found.units, found.scores
    version, mask, name = matcher.version, matcher.mask, matcher.split
    is_leaked = cases.frame["row"].is_in(mask.leaked_pairs["test_row"].implode()).to_numpy()
    has_both = is_leaked.any() and not is_leaked.all()
    results, mismatches, masked = [], {}, []
    for at, (variant, matched) in enumerate(zip(found.variants, found.matched, strict=True)):
        values, marks = scores[at], matched.marks
        classes, hidden_column = _classes(found, variant, marks, by)
        masked += [f"Values of {hidden_column!r}" + _MASKED] if hidden_column else []
        clean = estimate(values[~is_leaked], units[~is_leaked], values) if has_both else None
        results.append(
            Result(
                **vars(estimate(values, units)),
                variant=variant.name,
                file=variant.file,
                unanswered=int((~marks["is_answered"]).sum()),
                on_val=estimate(on_val.scores[at], on_val.units) if on_val else None,
                by=[] if classes is None else _parts(classes, values, units),
                confusions=_confusions(matcher, marks),
                without_leaks=clean,
            )
        )
        if mismatch := _mismatch(matcher, variant, marks):
            mismatches[at] = mismatch

    compared = [at for at in range(len(results)) if at not in mismatches and 0 not in mismatches]
    names = [(results[at].variant, results[at].file) for at in compared]
    graders = sorted({grader for each in found.matched for grader in each.graders})
    best = max(results, key=lambda each: each.on_val.mean if each.on_val else 0)
    splits = {name: found} | ({"val": on_val} if on_val else {})
    return Scores(
        dataset=version.name,
        version=version.number,
        split=name,
        held_out=name == "test",
        units=len(np.unique(units)),
        are_shares=are_shares(np.concatenate(scores)),
        results=results,
        comparisons=compare(names, [scores[at] for at in compared], units) if names[1:] else [],
        warnings=[
            *_caveats(version, mask.spec, name, len(cases), int(is_leaked.sum())),
            *dict.fromkeys(mask.message(t) for e in found.matched for t in e.warnings),
            *dict.fromkeys(masked),
        ],
        grader=", ".join(graders) or None,
        selected=best.variant if on_val and not mismatches else None,
        baseline=_baseline(found),
        mismatches=list(mismatches.values()),
        cases_of=lambda split: splits[split].details(),
    )


def _classes(
    found: _Marked, variant: Results, marks: pl.DataFrame, by: str | None
) -> tuple[pl.Series | None, str | None]:
    """Each case's part, and the column's name if some of its values are hidden."""
    matcher, cases, mask = found.matcher, found.cases, found.matcher.mask
    labels = cases.roles.output if matcher.expectations.has_labels else None
    if (column := by or mask.spec.stratify_by or labels) is None:
        return None, None
    table = matcher.version.table()
    if by and reach(table.columns, by) is None and (own := reach(variant.table.columns, by)):
        written = own.text[marks["at"]]
        shown = mask.results_values(written, cases)
    else:
        written = cells_at(table, column, argument("by"), cases.frame["row"])
        shown = mask.parts(column, written, cases)
    return shown, column if (shown != written).any() else None


def _confusions(matcher: Matcher, marks: pl.DataFrame) -> list[Confusion]:
    mistakes = marks.filter(score=0).select("id", "prediction").drop_nulls()
    if not matcher.expectations.has_labels or mistakes.is_empty():
        return []
    expected = matcher.expected
    distinct = {each for each in expected.values() if each.answers}
    shown = matcher.mask.answer_among([*e.answers, as_text(e.value)] for e in distinct)
    pairs = Counter(
        (expected[id_].answers[0], said) for id_, said in mistakes.rows() if expected[id_].answers
    )
    counts = Counter[tuple[str, str]]()
    for (answer, said), count in pairs.items():
        counts[shown(answer), shown(said)] += count
    commonest = sorted(counts.items(), key=lambda each: (-each[1], each[0]))
    return [Confusion(*pair, count) for pair, count in commonest[:_MOST_CONFUSIONS]]


def _mismatch(matcher: Matcher, variant: Results, marks: pl.DataFrame) -> Mismatch | None:
    graded = marks.filter("is_graded")
    if callable(matcher.grader) or graded.height < _FEWEST_REPLIES:
        return None
    if graded["score"].sum() >= _ALMOST_NOTHING * graded.height:
        return None
    train, has_labels = matcher.version.split("train").output, matcher.expectations.has_labels
    # A variant that gives the dataset's own labels is only weak.
    known = set(map(loose, train.text.unique())) if train and has_labels else set()
    if 2 * sum(loose(each) in known for each in graded["prediction"]) > graded.height:
        return None
    id_, given = graded.filter(score=0).sort(pl.col("prediction") == "")["id", "prediction"].row(0)
    case = matcher.expected[id_]
    expected = as_text(case.value or case.calls or case.schema or case.value)
    if not matcher.mask.shows_test and matcher.split == "test" and not has_labels:
        # An answer from train shows the form as well, and gives nothing away.
        expected = train.text[0] if train and len(train.text) else ""
    return Mismatch(
        variant.name, shortened(expected, 200), matcher.mask.reply(shortened(given, 200))
    )


def _baseline(found: _Marked) -> Baseline | None:
    """It makes sense where answers are labels or options, and scores are right or wrong."""
    matcher, expectations = found.matcher, found.matcher.expectations
    if callable(matcher.grader) or not (expectations.has_labels or expectations.has_choices):
        return None
    answers = Counter(
        as_text(each.value) if each.is_set else each.answers[0]
        for each in expectations.of(matcher.version.split("train"))
        if each.answers
    )
    if not answers or not is_right_or_wrong(np.concatenate(found.scores)):
        return None
    answer = min(answers, key=lambda each: (-answers[each], each))
    cases = [matcher.expected[id_] for id_ in found.cases.frame["id"].to_list()]
    marks = {each: marked(each, Reply(answer, answer), matcher.grader) for each in set(cases)}
    scores = np.array([marks[each].score or 0.0 for each in cases])
    return Baseline(**vars(estimate(scores, found.units)), answer=answer)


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
        yield not_held_out(split)
        return
    if leaked:
        yield (
            f"The audit found {leaked:,} of these test cases in train, val or the artifact, in "
            "some form. " + command("library show --leakage") + " lists them."
        )
    if spec.leakage == "off":
        yield NOT_AUDITED
    if repeats := on_repeats(version.manifest.repeats_kept_out, total):
        yield repeats
    for finding in last_run_of(version).checks:
        if finding.name == test_history.name and not finding.passed:
            yield finding.message
