"""Where a source is: a path, a URL, a saved dataset or an asset."""

import os
import re
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from skynet_pipeline.spec.values import one_or_many

LIBRARY = "library:"
ASSET = "asset:"


def text_of_path(value: object) -> object:
    return str(value) if isinstance(value, os.PathLike) else value


def _without_credentials(location: str) -> str:
    """Specs are saved in manifests and shown in the UI, so a URL may hold no secret."""
    if "://" in location:
        url = urlsplit(location)
        if url.scheme in ("http", "https"):
            raise ValueError("web addresses are not read; download the file, or use s3://")
        if ":" in url.netloc.rpartition("@")[0] or "=" in url.query:
            raise ValueError("keep credentials out of the URL; set them in the environment")
    return location


Location = Annotated[
    str, Field(min_length=1), BeforeValidator(text_of_path), AfterValidator(_without_credentials)
]
Locations = Annotated[tuple[Location, ...], BeforeValidator(one_or_many)]


def is_hub_name(model: str) -> bool:
    """Whether it has the form `owner/name` of a model on Hugging Face. Any other is a folder."""
    return re.fullmatch(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", model, re.ASCII) is not None


def from_home(path: str) -> Path:
    """`~` expanded. `Path.expanduser` would raise for a file whose name only begins with one."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def parse_reference(reference: str) -> tuple[str, int | None]:
    """The name and version in `NAME` or `NAME@VERSION`, with or without `library:` before it."""
    name = reference.removeprefix(LIBRARY)
    match = re.fullmatch(r"(.+)@v?([0-9]+)", name)
    return (match[1], int(match[2])) if match else (name, None)


def relative_path(path: str, folder: Path) -> str:
    """With forward slashes, which every system reads. A path on another drive stays absolute."""
    with suppress(ValueError):
        path = os.path.relpath(path, folder)
    return path.replace(os.sep, "/")


def name_of(source: str) -> str:
    if source.startswith(LIBRARY):
        return parse_reference(source)[0]
    path = source.removeprefix(ASSET).replace("\\", "/")
    return PurePosixPath(re.sub(r"(?i)\.gz$", "", path)).stem or source
