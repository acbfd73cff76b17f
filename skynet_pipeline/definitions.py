"""What workspace.yaml loads: every spec in the datasets folder."""

import dagster as dg

from skynet_pipeline.orchestration.factory import build_definitions
from skynet_pipeline.spec.files import datasets_folder

defs = dg.Definitions.merge(
    build_definitions(datasets_folder()), dg.Definitions(executor=dg.in_process_executor)
)
