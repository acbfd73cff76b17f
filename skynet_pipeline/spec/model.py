"""The spec as a pydantic model."""

import math
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, Self, get_args
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    field_validator,
    model_validator,
)

from skynet_pipeline.names import KEY_PATTERN, fold, slug
from skynet_pipeline.spec.section import Section
from skynet_pipeline.spec.windows import Windows
from skynet_pipeline.wording import nearest

LIBRARY = "library:"
ASSET = "asset:"
SKYNET_MAX_CASES = 200_000

Role = Literal["input", "output", "metadata", "skip"]
ColumnType = Literal["text", "image", "list", "choices", "context"]
ExpectedMode = Literal["ANSWER_TEXT", "INSTRUCTION"]
LeakageMode = Literal["prevent", "drop", "warn", "off"]
Quoting = Literal["double", "single", "backslash", "none"]
#: Each is a module of `skynet_pipeline.exports`.
ExportFormat = Literal[
    "ap",
    "jsonl",
    "inspect",
    "deepeval",
    "promptfoo",
    "skynet",
    "xlsx",
    "chat",
]

_SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|"}


def _one_or_many(value: object) -> object:
    return [value] if isinstance(value, str | os.PathLike) else value


def _holds_rows(sources: object) -> bool:
    if isinstance(sources, list | tuple):
        return bool(sources) and all(isinstance(each, Mapping) for each in sources)
    return hasattr(sources, "shape") or hasattr(sources, "collect")


def _as_texts(given: object) -> list[object]:
    """Python and Dagster's YAML hand over a number or a boolean where a spec file gives text."""
    values = given if isinstance(given, list | tuple) else [given]
    return [str(each) if isinstance(each, int | float | date) else each or "" for each in values]


def _sheet_names(given: object) -> object:
    """One name stays text, since only a list adds a column of the sheets' names."""
    if isinstance(given, list | tuple):
        if not given or not all(isinstance(each, str | int | float | date) for each in given):
            raise ValueError("give the name of a sheet, or a list of names")
        return tuple(_as_texts(given))
    if isinstance(given, bool) or not isinstance(given, str | int | float | None):
        raise ValueError("give the name of a sheet, or a list of names")
    return None if given is None else str(given)


def _lower(value: object) -> object:
    return fold(value) if isinstance(value, str) else value


def _text_of_path(value: object) -> object:
    return str(value) if isinstance(value, os.PathLike) else value


def _without_credentials(location: str) -> str:
    """Specs are saved in manifests and shown in the UI, so a URL may hold no secret."""
    if "://" in location:
        url = urlsplit(location)
        if url.scheme in ("http", "https"):
            raise ValueError("web addresses are not read; download the file, or use s3://")
        if ":" in url.netloc.rpartition("@")[0] or "=" in url.query:
            raise ValueError("keep credentials out of the URL; set them in the environment")
    return location


def _known_check(name: str) -> str:
    # The checks are built on the spec, so they cannot be imported until one is being read.
    from skynet_pipeline.checks.registry import CHECKS

    if name not in CHECKS:
        raise ValueError(f"{name!r} is no check.{nearest(name, CHECKS, cutoff=0)}")
    return name


def known_grader(name: str) -> str:
    from skynet_pipeline.scoring.graders.model import GRADERS

    if name not in GRADERS:
        raise ValueError(f"{name!r} is no grader. Choose from {', '.join(GRADERS)}.")
    return name


Location = Annotated[
    str, Field(min_length=1), BeforeValidator(_text_of_path), AfterValidator(_without_credentials)
]
Locations = Annotated[tuple[Location, ...], BeforeValidator(_one_or_many)]
CheckName = Annotated[str, AfterValidator(_known_check)]
Names = Annotated[tuple[str, ...], BeforeValidator(_one_or_many)]
Values = Annotated[tuple[str, ...], BeforeValidator(_as_texts), Field(min_length=1)]
#: The answer to a doubt about some rows. Until there is one, such rows stop the run.
KeepOrSkip = Annotated[Literal["keep", "skip"] | None, BeforeValidator(_lower)]


