"""Telling results that have yet to catch up with the dataset from results that are at fault.

Results are out of date if they do not fit this version's cases, but did fit an earlier version's.
"""

from collections.abc import Iterator

from skynet_pipeline.errors import DataError, StoreError
from skynet_pipeline.scoring.coverage import Coverage
from skynet_pipeline.scoring.inputs.files import ResultsLike, read_replies
from skynet_pipeline.scoring.inputs.predictions import InMemory
from skynet_pipeline.scoring.options import ScoreOptions
from skynet_pipeline.scoring.tables import Replies
from skynet_pipeline.store.files import errors_prefixed_with
from skynet_pipeline.store.last_run import visibility_of
from skynet_pipeline.store.library import SavedDataset
from skynet_pipeline.store.version import Version
from skynet_pipeline.wording import passage

_MOST_VERSIONS = 400


def why_out_of_date(
    version: Version, name: str, results: ResultsLike | InMemory, options: ScoreOptions
) -> str | None:
    """None if they fit the version. It raises if they cannot be read, or fit no version."""
    try:
        variants = read_replies(results, name, 1, options)
    except DataError as error:
        # A reader quotes the cells that it stumbles on, and knows nothing of test cases.
        raise DataError(visibility_of(version).revealed(passage(error.message))) from None
    for replies in variants:
        try:
            with errors_prefixed_with(replies.variant):
                _require_fit(replies, version, options)
        except DataError as error:
            if (made_for := _earlier_version(replies, version, options)) is None:
                raise DataError(visibility_of(version).revealed(error.message)) from None
            return (
                f"The results of {name} are for {made_for}, and version {version.number} has "
                "other cases. Run it on those."
            )
    return None


def _require_fit(replies: Replies, version: Version, options: ScoreOptions) -> None:
    split = version.sizes.split_for(options.split)
    coverage = Coverage(version, split, options)
    coverage.require_every_case(replies.ids)
    coverage.rows_of(replies)
    val = version.split("val").frame["id"]
    if split == "test" and len(val) and val.is_in(replies.ids.implode()).all():
        Coverage(version, "val", options).rows_of(replies)


def _earlier_version(replies: Replies, version: Version, options: ScoreOptions) -> str | None:
    """Words for the latest version before this one that the results fit."""
    has_pruned = False
    for earlier in _versions_before(version):
        try:
            _require_fit(replies, earlier, options)
        except DataError:
            continue
        except StoreError:
            has_pruned = True
        else:
            return f"version {earlier.number}"
    # A version that is gone cannot say what its cases were, so the results' age has to.
    has_pruned |= len(SavedDataset(version.dataset_folder).numbers()) < version.number
    is_older = replies.written_at is not None and replies.written_at < version.manifest.created_at
    return "an earlier version" if has_pruned and is_older else None


def _versions_before(version: Version) -> Iterator[Version]:
    dataset = SavedDataset(version.dataset_folder)
    numbers = [number for number in dataset.numbers() if number < version.number]
    return map(dataset.version, reversed(numbers[-_MOST_VERSIONS:]))
