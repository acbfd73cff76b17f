"""What workspace.yaml loads: every spec in the datasets folder."""

import dagster as dg

from skynet_pipeline.orchestration.executors import executor_from_environment
from skynet_pipeline.orchestration.factory import build_definitions
from skynet_pipeline.spec.files import datasets_folder

_executor = executor_from_environment()

defs = dg.Definitions.merge(
    build_definitions(datasets_folder(), executor=_executor), dg.Definitions(executor=_executor)
)
