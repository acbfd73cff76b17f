"""The keys that make cases of a table."""

import re
from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal, Self, get_args
from zoneinfo import ZoneInfo

from pydantic import (
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from skynet_pipeline.names import fold
from skynet_pipeline.spec.section import Flag, Section
from skynet_pipeline.spec.values import KeepOrSkip, Names, Values, folded

Role = Literal["input", "output", "metadata", "skip"]
ColumnType = Literal["text", "image", "list", "choices", "context"]
#: A machine may have such files among its zones, but they differ between machines.
_NOT_A_PLACE = re.compile(r"(?i)^(posix|right)/|(localtime|posixrules|factory)$")


class ColumnSpec(Section):
    role: Annotated[Role, BeforeValidator(folded)] = "input"
    type: Annotated[ColumnType, BeforeValidator(folded)] = "text"

    @property
    def has_type(self) -> bool:
        """Whether the type was given. If not, the cells may show that they are images."""
        return "type" in self.model_fields_set

    @model_serializer(mode="wrap")
    def _without_unstated_type(self, dump: SerializerFunctionWrapHandler) -> dict[str, str]:
        return {key: value for key, value in dump(self).items() if key != "type" or self.has_type}


def _role_alone(value: object) -> object:
    return {"role": value} if isinstance(value, str) else value


def path_start(path: str) -> str:
    return re.split(r"[.\[]", path)[0]


class Controls(Section):
    """The columns that steer the split, and how their times are read."""

    topic: ClassVar[str] = "Splitting"

    id_column: Annotated[str | None, Flag("COLUMN", "Holds each case's id.")] = None
    stratify_by: Annotated[
        str | None, Flag("COLUMN", "Give each split its share of each value.")
    ] = None
    group_by: Annotated[
        str | None, Flag("COLUMN", "Keep the cases with one value in one split.")
    ] = None
    split_column: Annotated[
        str | None, Flag("COLUMN", "Pins the rows whose cell names a split.")
    ] = None
    time_column: Annotated[
        str | None, Flag("COLUMN", "Holds each case's time. The newest cases are the test.")
    ] = None
    day_first: Annotated[
        bool | None, Flag("", "In the times, 03/04 is 3 April, not March 4. Default: found.")
    ] = None
    timezone: str = "UTC"

    @property
    def controls(self) -> dict[str, str]:
        """The keys that name such a column, and the columns that they name."""
        keys = ("id_column", "stratify_by", "group_by", "split_column", "time_column")
        return {key: name for key in keys if (name := getattr(self, key))}

    @field_validator("timezone")
    @classmethod
    def _check_timezone(cls, value: str) -> str:
        try:
            ZoneInfo(value)
            is_known = _NOT_A_PLACE.search(value) is None
        except (KeyError, ValueError, OSError):
            is_known = False
        if not is_known:
            raise ValueError(f"{value!r} is no time zone; use one such as Europe/Kyiv")
        return value


class CaseSettings(Controls):
    topic: ClassVar[str] = "Shaping the rows"

    columns: dict[str, Annotated[ColumnSpec, BeforeValidator(_role_alone)]] = {}
    rename: Annotated[
        dict[str, Annotated[Names, Field(min_length=1)]],
        Flag("NEW=OLD", "Give a column or a path another name."),
    ] = {}
    chat: Annotated[
        str | None, Flag("COLUMN", "Holds the turns of a conversation. Default: found.")
    ] = None
    combine: Annotated[
        dict[str, Values],
        Flag("NEW=A,B", "Make one column of objects from several, to expect them all."),
    ] = {}
    where: Annotated[dict[str, Values], Flag("COLUMN=VALUE", "Keep only the rows that match.")] = {}
    leave_out: Annotated[
        dict[str, Values], Flag("COLUMN=VALUE", "Rows that have this cell are no cases.")
    ] = {}
    keep: Annotated[
        dict[str, Values],
        Flag("COLUMN=VALUE", "Rows that have this cell are cases, whatever they look like."),
    ] = {}
    error_cells: Annotated[
        KeepOrSkip, Flag("keep|skip", "Rows with #N/A or the like, a broken list or a broken chat.")
    ] = None
    skip_blank_outputs: Annotated[
        bool | None, Flag("", "Skip rows whose output is blank, or take it as the answer.")
    ] = None
    unlabelled: Annotated[bool, Flag("", "Make every row a case with no expected value.")] = False

    @property
    def named_columns(self) -> list[str]:
        """The columns and paths that are named, as they are called once `rename` has applied."""
        parts = (part for own in self.combine.values() for part in own)
        return list(dict.fromkeys([*self.columns, *self.controls.values(), *self.where, *parts]))

    @property
    def header_names(self) -> list[set[str]]:
        """For each column that is named, the folded names that a header may give it."""
        old_names = {fold(new): old for new, old in self.rename.items()}
        combined = set(map(fold, self.combine))
        return [
            {
                fold(spelling)
                for each in (name, *old_names.get(fold(name), ()))
                for spelling in (each, path_start(each) or each)
            }
            for name in ([self.chat] if self.chat else self.named_columns)
            if not combined & {fold(name), fold(path_start(name))}
        ]

    @field_validator("columns", mode="before")
    @classmethod
    def _refuse_columns_by_role(cls, given: object) -> object:
        """`input: question` is an easy slip, though a column may well be called `input`."""
        roles = get_args(Role)
        if not isinstance(given, Mapping) or any(
            folded(name) in roles and isinstance(role, str | list) and folded(role) not in roles
            for name, role in given.items()
        ):
            raise ValueError(
                f"write each column and then its role ({', '.join(roles)}), as in `question: input`"
            )
        return given

    @field_validator("columns")
    @classmethod
    def _refuse_repeated_columns(cls, columns: dict[str, ColumnSpec]) -> dict[str, ColumnSpec]:
        seen: dict[str, str] = {}
        for name in columns:
            if (first := seen.setdefault(fold(name), name)) != name:
                raise ValueError(f"{first!r} and {name!r} name the same column; keep one")
        return columns

    @field_validator("combine")
    @classmethod
    def _refuse_repeated_parts(cls, given: dict[str, Values]) -> dict[str, Values]:
        for name, parts in given.items():
            if not all(map(fold, (name, *parts))) or len(set(map(fold, parts))) < len(parts):
                raise ValueError(
                    f"{name!r} has a blank or a repeated name. "
                    "Name each column once, as in `receipt: [vendor, total]`"
                )
        return given

    @model_validator(mode="after")
    def _refuse_unlabelled_output(self) -> Self:
        for name, column in self.columns.items():
            if self.unlabelled and column.role == "output":
                raise ValueError(
                    f"{name!r} is the output, but `unlabelled` cases have none. "
                    "Give it the role `metadata` or `skip`, or turn `unlabelled` off"
                )
        return self
