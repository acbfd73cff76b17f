"""Which column plays which role."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from skynet_pipeline.cases.guessing import Guess, guess_roles
from skynet_pipeline.cases.shaping.paths import require
from skynet_pipeline.errors import DataError
from skynet_pipeline.names import fold
from skynet_pipeline.readers.table import Table
from skynet_pipeline.record import Record
from skynet_pipeline.spec import ColumnSpec, DatasetSpec, Role
from skynet_pipeline.wording import quoted

Mode = Literal["pairs", "single", "unlabelled"]


class Roles(Record):
    """Every column of the table with its role, spelled as the user named it."""

    columns: dict[str, ColumnSpec]
    guessed: tuple[str, ...] = ()
    unlabelled: bool = False
    #: Sentences on what the author may have meant otherwise.
    doubts: tuple[str, ...] = Field((), exclude=True)

    def having(self, role: Role) -> list[str]:
        return [name for name, column in self.columns.items() if column.role == role]

    @property
    def used(self) -> list[str]:
        return [name for name, column in self.columns.items() if column.role != "skip"]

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
        if self.unlabelled:
            return "unlabelled"
        return "single" if self.output is None else "pairs"


@dataclass(frozen=True)
class _Named:
    name: str
    column: ColumnSpec


def assign_roles(table: Table, spec: DatasetSpec, earlier: Roles | None = None) -> Roles:
    """`earlier` are the roles of the previous version, whose guess is kept."""
    for name in spec.columns:
        require(table, name, "`columns`")
    for setting, name in spec.controls.items():
        require(table, name, f"`{setting}`")

    named = {fold(name): _Named(name, column) for name, column in _declared(table, spec).items()}
    given = {each.column.role for each in named.values()}
    unnamed = [name for name in table.names if fold(name) not in named]
    guess = Guess({})
    if "input" not in given:
        steering = set(map(fold, filter(None, (spec.id_column, spec.group_by, spec.split_column))))
        candidates = [name for name in unnamed if fold(name) not in steering]
        guess = guess_roles(table, candidates, "output" in given, spec.unlabelled)
        if earlier and "output" not in given and not spec.unlabelled:
            guess = _as_published(guess, candidates, earlier)
    named |= {
        fold(name): _Named(name, ColumnSpec(role=guess.roles.get(name, "skip"))) for name in unnamed
    }

    types = {fold(name): type_ for name, type_ in table.info.suggested_types.items()}
    columns = {}
    for each in (named[fold(name)] for name in table.names):
        type_ = (
            types.get(fold(each.name), "text") if each.column.type == "text" else each.column.type
        )
        columns[each.name] = ColumnSpec(role=each.column.role, type=type_)
    doubts = [*guess.doubts, *_parts_of_chat_left_out(table, unnamed, columns)]
    roles = Roles(
        columns=columns,
        guessed=tuple(guess.roles),
        unlabelled=spec.unlabelled,
        doubts=tuple(doubts),
    )
    if not roles.having("input"):
        raise DataError(
            f"no column is left to be an input. The columns are {quoted(table.names)}; "
            "name one under `columns` (--input)."
        )
    return roles


def _as_published(guess: Guess, candidates: list[str], earlier: Roles) -> Guess:
    """The earlier guess, if it was made for the same columns. Another would change every id."""
    before = {fold(name): earlier.columns[name].role for name in earlier.guessed}
    kept = {name: before[fold(name)] for name in candidates if fold(name) in before}
    is_whole = len(kept) == len(before) and kept.keys() >= guess.roles.keys()
    if not is_whole or kept == guess.roles or earlier.output not in earlier.guessed:
        return guess
    inputs = quoted(name for name, role in guess.roles.items() if role == "input")
    output = quoted(name for name, role in guess.roles.items() if role == "output")
    doubt = f"These roles are kept as they were published, but {inputs} → {output} looks likelier."
    return Guess(kept, (doubt,))


def _parts_of_chat_left_out(
    table: Table, unnamed: list[str], columns: dict[str, ColumnSpec]
) -> list[str]:
    """A log may gain its first history after the roles were written down."""
    skipped = [
        name
        for name in unnamed
        if table.info.chat
        and table.info.suggested_roles.get(name) in ("input", "metadata")
        and columns[name].role == "skip"
    ]
    return [f"The conversations also have {quoted(skipped)}, which no role names."] * bool(skipped)


def displaced_outputs(spec: DatasetSpec) -> list[str]:
    """Only one column is the output: naming another turns the earlier one to skip."""
    return [name for name, column in spec.columns.items() if column.role == "output"][:-1]


def _declared(table: Table, spec: DatasetSpec) -> dict[str, ColumnSpec]:
    """The spec's roles, over those that came with the source."""
    stated = spec.columns | dict.fromkeys(displaced_outputs(spec), ColumnSpec(role="skip"))
    restated = {column.role for column in stated.values()} & {"input", "output"}
    if restated and not table.info.insists_on_roles:
        return stated
    if spec.unlabelled:
        restated.add("output")
    brought = {name: each for name, each in table.info.roles.items() if each.role not in restated}
    return brought | stated
