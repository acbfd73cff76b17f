"""The check for outputs that make a score meaningless."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

import polars as pl

from skynet_pipeline.cases.classes import labels_of
from skynet_pipeline.cases.model import SourceCases
from skynet_pipeline.checks.case_facts import CaseFacts
from skynet_pipeline.checks.finding import Finding, failed, idle, passed, places_of, rows_of
from skynet_pipeline.checks.registry import check
from skynet_pipeline.messages import Message, Quotation, join_texts
from skynet_pipeline.table.column import Column
from skynet_pipeline.wording import counted, listed, shortened

_FEWEST_CASES = 3
#: How many times as common the right spelling is, and how many rare labels are looked at.
_COMMONER, _MOST_RARE = 4, 200
_NEGATIONS = ("", "un", "in", "im", "ir", "il", "non", "not", "no", "dis", "de", "a", "anti")

#: A sentence, and the cases that it concerns.
Suspicion = tuple[Message, SourceCases]


@check("cases", "The outputs vary, and none looks misspelt.")
def suspect_labels(facts: CaseFacts) -> Finding:
    cases = facts.cases
    if (output := cases.output) is None:
        return idle("The cases have no output.")
    found = [*_constant(cases, output), *_misspelt(cases)]
    if not found:
        return passed("No output is suspect.")
    rows = pl.concat(these.frame["row"] for _, these in found)
    at_fault = cases.where(cases.frame["row"].is_in(rows.implode()))
    shown = rows_of(at_fault, output=output.text.filter(cases.frame["row"].is_in(rows.implode())))
    return failed(join_texts(" ", (said for said, _ in found)), len(at_fault), shown)


def _naming(words: str, labels: Iterable[str], cases: SourceCases, instead: str) -> Message:
    """Words that tell the labels of these cases."""
    return Message((Quotation(words, tuple(labels), tuple(cases.frame["row"]), instead),))


def _constant(cases: SourceCases, output: Column) -> Iterator[Suspicion]:
    """One source of several may be a test set whose labels are withheld."""
    frame = cases.frame.select("source", "output").filter(~output.blank)
    if frame.height >= _FEWEST_CASES and frame["output"].n_unique() == 1:
        value = output.text.filter(~output.blank)[0]
        fix = f"Check that {output.name!r} holds the real labels."
        named = _naming(repr(shortened(value)), [value], cases, "the same")
        yield "Every output is " + named + f". {fix}", cases
        return
    for at, source in enumerate(cases.info.table.sources):
        if not source.is_test:
            continue
        is_here = (cases.frame["source"] == at) & ~output.blank
        values = output.text.filter(is_here)
        if len(values) >= _FEWEST_CASES and values.n_unique() == 1:
            start, fix = f"Every output of {source.name} is", "Check that it holds the real labels."
            these = cases.where(is_here)
            named = _naming(repr(shortened(values[0])), [values[0]], these, "the same")
            yield f"{start} " + named + f". {fix}", these


def _misspelt(cases: SourceCases) -> Iterator[Suspicion]:
    if (labels := labels_of(cases)) is None or (cases.output and cases.output.is_json):
        return
    counts = labels.alias("label").value_counts().sort("count", "label").rows()
    slips = {}
    for rare, count in counts[:_MOST_RARE]:
        commoner = (label for label, n in reversed(counts) if n >= _COMMONER * count)
        if meant := next((label for label in commoner if _is_slip(rare, label)), None):
            slips[rare] = meant
    if slips:
        places = {rare: places_of(cases.where(labels == rare)) for rare in slips}
        named = listed(f"{rare!r} ({places[rare]}) for {meant!r}" for rare, meant in slips.items())
        start = f"{counted(len(slips), 'rare label')} may be misspelt"
        these = cases.where(labels.is_in(list(slips)))
        yield f"{start}: " + _naming(named, slips.values(), these, places_of(these)) + ".", these


def _is_slip(rare: str, common: str) -> bool:
    """Labels that differ in a number, a sign or a negation are meant to differ."""
    one, other = (
        re.sub(r"[\s_-]+(?=[^\d\s])|[\s.]+$", "", each.casefold()) for each in (rare, common)
    )
    if one == other:
        return bool(one)
    marks = [re.findall(r"[\d\W]+", each) for each in (one, other)]
    shorter, longer = sorted((one, other), key=len)
    if marks[0] != marks[1] or len(shorter) < 4 or len(longer) - len(shorter) > 2:
        return False
    # The words that differ are compared, so that a long shared prefix counts for nothing.
    words = [re.findall(r"[^\W_]+", each.casefold()) for each in (rare, common)]
    if len(words[0]) == len(words[1]):
        differing = [pair for pair in zip(*words, strict=True) if pair[0] != pair[1]]
        shorter, longer = (
            sorted(differing[0], key=len) if len(differing) == 1 else (shorter, longer)
        )
    if any(longer == prefix + shorter for prefix in _NEGATIONS) or len(shorter) < 3:
        return False
    return (
        sorted(shorter) == sorted(longer) or SequenceMatcher(None, shorter, longer).ratio() >= 0.85
    )
