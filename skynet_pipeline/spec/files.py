"""Specs as YAML files, and the folder that holds them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import yaml
from pydantic import ValidationError

from skynet_pipeline.errors import SpecError
from skynet_pipeline.spec.model import DatasetSpec, from_home
from skynet_pipeline.wording import first_fault, listed

SUFFIXES = (".yaml", ".yml")
Owner = TypeVar("Owner")


@dataclass(frozen=True)
class BrokenSpec:
    """A spec file that cannot be used. It must not take the other datasets down with it."""

    name: str
    error: str
    #: The name, key, sources and exports, as far as they could be made out.
    outline: DatasetSpec

    @classmethod
    def of(cls, name: str, error: str, values: Mapping[str, Any]) -> Self:
        named = ("name", "key", "source", "test_source", "exports")
        kept = {key: values[key] for key in named if values.get(key)}
        return cls(name, error, lenient_spec(kept, name=name, source="unknown"))


def datasets_folder() -> Path:
    return from_home(os.environ.get("SKYNET_PIPELINE_DATASETS") or "datasets").absolute()


def spec_files(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.glob("[!.]*")
        if path.suffix.lower() in SUFFIXES and not path.is_dir()
    )


def lock_beside(spec_path: Path) -> Path:
    return spec_path.absolute().with_suffix(".lock")


def parse_spec(values: Mapping[str, Any], origin: str) -> DatasetSpec:
    try:
        return DatasetSpec.model_validate(values)
    except ValidationError as error:
        raise SpecError(": ".join(filter(None, (origin, *first_fault(error))))) from None


def lenient_spec(values: Mapping[str, Any], **defaults: Any) -> DatasetSpec:
    """A spec of the values that this release understands. The others are left out."""
    with suppress(ValidationError):
        return DatasetSpec.model_validate({**defaults, **values})
    kept = dict(defaults)
    for key, value in values.items():
        with suppress(ValidationError):
            DatasetSpec.model_validate(kept | {key: value})
            kept[key] = value
    return DatasetSpec.model_validate(kept)


def read_spec(path: Path) -> DatasetSpec:
    values = read_values(path)
    return parse_spec(values, str(path)).relative_to(path.parent)


def read_values(path: Path) -> dict[str, Any]:
    """The keys of a spec file, before they are checked."""
    try:
        document = yaml.compose(path.read_bytes(), yaml.SafeLoader)
        if not isinstance(document, yaml.MappingNode):
            raise SpecError(f"{path}: a spec is a YAML mapping with at least `source: FILE`.")
        values: dict[str, Any] = _as_typed(document)
    except OSError as error:
        raise SpecError(f"{path}: {error.strerror}. Check the path of the spec.") from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        cause = " ".join(str(error).replace('in "<byte string>", ', "at ").split())
        hint = ". Put a value that starts with * in quotes." if "an alias" in cause else ""
        raise SpecError(f"{path}: this is not valid YAML: {cause}{hint}") from None
    return values | {"name": values.get("name") or path.stem}


def as_yaml(key: str, value: object) -> str:
    """A line of a spec file."""
    text = yaml.safe_dump(
        {key: value}, default_flow_style=True, allow_unicode=True, sort_keys=False, width=10**6
    )
    return text.strip()[1:-1]


def read_specs(paths: Iterable[Path]) -> dict[Path, DatasetSpec | BrokenSpec]:
    """Every spec, with an error in place of each that is wrong or shares its key."""
    specs: dict[Path, DatasetSpec | BrokenSpec] = {}
    for path in paths:
        try:
            specs[path] = read_spec(path)
        except SpecError as error:
            specs[path] = BrokenSpec.of(path.stem, str(error), _readable_values(path))
    whole = ((path, spec) for path, spec in specs.items() if isinstance(spec, DatasetSpec))
    clashes = shared_keys(whole)
    return specs | {
        path: BrokenSpec.of(path.stem, error, _readable_values(path))
        for path, error in clashes.items()
    }


def shared_keys(specs: Iterable[tuple[Owner, DatasetSpec]]) -> dict[Owner, str]:
    """An error for the owner of each spec whose key another has too."""
    owners = defaultdict(list)
    for owner, spec in specs:
        owners[spec.key.lower()].append(owner)
    return {
        owner: f"{listed(sharing)} share the key {key!r}. Give each dataset its own `key`."
        for key, sharing in owners.items()
        for owner in sharing
        if len(sharing) > 1
    }


def _readable_values(path: Path) -> dict[str, Any]:
    """Each top-level key is parsed by itself, so that a fault in one spares the others."""
    values: dict[str, Any] = {}
    with suppress(OSError):
        for block in re.split(rb"\n(?=\w)", path.read_bytes()):
            with suppress(yaml.YAMLError, RecursionError, ValueError):
                if isinstance(node := yaml.compose(block, yaml.SafeLoader), yaml.MappingNode):
                    values |= _as_typed(node)
    return values


def _as_typed(node: yaml.Node) -> Any:
    """Scalars stay text for pydantic to read: YAML would make `no` false and `007` seven."""
    if isinstance(node, yaml.SequenceNode):
        return [_as_typed(item) for item in node.value]
    if not isinstance(node, yaml.MappingNode):
        return None if node.tag.endswith(":null") else node.value
    values = {}
    for key, value in node.value:
        name = str(key.value)
        if name in values:
            raise yaml.YAMLError(f"line {key.start_mark.line + 1} repeats the key {name!r}")
        is_json = name == "channel_params"
        values[name] = yaml.safe_load(yaml.serialize(value)) if is_json else _as_typed(value)
    return values
