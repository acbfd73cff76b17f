"""What the Launchpad offers for one run."""

from collections.abc import Mapping
from typing import Any

import dagster as dg

from skynet_pipeline.errors import SpecError
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.spec.files import parse_spec

#: These are options of the run. The other fields replace keys of the spec.
RUN_SWITCHES = {
    "resplit": "Start the history again. Earlier test cases may reach the optimiser.",
    "retire": "Settle a contradiction by moving test cases out of test for good.",
    "accept": "Let through a change that large_change blocks.",
}
_ONCE = "`true` counts for one change. For another, write 2, then 3 and so on."
# The form leaves out a field whose default is null. With the spec's own value as the default,
# a form that was opened before the spec was edited would undo the edit.
_UNCHANGED = "as in the spec"
SPLIT_CONFIG = {
    "seed": dg.Field(Any, _UNCHANGED, description="A whole number, for this run only."),
    "fractions": dg.Field(
        Any, _UNCHANGED, description="Such as 0.8/0.1/0.1, in steps of 0.05, for this run only."
    ),
    **{
        name: dg.Field(Any, False, description=f"{description} {_ONCE}")
        for name, description in RUN_SWITCHES.items()
    },
}


def switches_in(config: Mapping[str, Any]) -> dict[str, int]:
    """Those that are on, with their values. `true` is 1."""
    for name in RUN_SWITCHES:
        if not isinstance(config[name], int) or config[name] < 0:
            raise SpecError(
                f"run config: {name}: {config[name]!r} is not true, false or a number such as 2."
            )
    return {name: int(config[name]) for name in RUN_SWITCHES if config[name]}


def with_config(spec: DatasetSpec, config: Mapping[str, Any]) -> DatasetSpec:
    changes = {
        name: value
        for name, value in config.items()
        if name not in RUN_SWITCHES and value not in (None, _UNCHANGED)
    }
    return parse_spec(spec.model_dump() | changes, "run config")
