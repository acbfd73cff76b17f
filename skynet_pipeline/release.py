"""Which release this is."""

import sys
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

#: The libraries that read the cells or compare the texts.
_LIBRARIES = ("chardet", "fastexcel", "numpy", "polars", "pyarrow", "rensa", "xlrd")


@cache
def release_digest() -> str:
    """A digest of the package's code. A version number would miss an install from git."""
    paths = sorted(Path(__file__).parent.rglob("*.py"), key=Path.as_posix)
    code = b"".join(path.read_bytes() for path in paths)
    return sha256(code.replace(b"\r\n", b"\n")).hexdigest()


@cache
def libraries() -> tuple[str, ...]:
    """The versions of Python and of the libraries that a run's findings depend on."""
    return (sys.version, *map(version, _LIBRARIES))
