"""The `format_limits` check: what was written is read back and counted."""

from collections import Counter
from collections.abc import Iterable, Sequence

from skynet_pipeline.checks.finding import Finding, failed, only_warning, passed
from skynet_pipeline.exports.model import File, Omission, format_named
from skynet_pipeline.spec import ExportFormat
from skynet_pipeline.wording import counted, listed, shortened


def format_limits(
    name: ExportFormat, files: Iterable[File], omissions: Sequence[Omission], cases: int
) -> Finding:
    """Blocks on a file that is wrong, and warns of what the format cannot hold."""
    counts = []
    for file in files:
        try:
            counts.append(format_named(name).count_cases(file))
        except ValueError as error:
            return failed("format_limits", f"{name}: {file.name} {shortened(str(error), 300)}.")
    left_out = len({each.id for each in omissions if each.whole_case})
    held = f"{name}: {counted(sum(counts), 'case')} in {counted(len(counts), 'file')}"
    if sum(counts) != cases - left_out:
        missing = abs(cases - left_out - sum(counts))
        return failed(
            "format_limits", f"{held}, but there should be {cases - left_out:,}.", missing
        )
    if not omissions:
        return passed("format_limits", f"{held}.")
    reasons = Counter(each.reason for each in omissions)
    first = {each.reason: each.row for each in reversed(omissions)}
    causes = listed(
        f"{reason} ({counted(count, 'case')}, such as case {first[reason]})"
        for reason, count in reasons.most_common()
    )
    whole = f" and {left_out:,} left out" if left_out else ""
    finding = failed(
        "format_limits",
        f"{held}{whole}. The format cannot hold everything: {causes}.",
        len({each.id for each in omissions}),
        ({"case": each.row, "id": each.id, "reason": each.reason} for each in omissions),
    )
    return only_warning(finding)
