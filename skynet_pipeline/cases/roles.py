"""Which column plays which role."""

from dataclasses import dataclass
from typing import Literal

from skynet_pipeline.errors import DataError
from skynet_pipeline.names import fold
from skynet_pipeline.readers.column import Column, find
from skynet_pipeline.readers.table import Table
from skynet_pipeline.record import Record
from skynet_pipeline.spec import ColumnSpec, DatasetSpec, Role
from skynet_pipeline.wording import nearest, quoted

Mode = Literal["pairs", "single"]


class Roles(Record):
    """Every column of the table with its role, spelled as the user named it."""

    columns: dict[str, ColumnSpec]
    guessed: tuple[str, ...] = ()

    def having(self, role: Role) -> list[str]:
        return [name for name, column in self.columns.items() if column.role == role]

    @property
    def output(self) -> str | None:
        return next(iter(self.having("output")), None)

    @property
    def images(self) -> list[str]:
        return [
            name
            for name, column in self.columns.items()
            if column.type == "image" and column.role != "skip"
        ]

    @property
    def mode(self) -> Mode:
        return "single" if self.output is None else "pairs"


@dataclass(frozen=True)
class _Named:
    name: str
    column: ColumnSpec


def assign_roles(table: Table, spec: DatasetSpec) -> Roles:
    for name in spec.columns:
        require(table, name, "`columns`")
    for setting, name in spec.controls.items():
        require(table, name, f"`{setting}`")

    named = {fold(name): _Named(name, column) for name, column in _declared(table, spec).items()}
    given = {each.column.role for each in named.values()}
    unnamed = [name for name in table.names if fold(name) not in named]
    guesses: dict[str, Role] = {}
    if "input" not in given:
        steering = (spec.id_column, spec.group_by, spec.split_column, *table.info.incidental)
        never = {fold(name) for name in steering if name}
        free = [name for name in unnamed if fold(name) not in never]
        guesses = dict.fromkeys(free, "input")
        if "output" not in given and len(free) > 1:
            guesses |= _guessed_output(table, free)
    named |= {
        fold(name): _Named(name, ColumnSpec(role=guesses.get(name, "skip"))) for name in unnamed
    }

    in_order = [named[fold(name)] for name in table.names]
    roles = Roles(columns={each.name: each.column for each in in_order}, guessed=tuple(guesses))
    if not roles.having("input"):
        raise DataError(
            f"no column is left to be an input. The columns are {quoted(table.names)}; "
            "name one under `columns` (--input)."
        )
    return roles


def _guessed_output(table: Table, free: list[str]) -> dict[str, Role]:
    """The last column, unless the reader knows the layout and so the roles."""
    suggested = {name: role for name, role in table.info.suggested_roles.items() if name in free}
    if "output" in suggested.values():
        return suggested
    last, in_first = require(table, free[-1], "").values, table.places["source"] == 0
    if in_first.any() and last.count() and not last.filter(in_first).count():
        raise DataError(
            f"the last column, {free[-1]!r}, is not in {table.info.sources[0].name}, so the "
            "output cannot be guessed. Give the sources the same columns, or name the roles "
            "under `columns` (--input, --output)."
        )
    return {free[-1]: "output"}


def displaced_outputs(spec: DatasetSpec) -> list[str]:
    """Only one column is the output: naming another turns the earlier one to skip."""
    return [name for name, column in spec.columns.items() if column.role == "output"][:-1]


def _declared(table: Table, spec: DatasetSpec) -> dict[str, ColumnSpec]:
    """The spec's roles, over those that came with the source."""
    stated = spec.columns | dict.fromkeys(displaced_outputs(spec), ColumnSpec(role="skip"))
    restated = {column.role for column in stated.values()} & {"input", "output"}
    if restated and not table.info.insists_on_roles:
        return stated
    brought = {name: each for name, each in table.info.roles.items() if each.role not in restated}
    return brought | stated


def require(table: Table, name: str, named_by: str) -> Column:
    column = find(table.columns, name)
    if column is None:
        raise DataError(
            f"{named_by} names the column {name!r}, which is not there."
            f"{nearest(name, table.names)} "
            f"The columns are {quoted(table.names)}. "
            "Name one of them, or check `header_row` and `sheet`."
        )
    return column
