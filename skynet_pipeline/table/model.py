"""The one record type that every reader ends in."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import Literal, Self

import polars as pl
from pydantic import Field

from skynet_pipeline import ap_format
from skynet_pipeline.doubts import Doubt
from skynet_pipeline.names import fold
from skynet_pipeline.record import Record
from skynet_pipeline.spec import ColumnSpec, ColumnType, Role
from skynet_pipeline.table.column import Column
from skynet_pipeline.table.layouts import roles_of_layout
from skynet_pipeline.wording import shortened

#: `row` counts the records of all sources from 1, skipped ones included, and `case` those of one
#: source. `line` is the row that a spreadsheet program shows, where there is one.
PLACES = pl.Schema({"row": pl.Int64, "source": pl.Int64, "case": pl.Int64, "line": pl.Int64})
#: The further columns of `places` for the rows of a review workbook: the id that a case was
#: exported with, the split of the sheet that it is on, and its position there when it was exported.
REVIEWED = pl.Schema(
    {"reviewed_id": pl.String, "reviewed_split": pl.String, "reviewed_position": pl.Int64}
)
#: The further column of `places` that marks the rows of a grid that may be no cases. It lasts
#: until shaping has judged them.
ODDITY = "oddity"
#: The setting `comment` would leave out a `hash_comment` or a `slash_comment`, and no case with
#: it. A `footer` is surely no case. The last two look like cases, though a setting says otherwise.
Oddity = Literal[
    "comment",
    "hash_comment",
    "slash_comment",
    "total",
    "note",
    "footer",
    "case_in_footer",
    "case_as_units",
]


class Note(Record):
    """Something that the reader was certain of, for the summary's `read` line."""

    text: str


class Skipped(Record):
    source: str
    case: int
    reason: str
    line: int | None = None
    #: Whether the spec asks for it, or it is plainly no case, so that it is no cause for a warning.
    is_meant: bool = Field(False, exclude=True)

    def __str__(self) -> str:
        return (f"Row {self.line}" if self.line else f"Case {self.case}") + f": {self.reason}"


class Source(Record):
    """One file of a table."""

    name: str
    location: str = ""
    sha256: str = ""
    records: int = 0
    sheet: str | None = None
    is_test: bool = False


