"""The files that image cells name: under the source's folder, or saved with a library source."""

import base64
import errno
import posixpath
import stat
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256

from upath import UPath

from skynet_pipeline.cases.model import PARTS
from skynet_pipeline.cases.shaping.paths import require
from skynet_pipeline.cases.splits import in_source_order
from skynet_pipeline.errors import DataError
from skynet_pipeline.spec import ASSET, LIBRARY, DatasetSpec
from skynet_pipeline.store import files
from skynet_pipeline.store.library import Store
from skynet_pipeline.table.model import Source
from skynet_pipeline.wording import shortened

MAX_IMAGE_BYTES = 50_000_000
_LONGEST_KEY = 1024
#: The location of a source, and a cell of it.
ImageName = tuple[str, str]


@dataclass(frozen=True)
class ImageFiles:
    spec: DatasetSpec
    store: Store
    #: A digest of each file that was asked for, or why it could not be read.
    digests: dict[ImageName, str] = field(default_factory=dict)

    def read(self, source: Source, cell: str) -> bytes:
        return self._noted((source.location, cell))

    def exists(self, source: Source, cell: str) -> bool:
        """Whether the cell names a file on disk, even one that may not be read. None is opened."""
        if source.location.startswith(ASSET):
            return False
        folder = files.on_disk(files.locate(source.location).parent)
        with suppress(OSError):
            return folder is not None and (folder / cell.replace("\\", "/")).is_file()
        return False

    def digests_of(self, names: Iterable[ImageName]) -> dict[ImageName, str]:
        for name in names:
            with suppress(DataError):
                self._noted(name)
        return self.digests

    def _noted(self, name: ImageName) -> bytes:
        try:
            data = self._read(*name)
        except DataError as error:
            self.digests[name] = str(error)
            raise
        self.digests[name] = sha256(data).hexdigest()
        return data

    def _read(self, location: str, cell: str) -> bytes:
        if saved := self._saved.get((location, cell)):
            return base64.b64decode(saved.partition(",")[2])
        shown = repr(shortened(cell))
        if location.startswith(ASSET):
            raise DataError(f"{shown} is not a URL or a data URI, and an asset has no folder")
        folder = files.locate(location).parent
        # Only a fault of the cell skips a case. A failing disk or network must not change a split.
        with files.explaining_errors(folder):
            try:
                path = _under(folder, cell.replace("\\", "/"))
                if path is None:
                    raise DataError(f"{shown} is outside the source's folder")
                status = path.stat()
                if not stat.S_ISREG(status.st_mode):
                    raise FileNotFoundError
                if status.st_size > MAX_IMAGE_BYTES:
                    raise DataError(f"{shown} is past the limit of 50 MB an image")
                return path.read_bytes()
            except (OSError, ValueError, RuntimeError) as error:
                if isinstance(error, OSError) and not _names_no_file(error):
                    raise
                raise DataError(
                    f"{shown} is not a URL, a data URI or a file that can be read"
                ) from None

    @cached_property
    def _saved(self) -> dict[tuple[str, str], str]:
        """The data URI that each path became in the library sources, whose files may be gone."""
        saved: dict[tuple[str, str], str] = {}
        for location in self.spec.source + self.spec.test_source:
            if not location.startswith(LIBRARY):
                continue
            version = self.store.open(location)
            table, cases = version.table(), in_source_order(version.splits())
            kept = table.places["row"].is_in(cases.frame["row"].implode())
            origins = [
                table.info.sources[at].location for at in table.places["source"].filter(kept)
            ]
            for column in (each for part in PARTS for each in cases.fields(part)):
                if column.name in cases.roles.images:
                    cells = (
                        require(table, column.name, "`columns`").where(kept).text.str.strip_chars()
                    )
                    saved |= dict(zip(zip(origins, cells, strict=True), column.text, strict=True))
        return saved


def _names_no_file(error: OSError) -> bool:
    bad_paths = (errno.ENOTDIR, errno.ENAMETOOLONG, errno.ELOOP)
    return isinstance(error, FileNotFoundError) or error.errno in bad_paths


def _under(folder: UPath, relative: str) -> UPath | None:
    """The path, unless it leads out of the folder, by `..` or through a link."""
    if "://" in relative:
        return None
    if (local := files.on_disk(folder)) is not None:
        target = (local / relative).resolve()
        return UPath(target) if target.is_relative_to(local.resolve()) else None
    relative = posixpath.normpath(relative)
    if relative == ".." or relative.startswith(("../", "/")):
        return None
    if not relative.isprintable() or len(f"{folder.path}/{relative}".encode()) > _LONGEST_KEY:
        # An object store would answer that the request is bad, as it does when it is at fault.
        raise FileNotFoundError
    return folder / relative
