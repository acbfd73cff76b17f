"""Which lines may go into a lock that readers of the repository can open.

A line lets a reader confirm a guess of its row. So the line of a row that was deleted, or of a
wording that was replaced, is written only if git is known to have held that row. The store's
history keeps every line.
"""

from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256

import polars as pl

from skynet_pipeline.errors import DamageError
from skynet_pipeline.history.model import History, HistoryHeader
from skynet_pipeline.lock.file import Lock
from skynet_pipeline.lock.privacy import MOST_COMMITS, LockPrivacy
from skynet_pipeline.lock.repository import GitError, Repository
from skynet_pipeline.lock.text import forms_in, keys_named_in
from skynet_pipeline.run_options import Run

#: A form is a case with one of the inputs that it has had.
_FORM = ["case", "input"]
#: How far back the store is searched. Each version that is looked at costs a read of its history.
_MOST_VERSIONS = 30


def without_private_lines(history: History, lock: Lock, privacy: LockPrivacy, run: Run) -> History:
    private = history.lines.filter(~pl.col("present")).select(_FORM)
    public = _public_forms(lock, privacy, run)
    while private.height and (forms := next(public, None)) is not None:
        private = private.join(forms, _FORM, "anti")
    if private.is_empty():
        return history

    marked = private.unique().with_columns(is_private=True)
    lines = history.lines.join(marked, _FORM, "left", maintain_order="left")
    lines = lines.filter(pl.col("present") | pl.col("is_private").is_null()).drop("is_private")
    return History(_header_for(lines, history.header), lines)


def _header_for(lines: pl.DataFrame, header: HistoryHeader) -> HistoryHeader:
    """As a run that knew only these lines would leave it, so that a clone changes nothing."""
    # A case's number is a digest of its row, so the header must not name a private case either.
    numbers = set(lines["case"])
    lost = tuple(case for case in header.lost if case in numbers)
    if len(lost) > header.excused:
        header = header.model_copy(update={"lost": lost})
    else:
        header = header.model_copy(update={"lost": (), "excused": 0})
    if lines["present"].all():
        header = header.model_copy(update={"former_names": None})
    return header


def _public_forms(lock: Lock, privacy: LockPrivacy, run: Run) -> Iterator[pl.DataFrame]:
    """The forms that a lock may show, from the sources that are quickest to ask first."""
    if lock.text and (lock.is_plain or run.options.frozen):
        forms = forms_in(lock.text, lock.keys)
        # What an earlier run let in stays, so every clone writes the same lock. Where git cannot
        # be asked, a plain lock is the only sign of what it holds.
        yield forms if privacy.data_in_git == "unknown" else forms.filter(~pl.col("present"))
    if repository := privacy.repository:
        with suppress(GitError):
            yield from _in_committed_locks(repository, privacy)
            yield from _in_committed_versions(repository, privacy, run)


def _in_committed_locks(repository: Repository, privacy: LockPrivacy) -> Iterator[pl.DataFrame]:
    """A sealed lock counts only if the data that was committed with it opens it."""
    path = privacy.path.resolve()
    for commit in ("HEAD", *repository.commits_changing([path], MOST_COMMITS)):
        if (text := repository.content(commit, path)) is None:
            continue
        is_sealed_with_data = any(kind == "data" for kind, _ in keys_named_in(text))
        yield forms_in(text, [privacy.data_key_at(commit)] if is_sealed_with_data else [])


def _in_committed_versions(
    repository: Repository, privacy: LockPrivacy, run: Run
) -> Iterator[pl.DataFrame]:
    """The cases of each version whose source files were committed, though its lock may not be."""
    if not (sources := privacy.sources_in_repository):
        return
    committed = {
        sha256(content).hexdigest()
        for commit in repository.commits_changing(sources, MOST_COMMITS)
        for content in privacy.contents_at(commit)
    }
    if not committed:
        return
    for number in reversed(run.dataset.numbers()[-_MOST_VERSIONS:]):
        with suppress(DamageError):
            version = run.dataset.version(number)
            if {source.sha256 for source in version.manifest.table.info.sources} <= committed:
                yield version.history().lines.filter("present")
