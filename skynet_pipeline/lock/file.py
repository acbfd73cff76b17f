"""The lock: the copy of a dataset's history that lies beside its spec, to be committed with it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Self

from upath import UPath

from skynet_pipeline.errors import DamageError
from skynet_pipeline.history.model import History
from skynet_pipeline.lock.keys import Keyring, private_folder_beside
from skynet_pipeline.lock.sealing import Key
from skynet_pipeline.lock.text import count_of_forms, from_text, keys_named_in, to_text
from skynet_pipeline.store import files

_WRITE_ATTEMPTS = 20


@dataclass(frozen=True)
class Lock:
    """A lock file as it was when it was read. There may have been none."""

    path: Path
    text: bytes | None
    history: History | None
    #: What it is sealed with. After a merge there may be several keys.
    keys: tuple[Key, ...] = ()

    @classmethod
    def read(cls, keyring: Keyring, known_digest: str | None, known: History | None) -> Self:
        """A lock that has the digest of a known history is not parsed.

        That history, like the copy that `keep_whole_history` saves, may have lines that were too
        private for the lock.
        """
        if (text := _text_at(path := keyring.lock_path)) is None:
            return cls(path, None, None)
        keys = tuple(keyring.find(*each) for each in keys_named_in(text))
        if known and digest_of(text) == known_digest:
            return cls(path, text, known, keys)
        if whole := _whole_history_of(path, text):
            return cls(path, text, whole, keys)
        try:
            return cls(path, text, from_text(text, path, keys), keys)
        except DamageError as error:
            raise DamageError(
                f"{error} Restore it from git (`git checkout HEAD -- {path.name}`). If there is no "
                "good copy, delete it, and the next run writes it from what this store knows."
            ) from None

    @classmethod
    def unopened(cls, path: Path) -> Self:
        """For a run that does without its history, and so needs no key."""
        return cls(path, _text_at(path), None)

    @property
    def digest(self) -> str | None:
        return None if self.text is None else digest_of(self.text)

    @property
    def is_plain(self) -> bool:
        return self.history is not None and not self.keys

    def write(self, text: bytes, key: Key | None, keyring: Keyring) -> None:
        """`text` is sealed with `key`. What a racing run has written since the read is kept too."""
        if (found := _text_at(self.path)) not in (self.text, text, None):
            history = from_text(text, self.path, [key] if key else [])
            raced = Lock.read(keyring, None, None)
            merged = History.merged([history, raced.history or history])
            text = to_text(merged, key or next(iter(raced.keys), None))
        if text == found:
            return
        with files.explaining_errors(path := UPath(self.path.resolve())):
            for attempts_left in reversed(range(_WRITE_ATTEMPTS)):
                try:
                    files.replace(path, text)
                    return
                except FileNotFoundError:
                    # Another run has cleared the draft, taking it for a killed run's.
                    if not attempts_left:
                        raise


def keep_whole_history(path: Path, history: History, text: bytes, key: Key | None) -> None:
    """If the lock `text` leaves lines out, saves a whole copy that git ignores.

    So a deleted row is still known in this folder when the store is lost.
    """
    copy = _copy_path(path)
    with files.if_possible():
        if count_of_forms(text, key) == history.lines.height:
            files.remove_file(copy)
            return
        files.hide_from_git(copy.parent)
        files.replace(copy, _copy_title(text) + to_text(history))


def _whole_history_of(path: Path, text: bytes) -> History | None:
    """The copy counts only for the very lock that it was saved with."""
    with files.if_possible(), suppress(DamageError):
        copy = files.read_if_there(_copy_path(path))
        if copy and copy.startswith(_copy_title(text)):
            return from_text(copy, path)
    return None


def _copy_path(path: Path) -> UPath:
    return private_folder_beside(path) / f"{path.name}.whole"


def _copy_title(text: bytes) -> bytes:
    return (
        f"# Keep this file out of git. It adds private lines to lock {digest_of(text)}.\n".encode()
    )


def clear_drafts_beside(path: Path) -> None:
    """Removes what killed runs left. A live run whose draft is removed writes it again."""
    with files.if_possible():
        for each in path.resolve().parent.iterdir():
            if re.fullmatch(files.DRAFT_PATTERN, each.name):
                each.unlink(missing_ok=True)


def digest_of(text: bytes) -> str:
    return sha256(text).hexdigest()[:16]


def _text_at(path: Path) -> bytes | None:
    data = files.read_or_explain(UPath(path))
    # git may have checked the file out with Windows line ends.
    return data.replace(b"\r\n", b"\n") if data and b"\r" in data else data
