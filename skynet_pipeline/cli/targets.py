"""What a TARGET and the flags stand for."""

import csv
from typing import Any

from skynet_pipeline.cli.options import MAPPING_FLAGS
from skynet_pipeline.cli.output import print_warning, short_path
from skynet_pipeline.errors import SpecError
from skynet_pipeline.sources import targets
from skynet_pipeline.sources.targets import Settings, Target, with_settings
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.store.library import Store

Flags = dict[str, Any]


def given(flags: Flags) -> Flags:
    return {key: value for key, value in flags.items() if value is not None and value != ()}


def resolve(target: str, flags: Flags, store: Store) -> Target:
    return targets.resolve(target, _settings(flags), store, print_warning, short_path)


def with_flags(values: dict[str, Any], flags: Flags) -> DatasetSpec:
    return with_settings(values, _settings(flags))


def _settings(flags: Flags) -> Settings:
    return {
        key: _assignments(key, value) if key in MAPPING_FLAGS else value
        for key, value in given(flags).items()
    }


def _assignments(key: str, texts: tuple[str, ...]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not (name and equals):
            usage = f"--{key.replace('_', '-')} {MAPPING_FLAGS[key]}"
            raise SpecError(f"{text!r} lacks a name or an equals sign. Write {usage}.")
        # The columns are a line of CSV, so one that has a comma in its name can be quoted.
        items = next(csv.reader([value], skipinitialspace=True)) if key == "combine" else [value]
        values.setdefault(name, []).extend(items)
    return values
