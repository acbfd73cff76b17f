"""Telling a spec from a YAML file of cases."""

import re
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from skynet_pipeline.spec.model import DatasetSpec

_SUFFIXES = (".yaml", ".yml")
#: The start of a file shows which it is.
_BYTES_READ = 2**14
#: The keys of a spec that hold mappings, where a slip can look like a list of cases.
_SECTIONS = (
    *("columns", "rename", "combine", "where", "leave_out", "keep", "variants"),
    *("fractions", "dagster", "ap", "artifact", "exports"),
)
_FEWEST_TEXTS = 3


def is_spec_file(path: Path) -> bool:
    """Any YAML file that holds no cases is one, so a spec with a slip gets a spec's error."""
    if path.suffix.lower() not in _SUFFIXES:
        return False
    try:
        with path.open("rb") as stream:
            return not _holds_cases(stream.read(_BYTES_READ))
    except (OSError, ValueError):
        # A glob or an address names sources. Any other missing file is taken for a spec.
        return not re.search(r"[*?]|^\w+:/", path.as_posix().removeprefix(path.drive))


@lru_cache(maxsize=256)
def _holds_cases(start: bytes) -> bool:
    if is_cut := len(start) == _BYTES_READ:
        start = start.rpartition(b"\n")[0] or start
    try:
        documents = list(yaml.compose_all(start, yaml.SafeLoader))
    except (yaml.YAMLError, RecursionError, ValueError):
        # What cannot be parsed is cases if it has a list of mappings, and no column is listed so.
        has_rows = is_cut or len(re.findall(rb"(?m)^ *- [{\w ]+:", start)) > 1
        return has_rows and not re.search(rb"\bcolumns[\"']? *:", start)
    rows = [each for each in documents if not isinstance(each, yaml.ScalarNode)]
    if len(rows) == 1 and isinstance(rows[0], yaml.MappingNode):
        # The cases of a long file may begin further down, as after promptfoo's prompts.
        keys = (str(key.value) for key, _ in rows[0].value)
        has_spec_key = any(_is_near(key, ("source", "columns")) for key in keys)
        return _has_rows(rows[0]) or (is_cut and not has_spec_key)
    if len(rows) == 1:
        rows = rows[0].value
    return bool(rows) and not any(map(_looks_like_spec, rows))


def _has_rows(mapping: Any) -> bool:
    values = {str(key.value): value for key, value in mapping.value}
    if "prompts" in values and "tests" in values:
        return True
    own = [value for key, value in values.items() if not _is_near(key, _SECTIONS)]
    if any(_lists_mappings(value) or any(map(_lists_mappings, _inside(value))) for value in own):
        return True
    if any(_is_near(key, ("source",)) for key in values):
        return False
    unknown = [e for key, e in values.items() if not _is_near(key, DatasetSpec.model_fields)]
    return _count_mappings(unknown) > 1 or any(
        _count_mappings(_inside(value)) > 1
        or (isinstance(value, yaml.SequenceNode) and len(value.value) >= _FEWEST_TEXTS)
        for value in unknown
    )


def _looks_like_spec(node: Any) -> bool:
    keys = {str(key.value) for key, _ in node.value} if isinstance(node, yaml.MappingNode) else {""}
    return "source" in keys and keys <= DatasetSpec.model_fields.keys()


def _lists_mappings(node: Any) -> bool:
    """A list of one, or of sources, is more likely a slip in a spec."""
    if not isinstance(node, yaml.SequenceNode):
        return False
    widths = [len(each.value) for each in node.value if isinstance(each, yaml.MappingNode)]
    return (len(widths) > 1 and max(widths) > 1) or any(map(_is_test, node.value))


def _is_test(node: Any) -> bool:
    return isinstance(node, yaml.MappingNode) and any(key.value == "vars" for key, _ in node.value)


def _inside(node: Any) -> list[Any]:
    return [value for _, value in node.value] if isinstance(node, yaml.MappingNode) else []


def _count_mappings(nodes: list[Any]) -> int:
    return sum(isinstance(each, yaml.MappingNode) for each in nodes)


def _is_near(key: str, known: Any) -> bool:
    return bool(get_close_matches(key.lower(), list(known), n=1, cutoff=0.8))
