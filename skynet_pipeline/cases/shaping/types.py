"""Columns whose type changes how their cells are read: lists, and Hugging Face's images."""

import base64
from contextlib import suppress
from typing import Any

import polars as pl

from skynet_pipeline.cases.images import image_kind
from skynet_pipeline.cases.roles import Roles
from skynet_pipeline.cases.shaping.lists import as_list
from skynet_pipeline.doubts import Doubt, asking, doubt, option
from skynet_pipeline.names import fold
from skynet_pipeline.spec import CaseSettings
from skynet_pipeline.table.column import Column
from skynet_pipeline.table.model import Table
from skynet_pipeline.wording import counted, listed


def with_types_read(table: Table, settings: CaseSettings, previous: Roles | None) -> Table:
    stated = {
        fold(name): each.type for name, each in settings.columns.items() if each.role != "skip"
    }
    published = (
        {fold(name) for name in previous.used if name not in previous.images} if previous else ()
    )
    for name in table.names:
        column = table.columns[table.names.index(name)]
        if stated.get(fold(name)) == "list":
            table = _with_lists(table, column, settings)
        elif stated.get(fold(name)) == "image" and column.is_json:
            table = table.with_replaced(_images(column))
        elif _holds_image_structs(column):
            if fold(name) in published or name in table.info.roles:
                text = f"{name!r} stays JSON, as it was published (`type: image` reads its images)"
                table = table.with_notes(text)
            else:
                types = table.info.suggested_types | {name: "image"}
                table = table.with_replaced(_images(column)).with_info(suggested_types=types)
    return table


@doubt("A cell of a list column starts like a list, and is not one.")
def broken_lists(
    table: Table, name: str, cells: dict[int, str], settings: CaseSettings
) -> Doubt | None:
    """`cells` are by row."""
    if not cells or settings.error_cells:
        return None
    places = table.places_of(list(cells))
    return asking(
        f"{name!r} starts like a list in {counted(len(cells), 'row')}, but is not a whole JSON or "
        "Python list.",
        [
            option("leave those rows out", error_cells="skip"),
            option("read each such cell as a list of one text", error_cells="keep"),
            option("complete those lists"),
        ],
        ({"place": at, name: cell} for at, cell in zip(places, cells.values(), strict=True)),
        [name],
    )


def _with_lists(table: Table, column: Column, settings: CaseSettings) -> Table:
    """A value that does not look like a list is a list of one."""
    lists, reasons, lone, broken = list[Any](), list[str | None](), [], {}
    for row, value, is_blank in zip(
        table.places["row"], column.decoded(), column.blank, strict=True
    ):
        found, reason = None if is_blank else as_list(value), None
        if found is None and not is_blank:
            is_broken = isinstance(value, str) and value.lstrip().startswith("[")
            if is_broken and settings.error_cells != "keep":
                broken[row] = value
                reason = f"{column.name!r} is not a whole JSON or Python list"
            else:
                found = [value]
                lone.append(row)
        lists.append(found)
        reasons.append(reason)
    if lone:
        text = (
            f"{column.name!r} holds no list in {counted(len(lone), 'row')}, so each value is read "
            f"as a list of one ({listed(table.places_of(lone), 3)})"
        )
        table = table.with_notes(text)
    table = table.with_doubts(*broken_lists(table, column.name, broken, settings))
    table = table.with_replaced(Column.of(column.name, lists))
    return table.skipping(pl.Series(reasons, dtype=pl.String), settings.error_cells == "skip")


def _holds_image_structs(column: Column) -> bool:
    """Audio is saved in the same struct, so the first value's bytes have to be an image."""
    if not (column.is_json and column.values.count()):
        return False
    first = Column("", column.values.drop_nulls().head(1), is_json=True).decoded()[0]
    return _is_struct(first) and _kind_of(first["bytes"]) is not None


def _images(column: Column) -> Column:
    return Column.of(column.name, list(map(_image, column.decoded())))


def _image(value: Any) -> Any:
    if not _is_struct(value):
        return value
    if kind := _kind_of(value["bytes"]):
        return f"data:image/{kind};base64,{value['bytes']}"
    return value if value["bytes"] else value["path"]


def _is_struct(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() == {"bytes", "path"}


def _kind_of(encoded: Any) -> str | None:
    with suppress(TypeError, ValueError):
        return image_kind(base64.b64decode(encoded[:16]))
    return None
