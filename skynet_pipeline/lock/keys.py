"""Where the keys of sealed locks are kept. Each folder of keys tells git to leave it out."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex

from upath import UPath

from skynet_pipeline.errors import StoreError
from skynet_pipeline.lock.sealing import Key, KeyKind, key_from
from skynet_pipeline.messages import Text
from skynet_pipeline.store import files
from skynet_pipeline.store.library import Store

SECRET_VARIABLE = "SKYNET_PIPELINE_LOCK_SECRET"
_SHORTEST_SECRET = 16


class MissingKeyError(StoreError):
    """A lock is sealed with a key that is not to be found here."""

    def __init__(self, message: Text, kind: KeyKind = "secret") -> None:
        super().__init__(message)
        self.kind = kind


@dataclass(frozen=True)
class Keyring:
    """The keys that a run can find for one lock."""

    store: Store
    lock_path: Path
    #: Gives the digest of the source files as they are now, and then as they were committed.
    data_digests: Callable[[], Iterable[str]]

    def find(self, kind: KeyKind, key_id: str) -> Key:
        for secret in self._secrets() if kind == "secret" else self._data_secrets(key_id):
            if (key := key_from(secret, kind)).id == key_id:
                return key
        explain = self._how_to_get_secret if kind == "secret" else self._how_to_get_data
        raise MissingKeyError(explain(key_id), kind)

    def usual_key(self) -> Key:
        """The key for a lock that has none yet. If it is a new one, `keep` must save it."""
        return key_from(next(iter(self._secrets()), token_hex(32)), "secret")

    def keep(self, key: Key) -> Key:
        """Gives the key to seal with, which is another if a racing run saved its secret first."""
        if key.kind == "data":
            with files.explaining_errors(path := self._data_key_path(key.id)):
                files.hide_from_git(path.parent)
                if files.read_if_there(path) != (content := f"{key.secret}\n".encode()):
                    files.replace(path, content)
        elif key.secret not in self._secrets():
            with files.explaining_errors(path := self.store.secret_path):
                files.hide_from_git(path.parent)
                # The folder first, so that the secret is at no moment open to others.
                files.keep_from_others(path.parent)
                files.create(path, f"{key.secret}\n".encode())
                files.keep_from_others(path)
            if not (saved := _words_in(path)):
                raise StoreError(f"{path} is empty. Restore it, or delete it")
            return key_from(saved[0], "secret")
        return key

    def _secrets(self) -> list[str]:
        given = _secrets_in_environment()
        if any(len(secret) < _SHORTEST_SECRET for secret in given):
            raise StoreError(
                f"${SECRET_VARIABLE} is too short to be a lock's secret. Set it to the text of "
                f"{self._secret_name} in the store that wrote the lock, or to at least "
                f"{_SHORTEST_SECRET} random characters for a new lock."
            )
        try:
            return given + _words_in(self.store.secret_path)
        except StoreError as error:
            if not isinstance(error.__cause__, PermissionError):
                raise
            # In a store that several users share, only one of them can read the file.
            if given:
                return given
            raise StoreError(
                f"{self.store.secret_path} can be read only by its owner. Ask them for its text, "
                f"and set ${SECRET_VARIABLE} to it."
            ) from error

    def _data_secrets(self, key_id: str) -> Iterable[str]:
        yield from _words_in(self._data_key_path(key_id))
        yield from self.data_digests()

    def _data_key_path(self, key_id: str) -> UPath:
        """Beside the lock, so that it still opens after the data is edited and the store lost."""
        return private_folder_beside(self.lock_path) / key_id

    @property
    def _secret_name(self) -> str:
        return "/".join(self.store.secret_path.parts[-2:])

    def _how_to_get_secret(self, key_id: str) -> str:
        lack = (
            f"is neither the one in ${SECRET_VARIABLE} nor in this store"
            if _secrets_in_environment()
            else "this store lacks"
        )
        return (
            f"{self.lock_path} is sealed with a secret ({key_id}) that {lack}. Ask whoever "
            f"committed the lock for the text of {self._secret_name} in their store. Set "
            f"${SECRET_VARIABLE} to it, or add it as a line of {self.store.secret_path}."
        )

    def _how_to_get_data(self, key_id: str) -> str:
        return (
            f"{self.lock_path} was written before git tracked its data, so it opens only with the "
            "source files as they were then. Get those files and run once, or ask whoever wrote "
            f"the lock for their copy of {self._data_key_path(key_id)}."
        )


def private_folder_beside(lock_path: Path) -> UPath:
    """For what a lock needs if the store is lost, and git must not have."""
    return UPath(lock_path.parent / ".lock-keys")


def _secrets_in_environment() -> list[str]:
    return os.environ.get(SECRET_VARIABLE, "").replace(",", " ").split()


def _words_in(path: UPath) -> list[str]:
    return (files.read_or_explain(path) or b"").decode("utf-8-sig", errors="replace").split()
