"""What an export is given, and what it gives back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import Literal, Protocol, cast

from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.samples.columns import SampleColumns
from skynet_pipeline.cases.splits import SplitName, Splits, joined
from skynet_pipeline.checks.export import Omission
from skynet_pipeline.checks.finding import Finding
from skynet_pipeline.names import file_stem
from skynet_pipeline.spec import ApOptions, DatasetSpec, ExportFormat
from skynet_pipeline.table.model import Table


@dataclass(frozen=True)
class Excerpt:
    """Some of a version's cases: a `part` is what `--split` asks for, a `sample` `--sample`."""

    kind: Literal["part", "sample"]
    splits: Splits


@dataclass(frozen=True)
class ExportInput:
    """A published version, as the exports see it."""

    name: str
    splits: Splits
    ap: ApOptions
    findings: tuple[Finding, ...]
    #: Reads the leaked pairs, as a person is shown them.
    leaks: Callable[[], list[dict[str, str]]]
    #: The spec and a reader of the table, for the skipped columns that steer the split.
    spec: DatasetSpec
    table: Callable[[], Table]
    #: The cases to write, if not all.
    excerpt: Excerpt | None = None

    @property
    def written(self) -> Splits:
        return self.splits if self.excerpt is None else self.excerpt.splits

    def sample_columns(self, shows_metadata: bool = False) -> SampleColumns:
        cases = joined(list(self.splits.values()))
        return SampleColumns.of(cases, self.ap, shows_metadata=shows_metadata)

    def filled_splits(self) -> Iterator[tuple[str, Cases]]:
        """Each split that has cases, with the stem of its file's name."""
        return ((self.stem(name), cases) for name, cases in self.written.items() if len(cases))

    def stem(self, content: SplitName | Literal["review"]) -> str:
        """An excerpt is marked before the hyphen, so that the pattern `NAME-*` leaves it out."""
        mark = f".{self.excerpt.kind}" if self.excerpt else ""
        return f"{file_stem(self.name)}{mark}-{content}"


@dataclass(frozen=True)
class File:
    name: str
    data: bytes


class Format(Protocol):
    def render(self, dataset: ExportInput) -> Iterator[File | Omission]:
        """The files, and all that they leave out. The same dataset gives the same bytes."""

    def count_cases(self, file: File) -> int:
        """Read a file back. Raises ValueError if it is not valid, or is past a limit."""


def format_named(name: ExportFormat) -> Format:
    return cast(Format, import_module(f"{__package__}.{name}"))