class ColumnSpec(Section):
    role: Annotated[Role, BeforeValidator(_lower)] = "input"
    type: Annotated[ColumnType, BeforeValidator(_lower)] = "text"


class Fractions(Section):
    train: float = 0
    val: float = 0
    test: float = 0

    @model_validator(mode="after")
    def _check_steps_and_sum(self) -> Self:
        for split, fraction in self:
            if not 0 <= fraction <= 1 or abs(fraction * 20 - round(fraction * 20)) > 1e-9:
                raise ValueError(
                    f"{split} is {fraction:g}; a fraction lies between 0 and 1, in steps of 0.05"
                )
        if not math.isclose(total := self.train + self.val + self.test, 1):
            raise ValueError(f"The split fractions must sum to 1. These sum to {total:g}.")
        return self


class ApOptions(Section):
    question: str | None = None
    expected_mode: ExpectedMode = "ANSWER_TEXT"
    channel_params: dict[str, JsonValue] | None = None


def _prefix_parts(given: object) -> object:
    if not isinstance(given, str | int | list | tuple):
        return given
    parts = [part for each in _as_texts(given) for part in str(each).split("/") if part]
    for part in parts:
        if not re.fullmatch(r"[A-Za-z0-9_-]+", part):
            raise ValueError(f"{part!r} may have only the letters A to Z, digits, _ and -")
    return parts


def _tag_value(value: object) -> object:
    """Dagster's own YAML reader hands over a bare `true` or `2` as a boolean or a number."""
    if isinstance(value, bool | int | float):
        return str(value).lower()
    return "" if value is None else value


class DagsterOptions(Section):
    """Dagster itself judges the group, the owners and the tags, when it loads the assets."""

    key_prefix: Annotated[tuple[str, ...], BeforeValidator(_prefix_parts)] = ()
    group_name: str | None = None
    owners: Names = ()
    tags: dict[str, Annotated[str, BeforeValidator(_tag_value)]] = {}


def _whole_characters(value: Any, key: object) -> Any:
    """JSON escapes an emoji as two surrogates, and YAML's reader leaves them apart."""
    if isinstance(value, Mapping):
        return {_whole_characters(k, key): _whole_characters(v, key) for k, v in value.items()}
    if isinstance(value, list | tuple):
        return [_whole_characters(each, key) for each in value]
    if not isinstance(value, str):
        return value
    try:
        return value.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        raise ValueError(
            f"{key!r} has half of a character (a lone surrogate). Type that character again"
        ) from None


def _role_alone(value: object) -> object:
    return {"role": value} if isinstance(value, str) else value


