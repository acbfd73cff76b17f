"""Checked, versioned train, validation and test splits from spreadsheets of cases."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skynet_pipeline.dataset import Dataset, load
    from skynet_pipeline.orchestration.component import DatasetComponent
    from skynet_pipeline.orchestration.factory import build_definitions
    from skynet_pipeline.spec import DatasetSpec
    from skynet_pipeline.split_call import split

__all__ = ["Dataset", "DatasetComponent", "DatasetSpec", "build_definitions", "load", "split"]

# Imported on first use, so that `load` and `preview` do not pay for importing Dagster.
_HOMES = {
    "Dataset": "dataset",
    "DatasetComponent": "orchestration.component",
    "DatasetSpec": "spec",
    "build_definitions": "orchestration.factory",
    "load": "dataset",
    "split": "split_call",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
