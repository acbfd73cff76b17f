"""A split beside the one that came before it."""

from contextlib import suppress

import polars as pl

from skynet_pipeline.checks.splits import Comparison
from skynet_pipeline.errors import DamageError
from skynet_pipeline.pipeline.previous import PreviousHistory
from skynet_pipeline.splits.assign import SplitResult
from skynet_pipeline.splits.history.changes import Pairing
from skynet_pipeline.splits.history.model import LINES
from skynet_pipeline.splits.model import in_source_order, joined


def compared_with(earlier: PreviousHistory, split: SplitResult) -> Comparison:
    """What has changed since the store's version or, where there is none, since the lock."""
    now = split.history.lines
    if earlier.merged is None:
        return Comparison(Pairing.of(LINES.to_frame(), now), None)
    if earlier.stored is None or earlier.version is None:
        return Comparison(Pairing.of(earlier.merged.lines, now), "the lock")
    # The merge may have renumbered cases. Of its lines, only the store's have a row.
    before, cases = earlier.merged.lines.filter(pl.col("row").is_not_null()), None
    roles = (earlier.version.manifest.cases.roles, split.splits["train"].roles)
    if any(each.having("metadata") for each in roles):
        with suppress(DamageError):
            cases = (in_source_order(earlier.version.splits()), joined([*split.splits.values()]))

    def is_in_lock() -> bool:
        locked = earlier.locked
        return bool(
            locked
            and before["case"].is_in(locked.lines["case"].implode()).all()
            and not Pairing.of(locked.lines, now).counts.phrase
        )

    since = f"version {earlier.version.number}"
    return Comparison(Pairing.of(before, now, cases), since, is_in_lock)
