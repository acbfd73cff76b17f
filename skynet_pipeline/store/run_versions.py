"""What the Dagster runs of earlier releases left in `runs/`. Nothing writes there any more."""

import re

from upath import UPath

from skynet_pipeline.store import files
from skynet_pipeline.store.library import SavedDataset


def run_paths(dataset: SavedDataset) -> list[UPath]:
    """Notes of the version that a run saw, and folders in which its steps passed their data on."""
    pattern = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(\.version|-\w+)?"
    return [path for path in files.children(dataset.runs) if re.fullmatch(pattern, path.name)]
