"""The check on how much of a dataset has changed at once."""

from collections.abc import Iterator

import polars as pl

from skynet_pipeline.checks.finding import Finding, asked_for, failed, passed, rows_of
from skynet_pipeline.checks.registry import check
from skynet_pipeline.checks.splits import SplitFacts
from skynet_pipeline.splits.model import TEST
from skynet_pipeline.wording import counted


@check("splits", "No more than `max_change` of the cases have left or been relabelled.")
def large_change(facts: SplitFacts) -> Finding:
    spec, comparison = facts.spec, facts.comparison
    if comparison.since is None:
        return passed("There is no earlier version or lock, so a change cannot be told.")
    earlier = comparison.pairing.frame.filter(~pl.col("added"))
    excesses = dict(_excesses(earlier, spec.max_change))
    if not excesses:
        return no_large_change(comparison.since)

    counts = comparison.pairing.counts
    sentences = [
        f"Since {comparison.since}, {'; '.join(excesses)}. `max_change` is {spec.max_change:g}."
    ]
    if any("left" in each for each in excesses) and 2 * counts.added >= counts.removed:
        fix = "check that the ids in `id_column` were kept"
        fix = fix if spec.id_column else "`id_column` (--id-column) would tell"
        arrived = counted(counts.added, "case")
        sentences.append(f"{arrived} arrived unrecognised, so this may be a rewrite: {fix}.")
    is_let_through = facts.accepts_change or comparison.is_in_lock()
    if is_let_through:
        sentences.append("It was accepted." if facts.accepts_change else "The lock has it already.")
    elif large_change.name in spec.fail_on:
        sentences.append("Check it with `skynet-pipeline diff`. If it is meant, run with --accept.")
    else:
        sentences.append("`skynet-pipeline diff` shows it, and `fail_on` can stop such a change.")

    at_fault = earlier.filter(pl.any_horizontal(excesses.values()))
    cases = facts.cases.where(facts.cases.frame["row"].is_in(at_fault["row"].implode()))
    finding = failed(" ".join(sentences), at_fault.height, rows_of(cases), all_rows=len(cases))
    return asked_for(finding, is_let_through)


def no_large_change(since: str) -> Finding:
    return passed(f"No large change since {since}.")


def _excesses(earlier: pl.DataFrame, most: float) -> Iterator[tuple[str, pl.Expr]]:
    """A phrase for each limit that is passed, and the cases that pass it. One case passes none."""
    every, in_test = pl.lit(True), pl.col("split_before") == TEST
    for among, noun, kind, verb in (
        (in_test, "test case", "removed", "left"),
        (every, "case", "removed", "left"),
        (every, "case", "relabelled", "were relabelled"),
    ):
        flags = earlier.filter(among)[kind]
        if (count := int(flags.sum())) > 1 and (share := count / len(flags)) > most:
            phrase = f"{count:,} of {counted(len(flags), noun)} {verb} ({share:.0%})"
            yield phrase, among & pl.col(kind)
