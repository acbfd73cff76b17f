"""A diff for a person, in the terminal or as Markdown. It stays short for a change of any size."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import click
import polars as pl

from skynet_pipeline.cases.model import PARTS
from skynet_pipeline.cases.splits import SPLITS, TEST
from skynet_pipeline.cli.output import WITHHELD_NOTE, print_line, print_table
from skynet_pipeline.history.changes import KINDS
from skynet_pipeline.history.diff import ChangedCase, Diff
from skynet_pipeline.names import fold
from skynet_pipeline.table.column import as_text
from skynet_pipeline.text_tables import printable
from skynet_pipeline.wording import as_code, counted, shortened

_MOST_LINES, _MOST_FIELDS, _LONGEST_VALUE = 5, 3, 70
#: A class whose share moves by less than this is not worth a line.
_LEAST_SHIFT = 0.005


def print_text(diff: Diff) -> None:
    report = _Report(diff, lambda text: f'"{text}"')
    print_line(f"{diff.old.name} → {diff.new.name}: {report.verdict}", bold=True)
    if report.counts:
        print_table(("", *KINDS), report.counts)
    for title, lines in report.sections():
        print_line()
        print_line(title, bold=True)
        for line in lines:
            print_line(f"  {line}")
    if diff.changed["withheld"].any():
        print_line()
        print_line(WITHHELD_NOTE)


def print_markdown(diff: Diff) -> None:
    """Users' text is only ever in code spans, and never in a table, where a bar would end it."""
    report = _Report(diff, lambda text: as_code(printable(text)))
    names = " → ".join(report.quote(side.name) for side in (diff.old, diff.new))
    blocks = [f"### {names}", f"{report.verdict[0].upper()}{report.verdict[1:]}."]
    if report.counts:
        rows = [("split", *KINDS), ("---", *["---:"] * len(KINDS)), *report.counts]
        blocks.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
    for title, lines in report.sections():
        blocks += [f"**{title}**", "\n".join(f"- {line}" for line in lines)]
    click.echo("\n\n".join(blocks))


@dataclass(frozen=True)
class _Report:
    diff: Diff
    #: Sets a user's text apart from ours.
    quote: Callable[[str], str]

    @property
    def verdict(self) -> str:
        changes = self.diff.pairing.counts
        return f"{changes.phrase}; {changes.on_test}" if changes.phrase else "no case has changed"

    @property
    def counts(self) -> list[tuple[str, ...]]:
        changes = self.diff.pairing.counts
        rows = [(name, changes.of_split(name)) for name in SPLITS if changes.phrase]
        return [(name, *(f"{getattr(each, kind):,}" for kind in KINDS)) for name, each in rows]

    def sections(self) -> Iterator[tuple[str, list[str]]]:
        renamed, changed = self.diff.renamed_labels, self.diff.changed
        scope = " outside test" if self.diff.visibility else ""
        if renamed.height:
            lines = [
                f"{self._both(old, new)} in {counted(cases, 'case')}"
                for old, new, cases in renamed.head(_MOST_LINES).rows()
            ]
            yield f"Renamed labels{scope}", _with_rest(lines, renamed.height)
        # A withheld case keeps its line, whose absence would say that it has a renamed label.
        names = renamed.select(label_before="old", label="new", withheld=False)
        for kind in KINDS:
            rows = changed.filter(kind)
            if kind == "relabelled":
                rows = rows.join(names, names.columns, "anti", maintain_order="left")
            # Test matters most, unless nothing of it can be shown.
            first = rows.sort("withheld", ~_IS_TEST, maintain_order=True).head(_MOST_LINES)
            if lines := [self._line(case, kind) for case in self.diff.cases_of(first)]:
                yield kind.title(), _with_rest(lines, rows.height)
        if (classes := self.diff.classes) is not None:
            shifted = classes.filter((pl.col("new") - pl.col("old")).abs() >= _LEAST_SHIFT)
            lines = [
                f"{self._value(name)} {old:.1%} → {new:.1%}"
                for name, old, new in shifted.head(_MOST_LINES).rows()
            ]
            if lines:
                yield f"Class shares{scope}", _with_rest(lines, shifted.height)

    def _line(self, case: ChangedCase, kind: str) -> str:
        records = [each for each in (case.old, case.new) if each]
        splits, now = dict.fromkeys(each["split"] for each in records), records[-1]
        is_file_named = not now["place"].startswith(("row ", "case "))
        place = self.quote(now["place"]) if is_file_named else now["place"]
        start = f"{'old ' * (case.new is None)}{place} ({' → '.join(splits)})"
        if now["input"] is None:
            return f"{start}: not shown"
        asked = self._value(" | ".join(filter(None, map(as_text, now["input"].values()))))
        if case.old and case.new and kind == "edited":
            return f"{start}: {self._edits(case.old, case.new)}"
        if kind == "relabelled":
            return f"{start}: {self._both(*map(_label, records))} for {asked}"
        return f"{start}: {asked}" + (f", {self._value(_label(now))}" if now["expected"] else "")

    def _edits(self, old: dict[str, Any], new: dict[str, Any]) -> str:
        before, after = _fields(old), _fields(new)
        edits = [
            f"{self._value(name)}: {self._both(before.get(name, ''), after.get(name, ''))}"
            for name in before | after
            if before.get(name, "") != after.get(name, "")
        ]
        return "; ".join(edits[:_MOST_FIELDS]) + "; and more" * (len(edits) > _MOST_FIELDS)

    def _both(self, old: str, new: str) -> str:
        """Long values are shown from just before where they first differ."""
        shared = takewhile(bool, map(str.__eq__, old, new))
        start = sum(shared) - _LONGEST_VALUE // 3
        if start > 0 and max(len(old), len(new)) > _LONGEST_VALUE:
            old, new = f"…{old[start:]}", f"…{new[start:]}"
        return f"{self._value(old)} → {self._value(new)}"

    def _value(self, text: str) -> str:
        return self.quote(shortened(text, _LONGEST_VALUE)) if text.strip() else "(blank)"


_IS_TEST = pl.col("split").eq_missing(TEST) | pl.col("split_before").eq_missing(TEST)


def _with_rest(lines: list[str], total: int) -> list[str]:
    return lines + [f"and {total - len(lines):,} more (--json lists all)"] * (total > len(lines))


def _label(record: dict[str, Any]) -> str:
    return "".join(map(as_text, (record["expected"] or {}).values()))


def _fields(record: dict[str, Any]) -> dict[str, str]:
    parts = (record.get(part) or {} for part in PARTS if part != "expected")
    return {fold(name): as_text(value) for part in parts for name, value in part.items()}
