"""Specs as YAML files, and the folder that holds them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self, TypeVar, get_args

import yaml
from pydantic import ValidationError

from skynet_pipeline.errors import SpecError
from skynet_pipeline.spec.dagster import DagsterOptions
from skynet_pipeline.spec.model import DatasetSpec, ExportFormat
from skynet_pipeline.spec.section import Section
from skynet_pipeline.wording import first_fault, listed

Owner = TypeVar("Owner")
#: The keys that say which assets a dataset has, and where its data is.
_STAND_IN_KEYS = ("name", "key", "source", "test_source", "exports", "variants", "dagster")
#: The text after one of those keys, in lines that are not valid YAML.
_LOOSE_VALUES = {
    "name": r"""(?m)(?:^[ \t]?|["'])name\b["']?[ \t]*[:=]?([^\n]*)""",
    "key": r"""(?m)(?:^[ \t]?|["'])key\b["']?[ \t]*[:=]?[ \t"'\[{]*(\w+)""",
    "exports": r"(?s)\bexports\b(.*)",
    "variants": r"(?m)^(variants)\b",
    "key_prefix": r"""\bkey_prefix\b[\s"':=]*(\[[^\]\n]*|[^,}\n]*(?:\n\s*-.*)*)""",
    "group_name": r"""\bgroup_name\b[ \t"':=\[{]*([\w/]+)""",
}


@dataclass(frozen=True)
class BrokenSpec:
    """A spec file that cannot be used. It must not take the other datasets down with it."""

    name: str
    error: str
    #: The name, key, sources, exports and Dagster's names, as far as they could be made out.
    stand_in: DatasetSpec

    @classmethod
    def of(cls, name: str, error: str, values: Mapping[str, Any]) -> Self:
        # A file's name need not be valid Unicode, but all that Dagster is given must be.
        name, error = (each.encode(errors="backslashreplace").decode() for each in (name, error))
        kept = _as_meant(values, _STAND_IN_KEYS, DatasetSpec.model_fields)
        if isinstance(kept.get("name"), list | dict):
            kept["name"] = " ".join(map(str, kept["name"]))
        words = re.findall(r"\w+", str(kept.get("exports")).lower())
        formats = get_args(ExportFormat)
        kept["exports"] = [each for word in words for each in _nearest(word, formats)] or None
        # Any variant gives the dataset its asset `score`, on which other assets may depend.
        kept["variants"] = {"unknown": "unknown"} if "variants" in kept else None
        kept["dagster"] = _lenient_dagster(kept.get("dagster"), values)
        return cls(
            name, error, lenient_spec(kept, name=name.strip() or "unnamed", source="unknown")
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
    return DatasetSpec.model_validate(_accepted(DatasetSpec, values, defaults))


def _accepted(
    section: type[Section], values: Mapping[str, Any], kept: dict[str, Any]
) -> dict[str, Any]:
    """`kept`, with each of the values that the section takes."""
    for key, value in values.items():
        with suppress(ValidationError):
            section.model_validate(kept | {key: value})
            kept = kept | {key: value}
    return kept


def read_spec(path: Path) -> DatasetSpec:
    values = read_values(path)
    try:
        return parse_spec(values, str(path)).relative_to(path.parent)
    except (OSError, ValueError) as error:
        raise SpecError(f"{path}: a path in it cannot be used: {error}.") from None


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
        for block in re.split(r"\n(?=\w)", path.read_text("utf-8-sig", "replace")):
            with suppress(yaml.YAMLError, RecursionError, ValueError):
                if isinstance(node := yaml.compose(block, yaml.SafeLoader), yaml.MappingNode):
                    values |= _as_typed(node)
                    continue
            values = _loose_values(block) | values
    return values


def _loose_values(block: str) -> dict[str, Any]:
    text = re.sub(r"(?m)(^|\s)#.*", "", block)
    found = {key: re.search(pattern, text) for key, pattern in _LOOSE_VALUES.items()}
    values: dict[str, Any] = {key: match[1] for key, match in found.items() if match}
    if "name" in values:
        values["name"] = values["name"].split('",')[0].strip(" \t\r\"'[]{},")
    if "key_prefix" in values:
        values["key_prefix"] = re.findall(r"\w[\w-]*", values["key_prefix"])
    return values


def _as_meant(
    values: Mapping[str, Any], wanted: Iterable[str], known: Iterable[str]
) -> dict[str, Any]:
    """The values of the wanted keys, even where a key is misspelt."""
    meant = {each: value for key, value in values.items() for each in _nearest(str(key), known)}
    return {key: value for key in wanted if (value := values.get(key) or meant.get(key))}


def _nearest(word: str, known: Iterable[str]) -> list[str]:
    return get_close_matches(word.lower(), list(known), n=1, cutoff=0.7)


def _lenient_dagster(section: object, values: Mapping[str, Any]) -> dict[str, Any]:
    """Its keys count at the top level too, where a slip of indentation leaves them."""
    fields = DagsterOptions.model_fields
    given = {key: values[key] for key in fields if key in values}
    given |= _as_meant(section, fields, fields) if isinstance(section, Mapping) else {}
    return _accepted(DagsterOptions, given, {})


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
