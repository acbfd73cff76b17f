"""The whole spec. A key is declared once, with its flag, in the settings of its stage."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
    field_validator,
    model_validator,
)

from skynet_pipeline.names import slug
from skynet_pipeline.spec.dagster import DagsterOptions
from skynet_pipeline.spec.locations import (
    ASSET,
    LIBRARY,
    Locations,
    from_home,
    is_hub_name,
    name_of,
)
from skynet_pipeline.spec.reading import ReadSettings
from skynet_pipeline.spec.scoring import GateSettings, Variants
from skynet_pipeline.spec.section import Flag, Section
from skynet_pipeline.spec.splitting import SplitSettings
from skynet_pipeline.spec.values import one_or_many

ExpectedMode = Literal["ANSWER_TEXT", "INSTRUCTION"]
#: Each is a module of `skynet_pipeline.exports`.
ExportFormat = Literal["ap", "jsonl", "inspect", "deepeval", "promptfoo", "skynet", "xlsx", "chat"]


def _holds_rows(sources: object) -> bool:
    if isinstance(sources, list | tuple):
        return bool(sources) and all(isinstance(each, Mapping) for each in sources)
    return hasattr(sources, "shape") or hasattr(sources, "collect")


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


class ApOptions(Section):
    question: str | None = None
    expected_mode: ExpectedMode = "ANSWER_TEXT"
    channel_params: dict[str, JsonValue] | None = None


class DatasetSpec(GateSettings, SplitSettings, ReadSettings):
    """One dataset: where its cases are, how to read them and how to split them.

    Only `source` is required. The fields are the keys of a dataset's YAML file.
    """

    topic: ClassVar[str] = "Dataset"

    source: Annotated[Locations, Field(min_length=1)]
    exports: Annotated[
        tuple[ExportFormat, ...],
        BeforeValidator(one_or_many),
        Flag("FORMAT", f"One of {', '.join(get_args(ExportFormat))}.", name="export"),
    ] = ("ap",)
    grader: Annotated[
        str | None,
        Flag("NAME", "Marks predictions. Default: what the cases expect."),
    ] = None
    variants: Variants = {}
    ap: ApOptions = ApOptions()
    schedule: str | None = None
    watch: bool = False
    dagster: DagsterOptions = DagsterOptions()

    @model_validator(mode="before")
    @classmethod
    def _derive_name_and_key(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        values = {key: value for key, value in given.items() if value is not None}
        sources = one_or_many(values.get("source"))
        if _holds_rows(sources):
            raise ValueError(
                "`source` takes paths. To split a frame or a list of rows, "
                "call skynet_pipeline.split(rows, name=...)"
            )
        if "name" not in values and isinstance(sources, list | tuple) and sources:
            values["name"] = name_of(str(sources[0]))
        values = {key: _whole_characters(value, key) for key, value in values.items()}
        if isinstance(name := values.get("name"), str):
            values["name"] = name.strip()
            values.setdefault("key", slug(name))
        return values

    @field_validator("exports")
    @classmethod
    def _drop_repeated_exports(cls, formats: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(formats))

    @model_validator(mode="after")
    def _allow_one_upstream_asset(self) -> Self:
        if sum(source.startswith(ASSET) for source in self.source + self.test_source) > 1:
            raise ValueError("only one source can be an asset; join the frames upstream")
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
                "variants": {name: changed(location) for name, location in self.variants.items()},
            }
        )
