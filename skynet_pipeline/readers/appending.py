"""The tables of several sources as one."""

import re
from collections.abc import Iterator, Sequence

import polars as pl

from skynet_pipeline.names import fold
from skynet_pipeline.readers.column import Column, find
from skynet_pipeline.readers.table import Note, Source, Table, TableInfo
from skynet_pipeline.wording import listed, quoted

#: What differs between two notes of one kind: counts and their plurals, names and addresses.
_PARTICULARS = re.compile(r"'[^']*'|\([^)]*\)|\S*\d\S*|s\b")


def append(tables: Sequence[Table]) -> Table:
    """The tables end to end, with their columns matched by name."""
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
    places, notes, sources, ap = [], [], list[Source](), None
    for table, info in zip(tables, infos, strict=True):
        rows_before = sum(source.records for source in sources)
        places.append(
            table.places.with_columns(pl.col("row") + rows_before, pl.col("source") + len(sources))
        )
        sources += info.sources
        notes += [(info.title, note) for note in info.notes]
        absent = [name for name in spellings.values() if find(table.columns, name) is None]
        if absent := [name for name in absent if name not in incidental]:
            notes.append((info.title, Note(text=f"has no column {quoted(absent)}")))
        if info.ap is not None:
            ap = ap.filled_from(info.ap) if ap else info.ap

    merged = TableInfo(
        sources=tuple(sources),
        notes=tuple(_each_kind_once(notes)),
        skipped=tuple(skipped for info in infos for skipped in info.skipped),
        doubts=tuple(
            each.model_copy(update={"message": f"{info.title}: {each.message}"})
            for info in infos
            for each in info.doubts
        ),
        incidental=incidental,
        roles={name: role for info in infos for name, role in info.roles.items()},
        suggested_roles={k: role for info in infos for k, role in info.suggested_roles.items()},
        suggested_types={k: type_ for info in infos for k, type_ in info.suggested_types.items()},
        ap=ap,
        saved_seed=next((e.saved_seed for e in infos if e.saved_seed is not None), None),
        is_review=any(info.is_review for info in infos),
        chat=next(filter(None, (info.chat for info in infos)), None),
    )
    return Table(columns, pl.concat(places, how="diagonal"), merged)


def _each_kind_once(notes: list[tuple[str, Note]]) -> Iterator[Note]:
    """Each note comes with the name of its file. A hundred files must not give a hundred notes."""
    kinds: dict[tuple[str, bool], list[tuple[str, Note]]] = {}
    for file, note in notes:
        kinds.setdefault((_PARTICULARS.sub("", note.text), note.warns), []).append((file, note))
    for (_, warns), alike in kinds.items():
        files_of: dict[str, list[str]] = {}
        for file, note in alike:
            files_of.setdefault(note.text, []).append(file)
        texts = [f"{listed(files, 2)}: {text}" for text, files in files_of.items()]
        if len(texts) > 3:
            others = [file for file, note in alike if note.text != alike[0][1].text]
            texts = [f"{texts[0]}, and the like in {listed(dict.fromkeys(others), 2)}"]
        yield from (Note(text=text, warns=warns) for text in texts)


def _column_or_nulls(table: Table, name: str) -> Column:
    return find(table.columns, name) or Column.of(name, [None] * table.height)
