"""Reading the same cases from a CSV file, whichever line breaks git has given it.

git rewrites the line breaks inside cells along with those between rows, so CRLF is read as LF.
It never mixes the two, so cells that do stay as they were typed.
A dataset whose history has them as CRLF, or mixed, goes on being read that way on every machine,
because its ids are digests of that text.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import polars as pl

from skynet_pipeline.cases.build import build_cases
from skynet_pipeline.cases.found_images import with_images_found
from skynet_pipeline.cases.roles import Roles, assign_roles
from skynet_pipeline.errors import PipelineError
from skynet_pipeline.history.model import History
from skynet_pipeline.history.traits import traits_of
from skynet_pipeline.pipeline.previous import PreviousHistory
from skynet_pipeline.readers.formats import may_be_delimited
from skynet_pipeline.run_options import Run
from skynet_pipeline.sources.finding import FileSource, Sources, read_sources
from skynet_pipeline.sources.image_files import ImageFiles
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.table.model import Table


def read_as_before(run: Run, sources: Sources, roles: Roles | None) -> Table:
    """The table, with the line breaks that fit the history best. `roles` are the previous ones."""
    table = read_sources(sources, run.spec, roles)
    has_csv = any(isinstance(each, FileSource) and may_be_delimited(each.name) for each in sources)
    if not has_csv or (texts := _texts_with_breaks(table)).is_empty():
        return table
    cells = texts.filter(~texts.is_in(table.names))
    if texts.str.contains("\r\n").any() and not cells.str.contains("(^|[^\r])\n").any():
        table = read_sources(_with_line_break(sources, "\n"), run.spec, roles)
    try:
        previous = PreviousHistory.of(run)
        version = previous.last.version
        saved = _texts_with_breaks(version.table() if version else None)
    except PipelineError:
        # Damage is reported where the history is needed.
        return table
    # The lock goes first, since it is what all the clones have in common.
    history = previous.locked or previous.stored
    is_saved_with_lf = len(saved) and not saved.str.contains(r"\r\n|\\r\\n").any()
    is_lf = not _texts_with_breaks(table).str.contains("\r\n").any()
    if history is None or (history is previous.stored and is_saved_with_lf and is_lf):
        return table

    def fit(reading: Table) -> tuple[int, ...]:
        # A history has no traits of metadata, so there the saved cells decide.
        as_saved = int(_texts_with_breaks(reading).is_in(saved.implode()).sum())
        with_images = with_images_found(reading, run.spec, roles, ImageFiles(run.spec, run.store))
        typings = [reading] if with_images is reading else [reading, with_images]
        return *max(known_traits(run, each, history, roles) for each in typings), as_saved

    return max([table, *_other_readings(table, sources, run.spec, roles)], key=fit)


def _other_readings(
    table: Table, sources: Sources, spec: DatasetSpec, roles: Roles | None
) -> Iterator[Table]:
    seen = {table.fingerprint}
    for line_break in ("\n", "\r\n", None):
        these = _with_line_break(sources, line_break)
        with suppress(PipelineError):
            if (reading := read_sources(these, spec, roles)).fingerprint not in seen:
                seen.add(reading.fingerprint)
                yield reading


def _with_line_break(sources: Sources, line_break: str | None) -> Sources:
    return [replace(e, line_break=line_break) if isinstance(e, FileSource) else e for e in sources]


def known_traits(run: Run, table: Table, history: History, roles: Roles | None) -> tuple[int, int]:
    """How many of the table's traits the history's current cases have, and how many any has had."""
    try:
        spec, read_image = run.spec, ImageFiles(run.spec, run.store).read
        traits = traits_of(build_cases(table, assign_roles(table, spec, roles), spec, read_image))
    except PipelineError:
        return 0, 0

    def known_to(lines: pl.DataFrame) -> int:
        names = ("input", "output", "given_id", "group")
        return sum(int(traits[name].is_in(lines[name].implode()).sum()) for name in names)

    return known_to(history.lines.filter("present")), known_to(history.lines)


def _texts_with_breaks(table: Table | None) -> pl.Series:
    """The headers and cells that have a line break. In JSON text it is spelt with a backslash."""
    found = [pl.Series("", [e for e in (table.names if table else ()) if "\n" in e], pl.String)]
    for column in table.columns if table else ():
        if column.values.dtype == pl.String:
            line_break = r"\n" if column.is_json else "\n"
            found.append(column.values.filter(column.values.str.contains(line_break, literal=True)))
    return pl.concat(found)
