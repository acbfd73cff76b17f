"""Which release this is."""

from functools import cache
from hashlib import sha256
from pathlib import Path


@cache
def release_digest() -> str:
    """A digest of the package's code. A version number would miss an install from git."""
    paths = sorted(Path(__file__).parent.rglob("*.py"), key=Path.as_posix)
    code = b"".join(path.read_bytes() for path in paths)
    return sha256(code.replace(b"\r\n", b"\n")).hexdigest()
