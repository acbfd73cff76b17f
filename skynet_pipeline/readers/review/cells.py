"""A value as the text of a review workbook's cell, and that text as a value again."""

import json
import re
import zlib
from collections.abc import Iterable
from typing import Any, Literal

from skynet_pipeline.table.column import as_text

#: Excel's limit, in UTF-16 units.
MAX_CELL = 32_767
#: What the values of a column are. `nested` is arrays and objects.
Kind = Literal["text", "decimal", "nested", "scalars", "mixed"]

_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"
_FRAGILE = re.compile(rf"{_CONTROL}|_x[0-9A-Fa-f]{{4}}|x005F_")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")


def kind_of(types: set[type]) -> Kind:
    if types <= {str}:
        return "text"
    if types == {float}:
        return "decimal"
    if types <= {list, dict}:
        return "nested"
    return "mixed" if types & {list, dict} else "scalars"


def fitted(text: str) -> str:
    """The text, cut if it is too long for a cell."""
    if len(text) > MAX_CELL // 2 and len(units := text.encode("utf-16-le")) > 2 * MAX_CELL:
        return units[: 2 * MAX_CELL - 2].decode("utf-16-le", "ignore") + "…"
    return text


def gives_back(cell: str, value: Any, kind: Kind, blank: str | None) -> bool:
    """Whether the cell alone gives the value, whichever program has saved it."""
    if cell != cell.strip() or _FRAGILE.search(cell):
        return False
    try:
        found = value_of(cell, kind, blank)
    except ValueError:
        return False
    return type(found) is type(value) and found == value


def value_of(cell: str, kind: Kind, blank: str | None) -> Any:
    """Raises ValueError for JSON that is broken. Other text that is no value stays as typed."""
    if not cell:
        return blank
    if kind == "text":
        return cell
    text = cell.strip()
    if text.lower() in ("true", "false") and kind != "nested":
        return text.lower() == "true"
    try:
        value = json.loads(text)
        as_text(value).encode()
        if kind == "decimal" and type(value) is int and abs(value) <= 2**53:
            return float(value)
    except (ValueError, RecursionError) as error:
        if kind == "nested" or (kind == "mixed" and text.startswith(("[", "{"))):
            raise ValueError(f"is not valid JSON ({error})") from None
        return cell
    return cell if isinstance(value, str) else value


def is_unedited(cell: str, value: Any) -> bool:
    shown = fitted(as_text(value))
    if not cell and shown.isspace():
        # A cell of nothing but white space is lost by some programs.
        return True
    return cell == shown or as_any_program_saves(cell) == as_any_program_saves(shown)


def is_edit_of_cut_text(cell: str, value: Any) -> bool:
    """Whether the cell was cut, and then changed in part. Such a cell lacks the value's end."""
    shown = fitted(text := as_text(value))
    if shown == text or len(cell) < MAX_CELL // 4:
        return False
    return cell.endswith("…") or cell[:200] == shown[:200] or shown[-200:-1] in cell


def as_any_program_saves(text: str) -> str:
    """Without what programs differ on: line ends, control characters and their escapes."""
    if not _FRAGILE.search(text):
        return text
    text = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text.replace("x005F_", ""))
    return re.sub(_CONTROL, "", re.sub(r"\r*\n|\r", "\n", text))


def checksum(cells: Iterable[str]) -> int:
    return zlib.crc32("\t".join(map(as_any_program_saves, cells)).encode(errors="replace"))
