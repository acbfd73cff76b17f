"""What to say of results for a split whose cases have since aged out of it."""

import shlex
from contextlib import suppress

import polars as pl

from skynet_pipeline.cases.splits import SplitName
from skynet_pipeline.errors import PipelineError
from skynet_pipeline.store.library import SavedDataset
from skynet_pipeline.store.version import Version

_MOST_VERSIONS = 400


def results_of_earlier_version(version: Version, split: SplitName, ids: pl.Series) -> str | None:
    """Says so if the results lack cases of the split, but have all that an earlier one had."""
    if not version.manifest.periods or _has_all(ids, version, split):
        return None
    dataset = SavedDataset(version.dataset_folder)
    numbers = [each for each in dataset.numbers() if each < version.number]
    for number in reversed(numbers[-_MOST_VERSIONS:]):
        with suppress(PipelineError):
            earlier = dataset.version(number)
            if 0 < earlier.manifest.counts[split] <= len(ids) and _has_all(ids, earlier, split):
                return (
                    f"its results are for {_described(earlier, split)}, which has since moved on "
                    f"to {_described(version, split)}. Run the cases of that one, or score these "
                    f"against {shlex.quote(f'{version.name}@{number}')}"
                )
    return None


def note_on_later_version(version: Version, split: SplitName) -> str | None:
    """Says so if the latest version has other cases in the split."""
    if not version.manifest.periods:
        return None
    with suppress(PipelineError):
        latest = SavedDataset(version.dataset_folder).open()
        if latest.manifest.periods.get(split) != version.manifest.periods.get(split):
            return (
                f"its results are for {_described(version, split)}, which has since moved on to "
                f"{_described(latest, split)}"
            )
    return None


def _has_all(ids: pl.Series, version: Version, split: SplitName) -> bool:
    return version.split(split).frame["id"].is_in(ids.implode()).all()


def _described(version: Version, split: SplitName) -> str:
    period = version.manifest.periods.get(split)
    return f"the {split} of version {version.number}" + (f" ({period.phrase})" if period else "")