class TableInfo(Record):
    """All that is known of a table beside its cells."""

    sources: tuple[Source, ...]
    notes: tuple[Note, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    doubts: tuple[Doubt, ...] = Field((), exclude=True)
    #: Columns that no role is guessed for, such as an unnamed index.
    incidental: tuple[str, ...] = ()
    #: Whether nothing shows that the row which gave the names is a header, and not a case.
    is_header_assumed: bool = Field(False, exclude=True)
    #: Roles that come with the source, as those of an ap file or a saved dataset do.
    roles: dict[str, ColumnSpec] = Field(default_factory=dict)
    #: Roles that the names of the columns suggest, for when the output has to be guessed.
    suggested_roles: dict[str, Role] = Field(default_factory=dict, exclude=True)
    #: Types that the cells show, for the columns whose type the spec does not give.
    suggested_types: dict[str, ColumnType] = Field(default_factory=dict, exclude=True)
    ap: ap_format.Header | None = None
    #: The column whose conversations gave the columns `question`, `answer` and so on.
    chat: str | None = None
    #: The seed of the saved dataset whose splits the rows keep. `places` then has `saved_split`.
    saved_seed: int | None = Field(None, exclude=True)
    #: Whether it was just read from a review workbook, whose cases are shaped already.
    is_review: bool = Field(False, exclude=True)

    @property
    def insists_on_roles(self) -> bool:
        """Whether `roles` hold beside those that a spec names. An ap file is always pairs."""
        return self.ap is not None or self.is_review

    @property
    def title(self) -> str:
        first, *others = self.sources
        return f"{first.name} and {len(others)} more" if others else first.name

    def with_skipped(self, more: Iterable[Skipped]) -> Self:
        order = {source.name: at for at, source in enumerate(self.sources)}
        skipped = sorted([*self.skipped, *more], key=lambda each: (order[each.source], each.case))
        return self.model_copy(update={"skipped": tuple(skipped)})

    def places_of(self, rows: pl.Series | Sequence[int], places: pl.DataFrame) -> list[str]:
        found = places[places["row"].search_sorted(pl.Series(rows, dtype=pl.Int64))]
        return [self.place(*each) for each in found.select("source", "case", "line").iter_rows()]

    def place(self, source: int, case: int, line: int | None) -> str:
        """Where a person finds the record in their file."""
        where = f"row {line}" if line else f"case {case}"
        return f"{self.sources[source].name} {where}" if len(self.sources) > 1 else where


@dataclass(frozen=True)
class Table:
    columns: tuple[Column, ...]
    places: pl.DataFrame
    info: TableInfo

    @classmethod
    def of(
        cls,
        source: Source,
        columns: Iterable[Column],
        records: int,
        cases: pl.Series | None = None,
        lines: pl.Series | None = None,
        notes: Iterable[str] = (),
        **info: object,
    ) -> Self:
        """The table of one source. `cases` numbers its rows, where not every record is one."""
        source = source.model_copy(update={"records": records})
        if cases is None:
            cases = pl.int_range(1, records + 1, eager=True)
        places = pl.DataFrame({"row": cases}).select(
            "row", source=pl.lit(0), case="row", line=pl.lit(lines)
        )
        known = TableInfo.model_validate({"sources": (source,), **info})
        return cls(tuple(columns), places.cast(PLACES), known).with_notes(*notes)

    @property
    def height(self) -> int:
        return self.places.height

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def places_of(self, rows: pl.Series | Sequence[int]) -> list[str]:
        return self.info.places_of(rows, self.places)

    def place_at(self, position: int) -> str:
        return self.info.place(*self.places.select("source", "case", "line").row(position))

    def with_info(self, **changes: object) -> Self:
        return replace(self, info=self.info.model_copy(update=changes))

    def with_notes(self, *notes: str) -> Self:
        added = (Note(text=each) for each in notes)
        return self.with_info(notes=(*self.info.notes, *added))

    def with_doubts(self, *doubts: Doubt) -> Self:
        return self.with_info(doubts=(*self.info.doubts, *doubts))

    def with_incidental(self, names: Iterable[str]) -> Self:
        return self.with_info(incidental=tuple(dict.fromkeys((*self.info.incidental, *names))))

    def with_replaced(self, column: Column) -> Self:
        columns = tuple(column if each.name == column.name else each for each in self.columns)
        return replace(self, columns=columns)

    def with_columns(self, added: Sequence[Column]) -> Self:
        table = self._with_names_freed([each.name for each in added], {})
        return replace(table, columns=(*table.columns, *added))

    def with_renamed(self, new_names: Mapping[str, str]) -> Self:
        return self._with_names_freed(list(new_names.values()), new_names)

    def _with_names_freed(self, wanted: list[str], new_names: Mapping[str, str]) -> Self:
        """A column that has a wanted name gives it up, and no role is then guessed for it."""
        holders = [name for name in self.names if name not in new_names]
        names, _ = name_columns(enumerate([*wanted, *holders]))
        moved = {
            old: new for old, new in zip(holders, names[len(wanted) :], strict=True) if old != new
        }
        notes = (f"its own column {old!r} is now {new!r}" for old, new in moved.items())
        renamed = self._renamed({**moved, **new_names})
        return renamed.with_incidental(moved.values()).with_notes(*notes)

    def _renamed(self, new_names: Mapping[str, str]) -> Self:
        info, columns = self.info, self.columns
        table = replace(
            self, columns=tuple(c.named(new_names.get(c.name, c.name)) for c in columns)
        )
        doubts = (
            each.model_copy(update={"columns": tuple(new_names.get(e, e) for e in each.columns)})
            for each in info.doubts
        )
        return table.with_info(
            doubts=tuple(doubts),
            incidental=tuple(name for name in info.incidental if name not in new_names),
            roles={new_names.get(name, name): role for name, role in info.roles.items()},
            suggested_roles={k: v for k, v in info.suggested_roles.items() if k not in new_names}
            | roles_of_layout(table.names),
        )

    def where(self, keep: pl.Series) -> Self:
        columns = tuple(column.where(keep) for column in self.columns)
        return replace(self, columns=columns, places=self.places.filter(keep))

    def skipped_for(self, reasons: pl.Series, meant: Container[str] = ()) -> list[Skipped]:
        """The rows that have a reason, which is null for the others."""
        misfits = self.places.select(*PLACES, reason=reasons).drop_nulls("reason")
        sources = self.info.sources
        return [
            Skipped(
                source=sources[at].name, case=case, reason=why, line=line, is_meant=why in meant
            )
            for _, at, case, line, why in misfits.iter_rows()
        ]

    def skipping(self, reasons: pl.Series, is_meant: bool) -> Self:
        info = self.info.with_skipped(self.skipped_for(reasons, set(reasons) if is_meant else ()))
        return replace(self.where(reasons.is_null()), info=info)

    @cached_property
    def fingerprint(self) -> str:
        digest = sha256(b"".join(column.fingerprint() for column in self.columns))
        digest.update(self.places["row"].to_numpy().astype("<i8").tobytes())
        digest.update(self.info.ap.model_dump_json().encode() if self.info.ap else b"")
        return digest.hexdigest()


def name_columns(headers: Iterable[tuple[int, str]]) -> tuple[list[str], list[str]]:
    """Distinct names for (position, header) pairs: `name_2` for a repeat, `column_N` for none."""
    given = list(headers)
    reserved = {fold(header) for _, header in given}
    names, notes, taken = [], [], set[str]()
    for position, header in given:
        name = stem = header.strip() or f"column_{position}"
        repeat = 1
        while fold(name) in taken or (name != header.strip() and fold(name) in reserved):
            repeat += 1
            name = f"{stem}_{repeat}"
        if not header.strip():
            notes.append(f"column {position} has no name, so it is {name!r}")
        elif repeat > 1:
            text = f"the header {shortened(stem)!r} is repeated, so column {position} is {name!r}"
            notes.append(text)
        taken.add(fold(name))
        names.append(name)
    return names, notes
