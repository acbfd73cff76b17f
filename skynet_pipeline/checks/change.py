"""The check on how much of a dataset has changed at once."""

import polars as pl

from skynet_pipeline.checks.finding import Finding, failed, passed, rows_of
from skynet_pipeline.checks.registry import check
from skynet_pipeline.checks.splits import SplitFacts
from skynet_pipeline.history.turnover import Excess
from skynet_pipeline.wording import counted, setting, switch


@check(
    "splits", "No more than `max_change` of the cases have left or been relabelled.", blocks=True
)
def large_change(facts: SplitFacts) -> Finding:
    spec, comparison, turnover = facts.spec, facts.comparison, facts.comparison.turnover
    if comparison.since is None:
        return passed("There is no earlier version or lock, so a change cannot be told.")
    if not (excesses := turnover.excesses(spec.max_change)):
        return no_large_change(comparison.since)

    phrases = "; ".join(_phrase(each, len(turnover.lost_before)) for each in excesses)
    message = f"Since {comparison.since}, {phrases}. `max_change` is {spec.max_change:g}."
    at_fault = list(dict.fromkeys(case for each in excesses for case in each.cases))
    if facts.accepts_change:
        return passed(f"{message} It was accepted.", len(at_fault))

    counts = comparison.pairing.counts
    if excesses[0].kind != "relabelled" and 2 * counts.added >= counts.removed > 0:
        fix = "check that the ids in `id_column` were kept"
        fix = fix if spec.id_column else setting("id_column") + " would tell"
        arrived = counted(counts.added, "case")
        message += f" {arrived} arrived unrecognised, so this may be a rewrite: " + fix + "."
    look = comparison.how_to_see()
    message += " " + look + ". If it is meant, run once with " + switch("accept") + "."

    here = turnover.previous.filter(pl.col("case").is_in(at_fault), ~pl.col("removed"))
    relabelled = facts.cases.where(facts.cases.frame["row"].is_in(here["row"].implode()))
    still_here = set(here["case"])
    rows = [
        *comparison.rows_of_gone([case for case in at_fault if case not in still_here]),
        *(row | {"change": "relabelled"} for row in rows_of(relabelled)),
    ]
    return failed(message, len(at_fault), rows)


def no_large_change(since: str) -> Finding:
    return passed(f"No large change since {since}.")


def _phrase(excess: Excess, lost_before: int) -> str:
    count, is_test = len(excess.cases), excess.kind == "lost from test"
    among = counted(excess.among, "test case" if is_test else "case")
    verb = "were relabelled" if excess.kind == "relabelled" else "left"
    earlier = f", counting {lost_before:,} from earlier runs" * bool(is_test and lost_before)
    return f"{count:,} of {among} {verb} ({count / excess.among:.0%}){earlier}"
