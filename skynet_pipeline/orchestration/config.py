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
# The form leaves out a field whose default is null. With the spec's own value as the default,
# a form that was opened before the spec was edited would undo the edit.
_UNCHANGED = "as in the spec"
SPLIT_CONFIG = {
    "seed": dg.Field(Any, _UNCHANGED, description="A whole number, for this run only."),
    "fractions": dg.Field(
        Any, _UNCHANGED, description="Such as 0.8/0.1/0.1, in steps of 0.05, for this run only."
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
        if name not in RUN_SWITCHES and value not in (None, _UNCHANGED)
    }
    return parse_spec(spec.model_dump() | changes, "run config")