class DatasetSpec(Section):
    """One dataset: where its cases are, how to read them and how to split them.

    Only `source` is required. The fields are the keys of a dataset's YAML file.
    """

    source: Annotated[Locations, Field(min_length=1)]
    name: str = Field("", min_length=1)
    key: str = Field("", pattern=f"^{KEY_PATTERN}$")
    columns: dict[str, Annotated[ColumnSpec, BeforeValidator(_role_alone)]] = {}
    fractions: Fractions | None = None
    seed: int | None = Field(None, ge=0, lt=2**63)
    objective: str = ""
    artifact: Location | None = None
    exports: Annotated[tuple[ExportFormat, ...], BeforeValidator(_one_or_many)] = ("ap",)

    sheet: Annotated[str | tuple[str, ...] | None, BeforeValidator(_sheet_names)] = None
    header_row: int | None = Field(None, ge=0, lt=2**31)
    footer_rows: int | None = Field(None, ge=0, lt=2**31)
    separator: str | None = None
    quoting: Annotated[Quoting | None, BeforeValidator(_lower)] = None
    comment: str | None = Field(None, min_length=1)
    encoding: str | None = None
    records: Names = ()
    trim: bool = True
    units_row: bool | None = None
    uneven_rows: KeepOrSkip = None
    hidden_rows: KeepOrSkip = None
    error_cells: KeepOrSkip = None
    numbers: Annotated[Literal["shown", "stored"] | None, BeforeValidator(_lower)] = None
    leave_out: dict[str, Values] = {}
    keep: dict[str, Values] = {}
    skip_blank_outputs: bool | None = None

    rename: dict[str, Annotated[Names, Field(min_length=1)]] = {}
    chat: str | None = None
    where: dict[str, Values] = {}
    unlabelled: bool = False

    min_pairs: int = Field(2, ge=2)
    max_cases: int = Field(SKYNET_MAX_CASES, ge=1)
    max_change: float = Field(0.1, ge=0, le=1)
    fail_on: Annotated[tuple[CheckName, ...], BeforeValidator(_one_or_many)] = ()

    stable: bool = True
    lock: bool = True
    id_column: str | None = None
    stratify_by: str | None = None
    group_by: str | None = None
    split_column: str | None = None
    test_source: Locations = ()
    time_column: str | None = None
    windows: Windows | None = None

    leakage: LeakageMode = "prevent"
    similarity: float = Field(0.8, gt=0, le=1)
    compare: Names = ()
    paraphrases: bool = False
    paraphrase_model: Annotated[str, BeforeValidator(_text_of_path)] | None = None

    grader: Annotated[str, AfterValidator(known_grader)] | None = None
    ap: ApOptions = ApOptions()

    schedule: str | None = None
    timezone: str = "UTC"
    watch: bool = False
    dagster: DagsterOptions = DagsterOptions()

    @property
    def sheets(self) -> tuple[str, ...]:
        """What `sheet` names, whether it is one name or a list."""
        return (self.sheet,) if isinstance(self.sheet, str) else self.sheet or ()

    @property
    def controls(self) -> dict[str, str]:
        """The settings that name a column to steer the split, and the columns they name."""
        settings = ("id_column", "stratify_by", "group_by", "split_column", "time_column")
        return {setting: name for setting in settings if (name := getattr(self, setting))}

    @property
    def named_columns(self) -> list[str]:
        """The columns and paths that are named, as they are called once `rename` has applied."""
        return list(dict.fromkeys([*self.columns, *self.controls.values(), *self.where]))

    @property
    def header_names(self) -> list[set[str]]:
        """For each column that is named, the folded names that a header may give it."""
        earlier = {fold(new): old for new, old in self.rename.items()}
        return [
            {
                fold(spelling)
                for each in (name, *earlier.get(fold(name), ()))
                for spelling in (each, re.split(r"[.\[]", each)[0] or each)
            }
            for name in ([self.chat] if self.chat else self.named_columns)
        ]

    @model_validator(mode="before")
    @classmethod
    def _derive_name_and_key(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        values = {key: value for key, value in given.items() if value is not None}
        sources = _one_or_many(values.get("source"))
        if _holds_rows(sources):
            raise ValueError(
                "`source` takes paths. To split a frame or a list of rows, "
                "call skynet_pipeline.split(rows, name=...)"
            )
        if "name" not in values and isinstance(sources, list | tuple) and sources:
            values["name"] = _name_of(str(sources[0]))
        values = {key: _whole_characters(value, key) for key, value in values.items()}
        if isinstance(name := values.get("name"), str):
            values["name"] = name.strip()
            values.setdefault("key", slug(name))
        return values

    @field_validator("fractions", mode="before")
    @classmethod
    def _read_slashed_fractions(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        if value == "recommended":
            return None
        if len(parts := value.split("/")) != 3:
            raise ValueError("give three fractions, as in 0.8/0.1/0.1")
        return dict(zip(Fractions.model_fields, parts, strict=True))

    @field_validator("columns", mode="before")
    @classmethod
    def _refuse_columns_by_role(cls, given: object) -> object:
        """`input: question` is an easy slip, though a column may well be called `input`."""
        roles = get_args(Role)
        if not isinstance(given, Mapping) or any(
            _lower(name) in roles and isinstance(role, str | list) and _lower(role) not in roles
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

    @field_validator("comment", mode="before")
    @classmethod
    def _refuse_blank_comment(cls, value: object) -> object:
        if isinstance(value, str) and not value.strip():
            raise ValueError('give the text that starts a comment line, in quotes, as in "#"')
        return value

    @field_validator("exports")
    @classmethod
    def _drop_repeated_exports(cls, formats: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(formats))

    @field_validator("leakage", mode="before")
    @classmethod
    def _read_bare_off(cls, value: object) -> object:
        # Other YAML readers, Dagster's among them, hand over a bare `off` as false.
        return "off" if value is False else value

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

    @field_validator("timezone")
    @classmethod
    def _check_timezone(cls, value: str) -> str:
        try:
            ZoneInfo(value)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{value!r} is no time zone; use one such as Europe/Kyiv") from None
        return value

    @model_validator(mode="after")
    def _allow_one_upstream_asset(self) -> Self:
        if sum(source.startswith(ASSET) for source in self.source + self.test_source) > 1:
            raise ValueError("only one source can be an asset; join the frames upstream")
        return self

    @model_validator(mode="after")
    def _refuse_unlabelled_output(self) -> Self:
        for name, column in self.columns.items():
            if self.unlabelled and column.role == "output":
                raise ValueError(
                    f"{name!r} is the output, but `unlabelled` cases have none. "
                    "Give it the role `metadata` or `skip`, or turn `unlabelled` off"
                )
        return self

    def relative_to(self, folder: Path) -> Self:
        """This spec, with its relative paths taken from `folder`."""
        spec, model = self, self.paraphrase_model
        # `models/small` could be a name on Hugging Face too. A folder that is there wins.
        if model and is_hub_name(model) and (folder / model).is_dir():
            spec = self.model_copy(update={"paraphrase_model": f"./{model}"})
        return spec.with_paths(lambda path: os.path.normpath(folder.absolute() / from_home(path)))

    def with_paths(self, change: Callable[[str], str]) -> Self:
        """This spec, with each location that is a path on a disk changed."""

        def changed(location: str) -> str:
            is_path = "://" not in location and not location.startswith((LIBRARY, ASSET))
            return change(location) if is_path else location

        model = self.paraphrase_model
        if model and not is_hub_name(model):
            model = changed(model)
            model = f"./{model}" if is_hub_name(model) else model
        return self.model_copy(
            update={
                "source": tuple(map(changed, self.source)),
                "test_source": tuple(map(changed, self.test_source)),
                "artifact": self.artifact and changed(self.artifact),
                "paraphrase_model": model,
            }
        )


def is_hub_name(model: str) -> bool:
    """Whether it has the form `owner/name` of a model on Hugging Face. Any other is a folder."""
    return re.fullmatch(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", model, re.ASCII) is not None


def from_home(path: str) -> Path:
    """`~` expanded. `Path.expanduser` would raise for a file whose name only begins with one."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def parse_reference(reference: str) -> tuple[str, int | None]:
    """The name and version in `NAME` or `NAME@VERSION`, with or without `library:` before it."""
    name = reference.removeprefix(LIBRARY)
    match = re.fullmatch(r"(.+)@v?([0-9]+)", name)
    return (match[1], int(match[2])) if match else (name, None)


def relative_path(path: str, folder: Path) -> str:
    """With forward slashes, which every system reads. A path on another drive stays absolute."""
    with suppress(ValueError):
        path = os.path.relpath(path, folder)
    return path.replace(os.sep, "/")


def _name_of(source: str) -> str:
    if source.startswith(LIBRARY):
        return parse_reference(source)[0]
    path = source.removeprefix(ASSET).replace("\\", "/")
    return PurePosixPath(re.sub(r"(?i)\.gz$", "", path)).stem or source
