"""The keys that say how a file is read."""

from datetime import date
from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field, field_validator

from skynet_pipeline.names import KEY_PATTERN
from skynet_pipeline.spec.cases import CaseSettings
from skynet_pipeline.spec.limits import Limits
from skynet_pipeline.spec.section import Flag, Section
from skynet_pipeline.spec.values import KeepOrSkip, Names, as_texts, folded

Quoting = Literal["double", "single", "backslash", "none"]
_SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|"}


def _sheet_names(given: object) -> object:
    """One name stays text, since only a list adds a column of the sheets' names."""
    if isinstance(given, list | tuple):
        if given and all(isinstance(each, str | int | float | date) for each in given):
            return tuple(as_texts(given))
    elif isinstance(given, str | int | float | None) and not isinstance(given, bool):
        return None if given is None else str(given)
    raise ValueError("give the name of a sheet, or a list of names")


class Naming(Section):
    topic: ClassVar[str] = "Dataset"

    name: Annotated[
        str, Field(min_length=1), Flag("NAME", "The dataset's name. Default: the file's stem.")
    ] = ""
    key: str = Field("", pattern=f"^{KEY_PATTERN}$")


class ReadSettings(CaseSettings, Limits, Naming):
    """A reader knows the columns that are named, since it finds the header by them."""

    topic: ClassVar[str] = "Reading the file"

    sheet: Annotated[
        str | tuple[str, ...] | None,
        BeforeValidator(_sheet_names),
        Flag("NAME", "Default: the first visible sheet with data. * is all like it."),
    ] = None
    header_row: Annotated[
        int | None, Field(ge=0, lt=2**31), Flag("N", "Default: found. 0 means no header.")
    ] = None
    footer_rows: Annotated[
        int | None,
        Field(ge=0, lt=2**31),
        Flag("N", "Rows under the table to leave out. Default: found."),
    ] = None
    separator: Annotated[
        str | None, Flag("CHAR", "Or comma, semicolon, tab or pipe. Default: found.")
    ] = None
    quoting: Annotated[
        Quoting | None,
        BeforeValidator(folded),
        Flag("STYLE", "double, single, backslash or none. Default: double."),
    ] = None
    comment: Annotated[
        str | None, Field(min_length=1), Flag("TEXT", "Leave out the lines that start with this.")
    ] = None
    encoding: Annotated[str | None, Flag("NAME", "Default: found.")] = None
    records: Annotated[Names, Flag("KEY", "The JSON key that holds the rows.")] = ()
    trim: Annotated[bool, Flag("", "Trim white space around cells. Default: on.")] = True
    units_row: Annotated[
        bool | None, Flag("", "The row under the header gives units, and is no case.")
    ] = None
    uneven_rows: Annotated[
        KeepOrSkip, Flag("keep|skip", "Rows with more cells than the header.")
    ] = None
    hidden_rows: Annotated[
        KeepOrSkip, Flag("keep|skip", "Rows that a sheet hides or filters out.")
    ] = None
    numbers: Annotated[
        Literal["shown", "stored"] | None,
        BeforeValidator(folded),
        Flag("shown|stored", "As the file shows them, such as 25%, or as stored, 0.25."),
    ] = None

    @property
    def sheets(self) -> tuple[str, ...]:
        """What `sheet` names, whether it is one name or a list."""
        return (self.sheet,) if isinstance(self.sheet, str) else self.sheet or ()

    @field_validator("comment", mode="before")
    @classmethod
    def _refuse_blank_comment(cls, value: object) -> object:
        if isinstance(value, str) and not value.strip():
            raise ValueError('give the text that starts a comment line, in quotes, as in "#"')
        return value

    @field_validator("separator")
    @classmethod
    def _read_separator(cls, value: str) -> str:
        separator = _SEPARATOR_NAMES.get(value.lower(), value)
        if len(separator) != 1 or separator in '"\r\n':
            raise ValueError("give one character, or comma, semicolon, tab or pipe")
        return separator

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, value: str) -> str:
        try:
            "a".encode(value)
        except (LookupError, UnicodeError):
            raise ValueError(f"{value!r} is no encoding; try utf-8 or windows-1250") from None
        return value
