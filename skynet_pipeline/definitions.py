"""What workspace.yaml loads: every spec in the datasets folder."""

from skynet_pipeline.orchestration.executors import executor_from_environment
from skynet_pipeline.orchestration.factory import standalone_definitions
from skynet_pipeline.spec.project import datasets_folder

defs = standalone_definitions(datasets_folder(), executor_from_environment())
