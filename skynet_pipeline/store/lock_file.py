"""The lock: the copy of a dataset's history that lies beside its spec, to be committed with it."""

from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Self

from upath import UPath

from skynet_pipeline.errors import DamageError
from skynet_pipeline.splits.history.lock_text import from_text, to_text
from skynet_pipeline.splits.history.model import History
from skynet_pipeline.store import files


@dataclass(frozen=True)
class Lock:
    """A lock file as it was when it was read. There may have been none."""

    path: Path
    text: bytes | None
    history: History | None

    @classmethod
    def read(cls, path: Path, known_digest: str | None, known: History | None) -> Self:
        """A lock that has the digest of a known history is not parsed."""
        text = _text_at(path)
        if text and known and digest_of(text) == known_digest:
            return cls(path, text, known)
        try:
            return cls(path, text, None if text is None else from_text(text, path))
        except DamageError as error:
            raise DamageError(
                f"{error} Restore it from git (`git checkout HEAD -- {path.name}`). If there is no "
                "good copy, delete it, and the next run writes it from what this store knows."
            ) from None

    def write(self, history: History, text: bytes) -> None:
        """`text` spells `history`. What a racing run has written since the read is kept too."""
        if (found := _text_at(self.path)) not in (self.text, text, None):
            text = to_text(History.merged([history, from_text(found or b"", self.path)]))
        if text != found:
            with files.explaining_errors(path := UPath(self.path.resolve())):
                files.replace(path, text)


def digest_of(text: bytes) -> str:
    return sha256(text).hexdigest()[:16]


def digest_at(path: Path) -> str | None:
    return None if (text := _text_at(path)) is None else digest_of(text)


def _text_at(path: Path) -> bytes | None:
    with files.explaining_errors(UPath(path)):
        data = files.read_if_there(UPath(path))
    # git may have checked the file out with Windows line ends.
    return data.replace(b"\r\n", b"\n") if data and b"\r" in data else data
