"""What the Launchpad offers for one run."""

from collections.abc import Mapping
from typing import Any

import dagster as dg

from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.spec.files import parse_spec

#: These are options of the run. The other fields replace keys of the spec.
RUN_SWITCHES = {
    "resplit": "Start the history again. Earlier test cases may reach the optimiser.",
    "retire": "Settle a contradiction by moving test cases out of test for good.",
    "accept": "Let through a change that large_change blocks.",
}
# The form shows only the fields that have a default, and a `dg.Config` takes None for no default.
SPLIT_CONFIG = {
    "seed": dg.Field(
        dg.Noneable(int), default_value=None, description="Replaces the spec's seed for this run."
    ),
    "fractions": dg.Field(
        dg.Noneable({"train": float, "val": float, "test": float}),
        default_value=None,
        description="Replaces the spec's fractions: steps of 0.05 that sum to 1.",
    ),
    **{
        name: dg.Field(bool, default_value=False, description=description)
        for name, description in RUN_SWITCHES.items()
    },
}


def with_config(spec: DatasetSpec, config: Mapping[str, Any]) -> DatasetSpec:
    changes = {
        name: value
        for name, value in config.items()
        if name not in RUN_SWITCHES and value is not None
    }
    return parse_spec(spec.model_dump() | changes, "run config")
