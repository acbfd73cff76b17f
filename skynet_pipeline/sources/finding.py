"""Finding a spec's sources, and reading them into one table."""

import glob
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

from upath import UPath

from skynet_pipeline.cases.roles import Roles
from skynet_pipeline.cases.shaping.steps import shaped
from skynet_pipeline.cases.splits import joined, names_of
from skynet_pipeline.errors import DataError
from skynet_pipeline.readers import limits
from skynet_pipeline.readers.formats import read_table
from skynet_pipeline.spec import ASSET, LIBRARY, DatasetSpec
from skynet_pipeline.store import files
from skynet_pipeline.store.files import errors_prefixed_with
from skynet_pipeline.store.library import Store
from skynet_pipeline.store.version import Version
from skynet_pipeline.table.model import Source, Table
from skynet_pipeline.wording import listed

#: A spec names a frame that `split` was given as `frame://source` or `frame://test_source`.
FRAME = "frame://"
_FRAMES: ContextVar[Mapping[str, bytes]] = ContextVar("frames")


@dataclass(frozen=True)
class FileSource:
    name: str
    location: str
    path: UPath
    is_test: bool
    #: What a line break inside a CSV cell is read as. None leaves it as it is written.
    line_break: str | None = None

    def stamp(self) -> str:
        """Changes whenever the file is written, and is cheap to ask for."""
        with errors_prefixed_with(self.location):
            return f"{self.location} {self.path.fs.ukey(self.path.path)}"

    def digest(self) -> str:
        with errors_prefixed_with(self.location):
            limits.check_bytes(self.path.stat().st_size)
            digest = sha256()
            with self.path.open("rb") as stream:
                while chunk := stream.read(2**22):
                    digest.update(chunk)
            return digest.hexdigest()

    def table(self, spec: DatasetSpec) -> Table:
        stamp = self.stamp()
        with errors_prefixed_with(self.location):
            limits.check_bytes(self.path.stat().st_size)
            data = self.path.read_bytes()
        is_unchanged = self.stamp() == stamp
        with errors_prefixed_with(self.location):
            if not is_unchanged:
                raise DataError("it changed while it was being read. Run again once it is saved.")
            digest = sha256(data).hexdigest()
            source = Source(
                name=self.name, location=self.location, sha256=digest, is_test=self.is_test
            )
            if self.location.startswith(ASSET):
                return _frame_table(data, source, spec)
            return read_table(data, source, spec, self.line_break)


@dataclass(frozen=True)
class FrameSource(FileSource):
    """A frame that is read as a file in the working folder would be, so its images are there."""

    data: bytes = b""

    def stamp(self) -> str:
        return self.digest()

    def digest(self) -> str:
        return sha256(self.data).hexdigest()

    def table(self, spec: DatasetSpec) -> Table:
        source = Source(
            name=self.name, location=self.location, sha256=self.digest(), is_test=self.is_test
        )
        with errors_prefixed_with(self.name):
            return _frame_table(self.data, source, spec)


def _frame_table(data: bytes, source: Source, spec: DatasetSpec) -> Table:
    # A run on a CSV file need not wait for pyarrow.
    from skynet_pipeline.readers.frames import read_frame

    return read_frame(data, source, spec)


@contextmanager
def holding_frames(frames: Mapping[str, bytes]) -> Iterator[None]:
    """Lets this thread find these frames by their locations. No other call can see them."""
    token = _FRAMES.set(frames)
    try:
        yield
    finally:
        _FRAMES.reset(token)


@dataclass(frozen=True)
class SavedSource:
    name: str
    location: str
    version: Version
    is_test: bool

    def stamp(self) -> str:
        return self.digest()

    def digest(self) -> str:
        return self.version.manifest.content["table"]

    def table(self, spec: DatasetSpec) -> Table:
        """The saved table with its saved roles and splits. What was its `test_source` still is."""
        table = self.version.table()
        sources = tuple(
            each.model_copy(update={"is_test": self.is_test}) if spec.test_source else each
            for each in table.info.sources
        )
        saved = {"sources": sources, "roles": self.version.manifest.cases.roles.columns}
        places, manifest = table.places.drop("saved_split", strict=False), self.version.manifest
        # A dataset that is its own source has its history to follow.
        is_own = self.version.dataset_folder.name == spec.key.lower()
        if is_own or self.is_test or not spec.stable or manifest.cases.roles.mode == "single":
            return replace(table, places=places).with_info(**saved)
        splits = self.version.splits()
        homes = joined([*splits.values()]).frame.select("row", saved_split=names_of(splits))
        places = places.join(homes, "row", "left", maintain_order="left")
        return replace(table, places=places).with_info(**saved, saved_seed=manifest.seed)


Sources = list[FileSource | SavedSource]


