"""The check on what earlier versions did with the test cases."""

import polars as pl

from skynet_pipeline.cases.model import SourceCases
from skynet_pipeline.cases.split_sets import IN_TEST, IN_TRAIN_OR_VAL
from skynet_pipeline.cases.splits import SPLITS, TEST, UNPLACED, joined, names_of
from skynet_pipeline.checks.finding import (
    Finding,
    asked_for,
    failed,
    only_warning,
    passed,
    places_of,
    rows_of,
)
from skynet_pipeline.checks.registry import check
from skynet_pipeline.checks.splits import SplitFacts
from skynet_pipeline.messages import Text
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.assign import SplitResult
from skynet_pipeline.splits.causes import causes_of_retirement
from skynet_pipeline.splits.refusals import RESPLIT, one_of, retiring, size_after_retiring
from skynet_pipeline.wording import counted, spec_key

_AFTER_RESPLIT = "A resplit exposes these, and the history begins again from here."
_UNSTABLE = spec_key("stable", False)
_WITHOUT_STABLE = "Take " + _UNSTABLE + " out of the spec to keep every case in its split."


@check("splits", "No earlier version has trained or selected on a test case.", blocks=True)
def test_history(facts: SplitFacts) -> Finding:
    """The split retires a case that is newly found to be trained on. This makes sure of that."""
    finding, exposed = _judged(facts), _exposed(facts.split)
    prevents = facts.spec.leakage == "prevent" and facts.split.placer.known is not None
    is_news = prevents and not exposed.frame["had_crossed"].all()
    blocks = finding.passed or (is_news and not finding.is_asked_for)
    return finding if blocks else only_warning(finding)


def _judged(facts: SplitFacts) -> Finding:
    split, spec, is_resplit, loss = facts.split, facts.spec, facts.is_resplit, facts.loss
    known, exposed = split.recognition, _exposed(split)
    message: Text
    if cause := loss or (known and known.lost):
        message = f"What earlier versions exposed cannot be told: {cause.rstrip('.')}."
        return asked_for(failed(message, 0), is_resplit)
    if is_resplit and (found := _crossings(split, "ever_in_before_resplit", _AFTER_RESPLIT)):
        return asked_for(found)
    # Test cases that age into val or train have not crossed by accident.
    only_ages = split.placer.timeline and not len(exposed)
    if not (spec.stable or only_ages) and (found := _crossings(split, "ever_in", _WITHOUT_STABLE)):
        return found
    moves = _moves(split)
    if len(exposed):
        left = size_after_retiring(split.placer)
        choices: list[Text] = [
            *([] if left is None else [retiring(left)]),
            RESPLIT,
            "take those rows out",
        ]
        message = (
            f"An earlier version trained or selected on {counted(len(exposed), 'test case')}, "
            f"or on deleted cases all but equal to them: {places_of(exposed)}. " + one_of(choices)
        )
        message += " " + moves.said if moves else ""
        message += _doubt(split, spec)
        return failed(message, len(exposed), rows_of(exposed))
    return asked_for(moves) if moves else _all_that_is_known(split, spec)


def reports_resplit(finding: Finding) -> bool:
    """A retirement is asked for too, but its rows say which split each case was in."""
    is_retirement = any("was_in" in row for row in finding.rows)
    return finding.name == test_history.name and finding.is_asked_for and not is_retirement


def retired_cases(split: SplitResult) -> tuple[SourceCases, pl.DataFrame]:
    """The cases retired since the previous version, and where each went `from` and `to`."""
    cases = joined(list(split.splits.values()))
    moves = cases.frame.select("row", "moved_from", "retired_now", to=names_of(split.splits))
    origin = pl.col("moved_from").replace_strict(range(len(SPLITS)), SPLITS, default=None)
    moves = (
        moves.with_row_index("at")
        .filter((pl.col("moved_from") != UNPLACED) | pl.col("retired_now"))
        .sort("row")
        .with_columns(origin.alias("from"))
    )
    return cases.take(moves["at"]), moves.select("from", "to")


