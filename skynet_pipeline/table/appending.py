"""The tables of several sources as one."""

import re
from collections.abc import Iterator, Sequence

import polars as pl

from skynet_pipeline import ap_format
from skynet_pipeline.doubts import Doubt, asking, doubt, option
from skynet_pipeline.names import fold
from skynet_pipeline.spec import ReadSettings
from skynet_pipeline.table.column import Column, find
from skynet_pipeline.table.model import Source, Table, TableInfo
from skynet_pipeline.wording import listed, quoted

#: What differs between two notes of one kind: counts and their plurals, names and addresses.
_PARTICULARS = re.compile(r"'[^']*'|\([^)]*\)|\S*\d\S*|s\b")


def append(tables: Sequence[Table], settings: ReadSettings | None = None) -> Table:
    """The tables end to end, with their columns matched by name.

    `settings` are for whole sources, whose columns they have renamed and can rename further.
    """
    if len(tables) == 1:
        return tables[0]
    spellings: dict[str, str] = {}
    for table in tables:
        spellings |= {fold(name): name for name in table.names if fold(name) not in spellings}
    columns = tuple(
        Column.joined(name, [_column_or_nulls(table, name) for table in tables])
        for name in spellings.values()
    )

    infos = [table.info for table in tables]
    incidental = tuple(dict.fromkeys(name for info in infos for name in info.incidental))
    wanted = [name for name in spellings.values() if name not in incidental]
    places, notes, sources, ap = [], [], list[Source](), None
    for table, info in zip(tables, infos, strict=True):
        rows_before = sum(source.records for source in sources)
        places.append(
            table.places.with_columns(pl.col("row") + rows_before, pl.col("source") + len(sources))
        )
        sources += info.sources
        notes += [(info.title, note.text) for note in info.notes]
        if absent := [name for name in wanted if find(table.columns, name) is None]:
            notes.append((info.title, f"has no column {quoted(absent)}"))
        if info.ap is not None:
            ap = ap.filled_from(info.ap) if ap else info.ap

    absences = (each for name in wanted for each in absent_column(tables, name, settings))
    merged = TableInfo(
        sources=tuple(sources),
        skipped=tuple(skipped for info in infos for skipped in info.skipped),
        doubts=(*_each_doubt_once(infos), *absences),
        incidental=incidental,
        is_header_assumed=all(info.is_header_assumed for info in infos),
        roles={name: role for info in infos for name, role in info.roles.items()},
        suggested_roles={k: role for info in infos for k, role in info.suggested_roles.items()},
        suggested_types={k: type_ for info in infos for k, type_ in info.suggested_types.items()},
        ap=ap,
        saved_seed=next((e.saved_seed for e in infos if e.saved_seed is not None), None),
        is_review=any(info.is_review for info in infos),
        chat=next(filter(None, (info.chat for info in infos)), None),
    )
    joined = Table(columns, pl.concat(places, how="diagonal"), merged)
    return joined.with_notes(*_each_kind_once(notes))


@doubt("One of several sources lacks a column that is used.")
def absent_column(
    tables: Sequence[Table], name: str, settings: ReadSettings | None
) -> Doubt | None:
    having = [table for table in tables if find(table.columns, name)]
    lacking = [table for table in tables if table.height and not find(table.columns, name)]
    if not lacking or any(table.info.is_review for table in tables):
        return None
    if all(_is_optional_in(table, name) for table in having):
        return None
    options = [option("add the column to each source, if only with empty cells")]
    if settings:
        known = {fold(each) for table in having for each in table.names}
        others = [each for each in lacking[0].names if fold(each) not in known]
        new = next((each for each in settings.rename if fold(each) == fold(name)), name)
        old_names = settings.rename.get(new, (name,))
        options += [
            option(f"read {other!r} as {name!r}", rename={new: [*old_names, other]})
            for other in others[:5]
            if other not in old_names
        ]
    return asking(
        f"The column {name!r} is in {listed((each.info.title for each in having), 2)}, but not "
        f"in {listed((each.info.title for each in lacking), 2)}.",
        [*options, option("do without that column", columns={name: "skip"})],
        ({"place": each.info.title, "columns": quoted(each.names)} for each in lacking),
        [name],
    )


def _is_optional_in(table: Table, name: str) -> bool:
    """Some columns of conversations, the ap format and a saved set's metadata come and go."""
    info = table.info
    if info.ap or info.chat or ap_format.roles_of_layout([name]):
        return fold(name) not in ("question", "answer")
    return name in info.roles and info.roles[name].role in ("metadata", "skip")


def _each_doubt_once(infos: Sequence[TableInfo]) -> Iterator[Doubt]:
    """One answer settles the same doubt in every file, so the first file stands for them all."""
    seen = []
    for info in infos:
        for each in info.doubts:
            if (kind := (each.name, each.options, each.columns)) not in seen:
                seen.append(kind)
                yield each.model_copy(update={"message": f"{info.title}: {each.message}"})


def _each_kind_once(notes: list[tuple[str, str]]) -> Iterator[str]:
    """Each note comes with the name of its file. A hundred files must not give a hundred notes."""
    kinds: dict[str, list[tuple[str, str]]] = {}
    for file, note in notes:
        kinds.setdefault(_PARTICULARS.sub("", note), []).append((file, note))
    for alike in kinds.values():
        files_of: dict[str, list[str]] = {}
        for file, note in alike:
            files_of.setdefault(note, []).append(file)
        texts = [f"{listed(files, 2)}: {note}" for note, files in files_of.items()]
        if len(texts) > 3:
            others = [file for file, note in alike if note != alike[0][1]]
            texts = [f"{texts[0]}, and the like in {listed(dict.fromkeys(others), 2)}"]
        yield from texts


def _column_or_nulls(table: Table, name: str) -> Column:
    return find(table.columns, name) or Column.of(name, [None] * table.height)