def find_sources(spec: DatasetSpec, store: Store, with_upstream: bool = True) -> Sources:
    """In order, with the test sources last."""
    upstream = store.dataset(spec.key).upstream_path if with_upstream else None

    def each_once(locations: tuple[str, ...], is_test: bool) -> dict[str, FileSource | SavedSource]:
        return {
            each.location: each for at in locations for each in _found(at, store, upstream, is_test)
        }

    held_out = each_once(spec.test_source, True)
    tests = list(held_out.values())
    found = [each for at, each in each_once(spec.source, False).items() if at not in held_out]
    if held_out and not found and upstream is not None:
        raise DataError(f"{spec.source[0]} is also the `test_source`. Name another file for one.")
    uses = Counter(each.name for each in found + tests)
    return [
        replace(each, name=each.location) if uses[each.name] > 1 else each for each in found + tests
    ]


def read_sources(sources: Sources, spec: DatasetSpec, previous: Roles | None) -> Table:
    """`previous` are the roles of the last version."""
    tables: list[Table] = []
    tests = sum(source.is_test for source in sources)
    for source in sources:
        if source.is_test and any(map(_holds_test_source, tables[: len(sources) - tests])):
            text = f"the `test_source` {source.name} is not read, as the workbook has its cases"
            tables[0] = tables[0].with_notes(text)
            continue
        tables.append(source.table(spec))
        with errors_prefixed_with(f"{source.location}, with the sources before it"):
            rows = sum(table.height for table in tables)
            limits.check_records(rows, spec)
            limits.check_shape(rows, len({name for table in tables for name in table.names}))
    with errors_prefixed_with(listed((source.name for source in sources), 1)):
        return shaped(tables, spec, previous)


def _holds_test_source(table: Table) -> bool:
    return table.info.is_review and any(each.is_test for each in table.info.sources)


def content_digest(sources: Sources) -> str:
    return sha256(" ".join(each.digest() for each in sources).encode()).hexdigest()


def source_digests(sources: Sources, table: Table | None = None) -> tuple[str, ...]:
    """Each source's place and content. Given the table, a file counts as it was when read."""
    read = {each.location: each.sha256 for each in (table.info.sources if table else ())}
    return tuple(
        f"{each.location} {each.version.manifest.folder}"
        if isinstance(each, SavedSource)
        else f"{each.location} {read.get(each.location) or each.digest()}"
        for each in sources
    )


def read_artifact(spec: DatasetSpec) -> bytes:
    if spec.artifact is None:
        return b""
    with errors_prefixed_with(f"the artifact {spec.artifact}"):
        return files.locate(spec.artifact).read_bytes()


def _found(location: str, store: Store, upstream: UPath | None, is_test: bool) -> Sources:
    if location.startswith(LIBRARY):
        return [SavedSource(location, location, store.open(location), is_test)]
    if location.startswith(FRAME):
        if (data := _FRAMES.get({}).get(location)) is None:
            raise DataError(f"{location} was a frame in Python. Give it to `split` again.")
        name = "the test frame" if is_test else "the frame"
        path = UPath(Path.cwd() / f"({name})")
        return [FrameSource(name, str(path), path, is_test, data=data)]
    if location.startswith(ASSET):
        if upstream is None:
            return []
        with errors_prefixed_with(location):
            if not upstream.exists():
                raise DataError("no frame has come from it yet. Materialise it in Dagster first.")
        return [FileSource(location, location, upstream, is_test)]
    with errors_prefixed_with(location):
        paths = _matching(files.locate(location))
    return [FileSource(path.name, str(path), path, is_test) for path in paths]


def _matching(path: UPath) -> list[UPath]:
    """A path that exists is never a pattern, and neither is a folder on the way to one."""
    if path.is_dir():
        raise DataError("it is a folder. Name a file in it, or a glob such as *.csv.")
    if path.exists():
        return [path]
    if not glob.has_magic(path.path):
        raise FileNotFoundError
    base = next((parent for parent in path.parents if parent.is_dir()), None)
    if base is None:
        raise FileNotFoundError
    pattern = (
        f"{glob.escape(base.path.rstrip('/'))}/{path.path.removeprefix(base.path).lstrip('/')}"
    )
    # The listing's own word for what is a file: an object store's `is_file` takes a failed request
    # for a no, which would drop a source in silence.
    found = path.fs.glob(pattern, detail=True)
    matches = [
        base / name.removeprefix(base.path).lstrip("/")
        for name, info in sorted(found.items())
        if not name.endswith("/")
        and (info["type"] == "file" or (info.get("islink") and path.fs.isfile(name)))
    ]
    # Excel keeps a lock file beside an open workbook, and LibreOffice a hidden one.
    matches = [each for each in matches if not each.name.startswith(("~$", "."))]
    if not matches:
        raise DataError("no file matches. Check the pattern.")
    return matches
