"""The check on how much of a dataset has changed at once."""

import polars as pl

from skynet_pipeline.checks.finding import Finding, failed, idle, passed, rows_of
from skynet_pipeline.checks.registry import check
from skynet_pipeline.checks.splits import SplitFacts
from skynet_pipeline.history.turnover import Excess, Turnover
from skynet_pipeline.messages import Message, Text
from skynet_pipeline.splits.causes import causes_of_retirement
from skynet_pipeline.splits.refusals import one_of, ways_out
from skynet_pipeline.wording import counted, setting, switch


@check(
    "splits", "No more than `max_change` of the cases have left or been relabelled.", blocks=True
)
def large_change(facts: SplitFacts) -> Finding:
    spec, comparison, turnover = facts.spec, facts.comparison, facts.comparison.turnover
    if comparison.since is None:
        return idle("There is no earlier version or lock, so a change cannot be told.")
    if not (excesses := turnover.excesses(spec.max_change)):
        return no_large_change(comparison.since)

    phrases = "; ".join(_phrase(each, turnover) for each in excesses)
    message: Text = f"Since {comparison.since}, {phrases}. `max_change` is {spec.max_change:g}."
    at_fault = list(dict.fromkeys(case for each in excesses for case in each.cases))
    if facts.accepts_change:
        return passed(f"{message} It was accepted.", len(at_fault))

    if excesses[0].kind == "lost from test" and turnover.retired:
        causes = causes_of_retirement(facts.split.placer, facts.split.placement)
        message += f" This run would retire {counted(len(turnover.retired), 'case')}: {causes}."
    if _is_only_retirement(excesses, turnover):
        choices: list[Text] = [*ways_out(facts.split.placer, can_retire=True), "correct these rows"]
        message += " " + one_of(choices)
    else:
        message += _how_to_go_on(facts, excesses)
    return failed(message, len(at_fault), _rows_at_fault(facts, at_fault))


def _is_only_retirement(excesses: list[Excess], turnover: Turnover) -> bool:
    is_only_test = [each.kind for each in excesses] == ["lost from test"]
    return is_only_test and turnover.retired == turnover.lost_now


def _how_to_go_on(facts: SplitFacts, excesses: list[Excess]) -> Message:
    counts = facts.comparison.pairing.counts
    advice: Text = ""
    have_left = excesses[0].kind in ("lost from test", "removed")
    if have_left and 2 * counts.added >= counts.removed > 0:
        fix: Text = "check that the ids in `id_column` were kept"
        fix = fix if facts.spec.id_column else setting("id_column") + " would tell"
        arrived = counted(counts.added, "case")
        advice = f" {arrived} arrived unrecognised, so this may be a rewrite: " + fix + "."
    look = facts.comparison.how_to_see()
    return advice + " " + look + ". If it is meant, run once with " + switch("accept") + "."


def _rows_at_fault(facts: SplitFacts, at_fault: list[int]) -> list[dict[str, Text]]:
    lines = facts.split.history.lines.filter("present", pl.col("case").is_in(at_fault))
    still_here = set(lines["case"])
    rows = facts.comparison.rows_of_gone([case for case in at_fault if case not in still_here])
    relabelled = facts.comparison.turnover.previous.filter("relabelled")["case"]
    is_relabelled = lines["case"].is_in(relabelled.implode())
    for change, is_so in (("retired", ~is_relabelled), ("relabelled", is_relabelled)):
        cases = facts.cases.where(
            facts.cases.frame["row"].is_in(lines["row"].filter(is_so).implode())
        )
        rows += [row | {"change": change} for row in rows_of(cases)]
    return rows


def no_large_change(since: str) -> Finding:
    return passed(f"No large change since {since}.")


def _phrase(excess: Excess, turnover: Turnover) -> str:
    count, is_test = len(excess.cases), excess.kind in ("lost from test", "relabelled in test")
    among = counted(excess.among, "test case" if is_test else "case")
    verb = "left" if excess.kind in ("lost from test", "removed") else "were relabelled"
    phrase = f"{count:,} of {among} {verb} ({count / excess.among:.0%})"
    if excess.kind != "lost from test":
        return phrase
    if turnover.lost_before:
        phrase += f", counting {len(turnover.lost_before):,} from earlier runs"
    if excused := int(turnover.excused_before + turnover.excused_now):
        phrase += f", where the share that left train and val would explain {excused:,}"
    return phrase
