"""The `format_limits` check: what was written is read back and counted."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from skynet_pipeline.cases.samples.model import Sample
from skynet_pipeline.checks.finding import Finding, failed, only_warning, passed
from skynet_pipeline.checks.registry import check
from skynet_pipeline.record import Record
from skynet_pipeline.spec import DatasetSpec, ExportFormat
from skynet_pipeline.wording import counted, listed, shortened


class Omission(Record):
    """Something of a case that a format cannot express, or the whole case."""

    row: int
    id: str
    reason: str
    whole_case: bool = False
    #: Where a person finds the case in their file. An export itself knows only `row`.
    place: str = ""
    #: Whether `place` starts with a file's name, whose first letter must stay as it is.
    place_names_file: bool = False

    @classmethod
    def of(cls, sample: Sample, reason: str, whole_case: bool = False) -> Self:
        return cls(row=sample.row, id=sample.id, reason=reason, whole_case=whole_case)

    def __str__(self) -> str:
        place = self.place or f"case {self.row}"
        place = place if self.place_names_file else place.capitalize()
        return f"{place}: {self.reason}{' (left out)' if self.whole_case else ''}"


@dataclass(frozen=True)
class ExportFacts:
    spec: DatasetSpec
    format: ExportFormat
    #: How many cases each file had when it was read back, or why it is not valid.
    counts: Mapping[str, int | ValueError]
    omissions: Sequence[Omission]
    #: How many cases the version has.
    cases: int


@check("export", "The files, read back, hold every case within the format's limits.", blocks=True)
def format_limits(facts: ExportFacts) -> Finding:
    """Blocks on a file that is wrong, and warns of what the format cannot hold."""
    name, omissions, cases, counts = facts.format, facts.omissions, facts.cases, []
    for file, count in facts.counts.items():
        if isinstance(count, ValueError):
            return failed(f"{name}: {file} {shortened(str(count), 300)}.")
        counts.append(count)
    left_out = len({each.id for each in omissions if each.whole_case})
    held = f"{name}: {counted(sum(counts), 'case')} in {counted(len(counts), 'file')}"
    if sum(counts) != cases - left_out:
        missing = abs(cases - left_out - sum(counts))
        return failed(f"{held}, but there should be {cases - left_out:,}.", missing)
    if not omissions:
        return passed(f"{held}.")
    reasons = Counter(each.reason for each in omissions)
    first = {each.reason: each.place for each in reversed(omissions)}
    causes = listed(
        f"{reason} ({counted(count, 'case')}, such as {first[reason]})"
        for reason, count in reasons.most_common()
    )
    whole = f" and {left_out:,} left out" if left_out else ""
    finding = failed(
        f"{held}{whole}. The format cannot hold everything: {causes}.",
        len({each.id for each in omissions}),
        ({"place": each.place, "id": each.id, "reason": each.reason} for each in omissions),
        all_rows=len(omissions),
    )
    return only_warning(finding)
