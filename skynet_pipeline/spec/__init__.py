"""What a dataset is: the keys of its YAML file, and their rules."""

from skynet_pipeline.spec.model import (
    ASSET,
    LIBRARY,
    SKYNET_MAX_CASES,
    ApOptions,
    ColumnSpec,
    ColumnType,
    DatasetSpec,
    ExpectedMode,
    ExportFormat,
    Fractions,
    LeakageMode,
    Quoting,
    Role,
)

__all__ = [
    "ASSET",
    "LIBRARY",
    "SKYNET_MAX_CASES",
    "ApOptions",
    "ColumnSpec",
    "ColumnType",
    "DatasetSpec",
    "ExpectedMode",
    "ExportFormat",
    "Fractions",
    "LeakageMode",
    "Quoting",
    "Role",
]
