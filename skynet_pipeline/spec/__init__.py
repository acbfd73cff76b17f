"""What a dataset is: the keys of its YAML file, and their rules.

A stage is given its own settings, such as `ReadSettings`. A `DatasetSpec` is all of them at once.
"""

from skynet_pipeline.spec.cases import CaseSettings, ColumnSpec, ColumnType, Role
from skynet_pipeline.spec.limits import SKYNET_MAX_CASES, Limits
from skynet_pipeline.spec.locations import ASSET, LIBRARY
from skynet_pipeline.spec.model import ApOptions, DatasetSpec, ExpectedMode, ExportFormat
from skynet_pipeline.spec.reading import Quoting, ReadSettings
from skynet_pipeline.spec.splitting import Fractions, LeakageMode, LeakSettings, SplitSettings

__all__ = [
    "ASSET",
    "LIBRARY",
    "SKYNET_MAX_CASES",
    "ApOptions",
    "CaseSettings",
    "ColumnSpec",
    "ColumnType",
    "DatasetSpec",
    "ExpectedMode",
    "ExportFormat",
    "Fractions",
    "LeakSettings",
    "LeakageMode",
    "Limits",
    "Quoting",
    "ReadSettings",
    "Role",
    "SplitSettings",
]
