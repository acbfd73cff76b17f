"""Which column plays which role."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from skynet_pipeline.cases.guessing import MOST_OPTIONS, Guess, guess_roles
from skynet_pipeline.cases.marked_rows import marking_fields, own_splits, retired_rows
from skynet_pipeline.cases.outputs import several_outputs, with_one_output
from skynet_pipeline.cases.readings import Reading, first_rows
from skynet_pipeline.cases.shaping.paths import require
from skynet_pipeline.doubts import Doubt, asking, doubt, option
from skynet_pipeline.errors import DataError
from skynet_pipeline.names import fold
from skynet_pipeline.record import Record
from skynet_pipeline.spec import CaseSettings, ColumnSpec, Role
from skynet_pipeline.table.model import Table
from skynet_pipeline.wording import quoted, remedy

Mode = Literal["pairs", "single", "unlabelled"]


class Roles(Record):
    """Every column of the table with its role, spelled as the user named it."""

    columns: dict[str, ColumnSpec]
    guessed: tuple[str, ...] = ()
    unlabelled: bool = False
    #: While there are any, these roles are only the likeliest, and nothing is published.
    doubts: tuple[Doubt, ...] = Field((), exclude=True)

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


def assign_roles(table: Table, settings: CaseSettings, previous: Roles | None = None) -> Roles:
    """`previous` are the roles of the last version, which a guess must agree with."""
    for name in settings.columns:
        require(table, name, "`columns`")
    for setting, name in settings.controls.items():
        require(table, name, f"`{setting}`")

    declared = _declared(table, settings)
    named = {fold(name): column for name, column in declared.items()}
    spelled = {fold(name): name for name in (*table.names, *declared)}
    unnamed = [name for name in table.names if fold(name) not in named]
    guess = Guess(Reading())
    if not any(column.role == "input" for column in named.values()):
        steering = {fold(name) for key, name in settings.controls.items() if key != "stratify_by"}
        candidates = [name for name in unnamed if fold(name) not in steering]
        output = next((spelled[key] for key, e in named.items() if e.role == "output"), None)
        published = previous and _as_published(previous, table, candidates, output, settings)
        if published:
            table = table.with_info(is_header_assumed=False)
        guess = guess_roles(table, candidates, output, settings.unlabelled)
        if published:
            changed = changed_roles(table, published, guess)
            guess = Guess(published, changed) if changed else guess
    guessed = guess.reading.roles

    types = {fold(name): type_ for name, type_ in table.info.suggested_types.items()}
    columns = {}
    for key in map(fold, table.names):
        column = named.get(key) or ColumnSpec(role=guessed.get(spelled[key], "skip"))
        type_ = types.get(key, "text") if column.type == "text" else column.type
        columns[spelled[key]] = ColumnSpec(role=column.role, type=type_)
    roles = Roles(
        columns=columns,
        guessed=tuple(name for name in table.names if name in guessed),
        unlabelled=settings.unlabelled or guess.reading.unlabelled,
    )
    if not roles.having("input"):
        how = remedy("under `columns` (--input)", python="with `input=`", dagster="under `columns`")
        found = f"The columns are {quoted(table.names)}"
        raise DataError(f"no column is left to be an input. {found}; name one " + how + ".")
    unused = [name for name in unnamed if name not in guessed]
    doubts = (
        *several_outputs(table, settings),
        *(guess.doubts or unused_chat_parts(table, roles, unused)),
        *_doubts_on_marks(table, settings, roles, unused),
    )
    return roles.model_copy(update={"doubts": doubts})


def _as_published(
    previous: Roles, table: Table, candidates: list[str], output: str | None, settings: CaseSettings
) -> Reading | None:
    """The roles that the candidates had, if every column that was used is still there."""
    before = {fold(name): previous.columns[name].role for name in previous.used}
    if not before.keys() <= set(map(fold, table.names)):
        return None
    inputs, outputs, metadata = (
        tuple(name for name in candidates if before.get(fold(name)) == role)
        for role in ("input", "output", "metadata")
    )
    if not inputs:
        return None
    if output or settings.unlabelled:
        return Reading(inputs, None, metadata)
    return Reading(inputs, next(iter(outputs), None), metadata, previous.unlabelled)


@doubt("The roles would be guessed otherwise than the previous version has them.")
def changed_roles(table: Table, published: Reading, guess: Guess) -> Doubt | None:
    if published == guess.reading:
        return None
    kept = published.as_option(", as published")
    others = guess.doubts[0].options if guess.doubts else [guess.reading.as_option()]
    before, now = published.roles, guess.reading.roles
    changes = [
        f"{name!r} would be guessed as {now.get(name, 'skip')}, but was "
        f"{before.get(name, 'not used')} in the previous version"
        for name in table.names
        if before.get(name) != now.get(name)
    ]
    message = "; ".join(changes) or "The previous version was made in another mode"
    return asking(
        f"{message}. Other inputs give the cases other ids.",
        [kept, *(each for each in others if each.keys != kept.keys)][:MOST_OPTIONS],
        first_rows(table, before | now),
    )


@doubt("The conversations have a part, such as a history, that no role names.")
def unused_chat_parts(table: Table, roles: Roles, unused: list[str]) -> Doubt | None:
    """A log may gain its first history after the roles were written down."""
    suggested = table.info.suggested_roles if table.info.chat else {}
    parts = {name: suggested[name] for name in unused if suggested.get(name, "output") != "output"}
    if not parts:
        return None
    inputs = dict.fromkeys(roles.having("input"), "input")
    return asking(
        f"The conversations also have {quoted(parts)}, which no role names.",
        [
            option("leave that out", columns=dict.fromkeys(parts, "skip")),
            option("make it part of the cases", columns=inputs | parts),
        ],
        first_rows(table, parts),
    )


def _doubts_on_marks(
    table: Table, settings: CaseSettings, roles: Roles, unused: list[str]
) -> Iterator[Doubt]:
    # The rows of a saved dataset or a review workbook were chosen when it was first read.
    settled = set(map(fold, (*table.info.roles, *settings.where)))
    in_cases = {fold(name) for role in ("input", "output") for name in roles.having(role)}
    is_split_anew = not settings.split_column and roles.mode != "single"
    for column in table.columns:
        if fold(column.name) in settled | in_cases:
            continue
        yield from retired_rows(table, column, settings)
        if is_split_anew and column.name in unused:
            yield from own_splits(table, column)
        for field in marking_fields(table, column):
            if fold(field.name) not in settled:
                yield from retired_rows(table, field, settings)
                yield from own_splits(table, field) if is_split_anew else ()


def _declared(table: Table, settings: CaseSettings) -> dict[str, ColumnSpec]:
    """The spec's roles, over those that came with the source."""
    stated = with_one_output(settings)
    restated = {column.role for column in stated.values()} & {"input", "output"}
    if restated and not table.info.insists_on_roles:
        return stated
    if settings.unlabelled:
        restated.add("output")
    brought = {name: each for name, each in table.info.roles.items() if each.role not in restated}
    return brought | stated
