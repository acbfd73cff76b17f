"""Sealing the lines of a lock, so that only someone with the key can read them.

This is the SIV construction. A line's tag is its keyed hash, and the line is masked with a stream
of bytes that follows from the key and that tag. So a line is always sealed alike, which lets git
merge the file, and two lines that differ anywhere look unrelated.
"""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import blake2b, scrypt, shake_256
from hmac import compare_digest
from io import BytesIO
from typing import Literal

import numpy as np

#: What a key is made from: a secret, or the whole content of the dataset's source files.
KeyKind = Literal["secret", "data"]

_TAG_BYTES = 12
#: Lines are padded to this length, or to a doubling of it, so that `test` is as long as `train`.
_PADDED_BYTES = 156
#: The tag and the padded line each fill whole groups of four base64 characters.
SEALED_LINE = "^(?:[A-Za-z0-9+/]{4})+$"


@dataclass(frozen=True)
class Key:
    kind: KeyKind
    #: Names the key in the lock, and tells nothing about it.
    id: str
    #: What the key was made from.
    secret: str = field(repr=False)
    tag_key: bytes = field(repr=False)
    mask_key: bytes = field(repr=False)

    def seal(self, lines: Sequence[bytes]) -> list[bytes]:
        padded = [line.ljust(_padded_length(len(line))) for line in lines]
        tags = self._tags(padded)
        return [
            b64encode(tag + masked)
            for tag, masked in zip(tags, self._masked(tags, padded), strict=True)
        ]

    def unseal(self, lines: Sequence[bytes]) -> list[bytes | None]:
        """None for a line that this key did not seal. Each line must match `SEALED_LINE`."""
        decoded = list(map(b64decode, lines))
        tags = [line[:_TAG_BYTES] for line in decoded]
        padded = self._masked(tags, [line[_TAG_BYTES:] for line in decoded])
        return [
            line.rstrip() if compare_digest(tag, expected) else None
            for line, tag, expected in zip(padded, tags, self._tags(padded), strict=True)
        ]

    def _tags(self, lines: Iterable[bytes]) -> list[bytes]:
        keyed, tags = blake2b(key=self.tag_key, digest_size=_TAG_BYTES), []
        for line in lines:
            (digest := keyed.copy()).update(line)
            tags.append(digest.digest())
        return tags

    def _masked(self, tags: Sequence[bytes], lines: Sequence[bytes]) -> list[bytes]:
        """Masking twice gives the lines back."""
        masks = b"".join(
            shake_256(self.mask_key + tag).digest(len(line))
            for tag, line in zip(tags, lines, strict=True)
        )
        joined = np.frombuffer(b"".join(lines), np.uint8) ^ np.frombuffer(masks, np.uint8)
        read = BytesIO(joined.tobytes()).read
        return [read(len(line)) for line in lines]


@lru_cache(maxsize=64)
def key_from(secret: str, kind: KeyKind) -> Key:
    """scrypt makes each guess slow, which matters for a very small data file."""
    salt = f"skynet-pipeline lock {kind}".encode()
    made = scrypt(secret.encode(errors="replace"), salt=salt, n=2**14, r=8, p=1, dklen=72)
    return Key(kind, made[:8].hex(), secret, made[8:40], made[40:])


def _padded_length(length: int) -> int:
    return _PADDED_BYTES << ((length - 1) // _PADDED_BYTES).bit_length()
