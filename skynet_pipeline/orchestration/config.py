"""What the Launchpad offers for one run."""

import dagster as dg
from pydantic import Field

from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.spec.files import parse_spec

#: These are options of the run. The other fields replace keys of the spec.
RUN_SWITCHES = ("resplit", "retire", "accept")


class FractionsConfig(dg.Config):
    train: float
    val: float
    test: float


class SplitConfig(dg.Config):
    seed: int | None = Field(None, description="Replaces the spec's seed for this run.")
    fractions: FractionsConfig | None = Field(
        None, description="Replaces the spec's fractions: steps of 0.05 that sum to 1."
    )
    resplit: bool = Field(
        False, description="Start the history again. Earlier test cases may reach the optimiser."
    )
    retire: bool = Field(
        False, description="Settle a contradiction by moving test cases out of test for good."
    )
    accept: bool = Field(False, description="Let through a change that large_change blocks.")

    def applied_to(self, spec: DatasetSpec) -> DatasetSpec:
        changes = self.model_dump(exclude=set(RUN_SWITCHES), exclude_none=True)
        return parse_spec(spec.model_dump() | changes, "run config")
