"""The files that image cells name: under the source's folder, or saved with a library source."""

import base64
import posixpath
from dataclasses import dataclass
from functools import cached_property

from upath import UPath

from skynet_pipeline.cases.model import PARTS
from skynet_pipeline.cases.roles import require
from skynet_pipeline.errors import DataError
from skynet_pipeline.readers.table import Source
from skynet_pipeline.spec import ASSET, LIBRARY, DatasetSpec
from skynet_pipeline.splits.model import in_source_order
from skynet_pipeline.store import files
from skynet_pipeline.store.library import Store
from skynet_pipeline.wording import shortened

MAX_IMAGE_BYTES = 50_000_000


@dataclass(frozen=True)
class ImageFiles:
    spec: DatasetSpec
    store: Store

    def read(self, source: Source, cell: str) -> bytes:
        if saved := self._saved.get((source.location, cell)):
            return base64.b64decode(saved.partition(",")[2])
        shown = repr(shortened(cell))
        if source.location.startswith(ASSET):
            raise DataError(f"{shown} is not a URL or a data URI, and an asset has no folder")
        try:
            path = _under(files.locate(source.location).parent, cell.replace("\\", "/"))
            if path is None:
                raise DataError(f"{shown} is outside the source's folder")
            if not path.is_file():
                raise FileNotFoundError
            if path.stat().st_size > MAX_IMAGE_BYTES:
                raise DataError(f"{shown} is past the limit of 50 MB an image")
            return path.read_bytes()
        except (OSError, ValueError, RuntimeError):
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
                table.reading.sources[at].location for at in table.places["source"].filter(kept)
            ]
            for field in (each for part in PARTS for each in cases.fields(part)):
                if field.name in cases.roles.images:
                    cells = (
                        require(table, field.name, "`columns`").where(kept).text.str.strip_chars()
                    )
                    saved |= dict(zip(zip(origins, cells, strict=True), field.text, strict=True))
        return saved


def _under(folder: UPath, relative: str) -> UPath | None:
    """The path, unless it leads out of the folder, by `..` or through a link."""
    if "://" in relative:
        return None
    if (local := files.on_disk(folder)) is not None:
        target = (local / relative).resolve()
        return UPath(target) if target.is_relative_to(local.resolve()) else None
    relative = posixpath.normpath(relative)
    return None if relative.startswith(("../", "/")) else folder / relative
