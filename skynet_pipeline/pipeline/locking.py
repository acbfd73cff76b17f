"""Keeping the lock up to date, or with `--frozen` refusing to."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from skynet_pipeline.checks.finding import places_of
from skynet_pipeline.errors import DataError, StoreError
from skynet_pipeline.pipeline.options import RunOptions
from skynet_pipeline.pipeline.previous import PreviousHistory
from skynet_pipeline.pipeline.result import BuildResult, SavedLock
from skynet_pipeline.splits.assign import SplitResult
from skynet_pipeline.splits.history.changes import KINDS, Pairing
from skynet_pipeline.splits.history.lock_text import to_text
from skynet_pipeline.splits.model import in_source_order
from skynet_pipeline.store.lock_file import Lock, digest_of
from skynet_pipeline.wording import counted


def lock_text_of(previous: PreviousHistory, split: SplitResult) -> bytes | None:
    """What the lock should hold. None if the dataset keeps no lock."""
    return to_text(split.history) if previous.lock and previous.spec.stable else None


def require_unchanged_lock(lock: Lock | None, split: SplitResult, text: bytes | None) -> None:
    if lock and text is not None and text != lock.text:
        raise DataError(
            f"{lock.path} {_how_it_would_change(lock, split)}. "
            "Run without --frozen, and commit the lock."
        )


def save_lock(
    result: BuildResult,
    previous: PreviousHistory,
    split: SplitResult,
    text: bytes | None,
    options: RunOptions,
) -> BuildResult:
    """A lock that cannot be written is no error, because the store has the history too."""
    lock, is_behind_resplit = previous.lock, previous.lock_lead < 0 and not options.resplit
    if lock is None or text is None or options.borrows_lock or is_behind_resplit:
        return result
    saved = SavedLock(lock.path, digest_of(text), "unchanged" if text == lock.text else "changed")
    try:
        lock.write(split.history, text)
    except StoreError as error:
        note = (
            f"{lock.path} cannot be written ({getattr(error.__cause__, 'strerror', error)}), so "
            "only the store has this run's history. Keep the store, or run this data where the "
            "lock can be written and commit it."
        )
        return replace(
            result, lock=replace(saved, state="not written"), notes=(*result.notes, note)
        )
    return replace(result, lock=saved)


def notes_on_lock(previous: PreviousHistory, options: RunOptions) -> Iterator[str]:
    """What a person might expect this run to do with the lock, but it does not."""
    spec = previous.spec
    if previous.lock and previous.lock_lead and spec.stable and not options.resplit:
        name = previous.lock.path.name
        if previous.lock_lead > 0:
            yield f"{name} has been resplit since this store's last version, and is followed."
        else:
            yield (
                f"this store has been resplit since {name} was written, perhaps on another branch. "
                "The store is followed, and the lock is left as it is. To keep the store's split, "
                "delete the lock and run again. To go back to the lock's, delete this dataset from "
                "the store (`skynet-pipeline library delete`) and run again."
            )
    if options.frozen and not (previous.lock and spec.stable):
        yield "there is no lock for --frozen to check. Only a stable spec file has one."


def _how_it_would_change(lock: Lock, split: SplitResult) -> str:
    if lock.history is None:
        return "is missing, and would be written"
    changes = Pairing.of(lock.history.lines, split.history.lines).frame
    cases = in_source_order(split.splits)
    parts = []
    for kind in KINDS:
        if len(rows := changes.filter(pl.col(kind))["row"]):
            these = cases.where(cases.frame["row"].is_in(rows.implode()))
            where = f" ({places_of(these)})" if len(these) else ""
            parts.append(f"{counted(len(rows), 'case')} {kind}{where}")
    unknown = split.history.lines.filter(~pl.col("present")).join(
        lock.history.lines, "case", "anti"
    )
    if count := unknown["case"].n_unique():
        parts.append(
            f"it would gain {counted(count, 'case')} that this store saw on another branch or run"
        )
    other = "it holds a merge that is not tidied up, or a header, an id or a group has changed"
    return f"would change: {'; '.join(parts) or other}"
