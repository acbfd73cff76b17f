"""Keeping the lock up to date, or with `--frozen` refusing to."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from skynet_pipeline.cases.splits import in_source_order
from skynet_pipeline.checks.finding import places_of
from skynet_pipeline.errors import DataError, StoreError
from skynet_pipeline.history.changes import KINDS, Pairing
from skynet_pipeline.lock.file import Lock, clear_drafts_beside, digest_of, keep_whole_history
from skynet_pipeline.lock.keys import SECRET_VARIABLE
from skynet_pipeline.lock.lines import without_private_lines
from skynet_pipeline.lock.privacy import LockPrivacy
from skynet_pipeline.lock.sealing import Key
from skynet_pipeline.lock.text import forms_in, keys_named_in, to_text
from skynet_pipeline.messages import Text
from skynet_pipeline.pipeline.previous import PreviousHistory
from skynet_pipeline.pipeline.result import BuildResult, SavedLock
from skynet_pipeline.splits.assign import SplitResult
from skynet_pipeline.wording import counted, remedy, switch


def lock_text_of(previous: PreviousHistory, split: SplitResult) -> bytes | None:
    """What the lock should hold. None if the dataset keeps no lock."""
    lock, privacy, history = previous.lock, previous.privacy, split.history
    if not (lock and privacy and previous.run.spec.stable):
        return None
    key = previous.key_for(history)
    if key is None or key.kind == "data":
        history = without_private_lines(history, lock, privacy, previous.run)
    return to_text(history, key)


def require_unchanged_lock(lock: Lock | None, split: SplitResult, text: bytes | None) -> None:
    if lock and text is not None and text != lock.text:
        raise DataError(
            f"{lock.path} {_how_it_would_change(lock, split, text)}. "
            "Run without " + switch("frozen") + ", and commit the lock."
        )


def save_lock(
    result: BuildResult, previous: PreviousHistory, split: SplitResult, text: bytes | None
) -> BuildResult:
    """A lock that cannot be written is no error, because the store has the history too."""
    lock, privacy, options = previous.lock, previous.privacy, previous.run.options
    if lock is None or privacy is None:
        return result
    clear_drafts_beside(lock.path)
    is_behind_resplit = previous.lock_lead < 0 and not options.resplit
    if text is None or options.borrows_lock or is_behind_resplit:
        return result
    key = previous.key_for(split.history)
    saved = SavedLock(lock.path, digest_of(text), "unchanged" if text == lock.text else "changed")
    try:
        if key and (kept := privacy.keyring.keep(key)) != key:
            key, text = kept, to_text(split.history, kept)
            saved = replace(saved, digest=digest_of(text))
        lock.write(text, key, privacy.keyring)
        keep_whole_history(lock.path, split.history, text, key)
    except StoreError as error:
        if saved.state == "unchanged":
            return replace(result, lock=saved)
        note = (
            f"{lock.path} cannot be written ({getattr(error.__cause__, 'strerror', error)}), so "
            "only the store has this run's history. Keep the store, or run this data where the "
            "lock can be written and commit it."
        )
        return replace(
            result, lock=replace(saved, state="not written"), notes=(*result.notes, note)
        )
    return replace(result, lock=saved, notes=(*result.notes, *_notes_on_seal(lock, key, privacy)))


def _notes_on_seal(before: Lock, key: Key | None, privacy: LockPrivacy) -> Iterator[Text]:
    name = before.path.name
    if key and key.kind == "secret" and key not in before.keys:
        yield (
            f"{name} is now sealed with a secret, because git does not hold its data. Teammates "
            f"and CI need that secret in ${SECRET_VARIABLE}. Unless you set that yourself, it is "
            f"the text of {privacy.store.secret_path}. Keep a copy of it, outside git."
        )
    if key and before.is_plain:
        yield (
            f"{name} was not sealed before. If it was committed, the old one is still in git's "
            "history, where short inputs and labels can be rebuilt from it. If that data is "
            "private, remove the old lock from the history, for example with git-filter-repo."
            if key.kind == "secret"
            else f"{name} is now sealed, because git does not track all of its source files. If "
            "you commit them, `git add` them before a run to keep the lock plain. If you do not, "
            "know that any old lock is still in git's history, and gives away the cases it had."
        )


def notes_on_lock(previous: PreviousHistory) -> Iterator[Text]:
    """What a person might expect this run to do with the lock, but it does not."""
    run = previous.run
    if previous.lock and previous.lock_lead and run.must_follow_history:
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
    if run.options.frozen and not (previous.lock and run.spec.stable):
        in_python = "Give its path with `lock=`, and leave `stable` on."
        fix = remedy("Only a stable spec file has one.", python=in_python)
        yield "there is no lock for " + switch("frozen") + " to check. " + fix


def _how_it_would_change(lock: Lock, split: SplitResult, text: bytes) -> str:
    if lock.history is None:
        return "is missing, and would be written"
    if lock.is_plain and keys_named_in(text):
        return "gives away data that git does not hold, and would be sealed"
    changes = Pairing.of(lock.history.lines, split.history.lines).frame
    cases = in_source_order(split.splits)
    parts = []
    for kind in KINDS:
        if len(rows := changes.filter(pl.col(kind))["row"]):
            these = cases.where(cases.frame["row"].is_in(rows.implode()))
            where = f" ({places_of(these)})" if len(these) else ""
            parts.append(f"{counted(len(rows), 'case')} {kind}{where}")
    gone = forms_in(text, lock.keys).filter(~pl.col("present"))
    unknown = gone.join(forms_in(lock.text or b"", lock.keys), "case", "anti")
    if count := unknown["case"].n_unique():
        parts.append(
            f"it would gain {counted(count, 'case')} that this store saw on another branch or run"
        )
    other = "it holds a merge that is not tidied up, or a header, an id or a group has changed"
    return f"would change: {'; '.join(parts) or other}"