def _crossings(split: SplitResult, column: str, advice: Text) -> Finding | None:
    exposed, spent = _exposed(split, column), _spent(split, column)
    if not len(at_fault := joined([exposed, spent])):
        return None
    now = pl.Series(["test"] * len(exposed) + ["train or val"] * len(spent))
    message = (
        f"An earlier version trained or selected on {counted(len(exposed), 'test case')}, and "
        f"train or val now holds {counted(len(spent), 'earlier test case')}. " + advice
    )
    return failed(message, len(at_fault), rows_of(at_fault, now_in=now))


def _moves(split: SplitResult) -> Finding | None:
    cases, moves = retired_cases(split)
    if not len(cases):
        return None
    origin = cases.frame["moved_from"]
    kinds = {
        "left test for good": origin == TEST,
        "moved between train and val": (origin != TEST) & (origin != UNPLACED),
        "pinned to test will stay out of it": origin == UNPLACED,
    }
    parts = [
        f"{counted(len(these), 'case')} {what} ({places_of(these)})"
        for what, is_so in kinds.items()
        if len(these := cases.where(is_so))
    ]
    message = f"Retired: {'; '.join(parts)}."
    if not split.placer.retire and (causes := causes_of_retirement(split.placer, split.placement)):
        message += f" Test would have been given away: {causes}."
    if (origin == TEST).any():
        message += " Earlier test scores are not comparable."
    rows = rows_of(cases, was_in=moves["from"].fill_null(""), now_in=moves["to"])
    return failed(message, len(cases), rows)


def _all_that_is_known(split: SplitResult, spec: DatasetSpec) -> Finding:
    if split.recognition is None:
        message = (
            "There is no history here, so it cannot be told whether a run elsewhere has trained on "
            "these test cases." + " The history begins now." * spec.stable
        )
    elif doubt := _doubt(split, spec):
        message = history_so_far(split, is_sure=False) + doubt
    else:
        return passed_for_certain(history_so_far(split))
    return passed(message)


def passed_for_certain(message: str) -> Finding:
    return passed(message).model_copy(update={"is_certain": True})


def history_so_far(split: SplitResult, is_sure: bool = True) -> str:
    header, others = split.history.header, joined([split.splits["train"], split.splits["val"]])
    spent = len(_spent(split))
    sentences = []
    if header.crossed_at_resplit:
        sentences.append(
            f"The history began again at a resplit, in which {header.crossed_at_resplit:,} crossed "
            "between test and train or val. No test case has been trained or selected on since."
        )
    elif header.resplits or spent:
        since = " since the last resplit" * bool(header.resplits)
        sentences.append(f"No test case has been trained or selected on{since}.")
    elif not is_sure:
        sentences.append("No case that was recognised has crossed between test and train or val.")
    else:
        sentences.append("No case has crossed between test and train or val.")
    if spent:
        sentences.append(f"Train or val holds {counted(spent, 'earlier test case')}.")
    if overruled := int(others.frame["overrules_pin"].sum()):
        sentences.append(f"Retirement overrules {counted(overruled, 'pin')} to test.")
    return " ".join(sentences)


def _doubt(split: SplitResult, spec: DatasetSpec) -> str:
    known = split.recognition
    if not (known and known.left and known.arrived):
        return ""
    fix = "" if spec.id_column else "; `id_column` would tell"
    return (
        f" {counted(known.left, 'case')} left and {known.arrived:,} arrived unrecognised. "
        f"Whether those are rewrites cannot be told{fix}."
    )


def _exposed(split: SplitResult, column: str = "ever_in") -> SourceCases:
    """The test cases that have been in train or val."""
    test = split.splits["test"]
    return test.where(test.frame[column] & IN_TRAIN_OR_VAL != 0)


def _spent(split: SplitResult, column: str = "ever_in") -> SourceCases:
    """The cases of train and val that have been in test."""
    others = joined([split.splits["train"], split.splits["val"]])
    return others.where(others.frame[column] & IN_TEST != 0)
