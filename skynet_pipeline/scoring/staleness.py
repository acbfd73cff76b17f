"""Whether replies answer today's cases. A case may have been rewritten under its id."""

import re
import shlex
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import polars as pl

from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.splits import SplitName, joined
from skynet_pipeline.errors import DataError, StoreError
from skynet_pipeline.names import fold
from skynet_pipeline.scoring.tables import Replies, values_at
from skynet_pipeline.store.library import SavedDataset
from skynet_pipeline.store.version import Version
from skynet_pipeline.table.column import Column, as_text, parsed
from skynet_pipeline.table.column_names import Kind, kind_of
from skynet_pipeline.wording import argument, counted, quotations

_ELLIPSIS = re.compile(r"\.\.\.|…")
_NOT_LETTERS = re.compile(r"\\[nrt]|[\W_]")
#: So many letters of an input's start, at the end of a prompt, show that the prompt was cut there.
_START = 12
#: If a greater share of its rows differ, a column with another name holds something else. Among
#: several inputs, a short one is more often found in it by chance.
_MOST_OTHERS_OF_ONE, _MOST_OTHERS_OF_SEVERAL = 0.9, 0.5


def require_fresh(
    replies: Replies, rows: pl.DataFrame, version: Version, split: SplitName, accept: bool
) -> str | None:
    """`rows` are those of `replies.frame` for the split. It gives a note on what was accepted."""
    cases = version.split(split)
    earlier = replies.made_for or _latest_when_written(replies, version)
    if not replies.is_in_order:
        _refuse_other_inputs(replies, rows, cases, version.name)
    if earlier is None or earlier.manifest.content[split] == version.manifest.content[split]:
        return None
    stale: list[str] = []
    # A version that has been pruned can no longer say what its cases were.
    with suppress(StoreError):
        stale = _stale_ids(replies, rows, cases, earlier, split)
    if not stale:
        return None
    why = f"its results seem to be for version {earlier.number}"
    if replies.written_at:
        why = f"it is older than version {version.number}"
    why += (
        f", and {counted(len(stale), f'{split} case')} had another input "
        f"in version {earlier.number}"
    )
    if accept:
        return why
    reference = shlex.quote(f"{version.name}@{earlier.number}")
    if not replies.written_at:
        reference = f"load({version.name!r}, {earlier.number})"
    raise DataError(
        f"{why} (" + quotations(stale, 3) + "). "
        f"Run those cases again, or score it against {reference}. If it does answer "
        "today's inputs, pass " + argument("accept", True) + "."
    )


def _latest_when_written(replies: Replies, version: Version) -> Version | None:
    """For a file that is older than every version, it is the first."""
    written, found = replies.written_at, None
    if written is None or written >= version.manifest.created_at:
        return None
    dataset = SavedDataset(version.dataset_folder)
    for number in reversed([number for number in dataset.numbers() if number < version.number]):
        with suppress(StoreError):
            found = dataset.version(number)
            if found.manifest.created_at <= written:
                break
    return found


def _stale_ids(
    replies: Replies, rows: pl.DataFrame, cases: Cases, earlier: Version, split: SplitName
) -> list[str]:
    """The cases that had another input, but for those whose row shows the input of today."""
    now = _inputs_by_id(cases)
    if replies.is_in_order:
        in_order = dict(enumerate(_inputs_by_id(earlier.split(split)).values()))
        return [id_ for at, id_ in enumerate(now) if in_order.get(at) != now[id_]]
    before = _inputs_by_id(joined(list(earlier.splits().values())))
    rows = rows.filter(pl.col("id").is_in([id_ for id_ in now if before.get(id_) != now[id_]]))
    columns = [values_at(column, rows["at"]) for column in _input_columns(replies, cases)]
    stale = []
    for id_, *cells in zip(rows["id"], *columns, strict=True):
        if id_ in before and not _shows_change(cells, before[id_], now[id_]):
            stale.append(id_)
    return list(dict.fromkeys(stale))


def _shows_change(cells: list[Any], before: set[str], now: set[str]) -> bool:
    shown = _unspaced(" ".join(map(_words_in, cells)))
    added, removed = now - before, before - now
    has_old = any(old in shown and not any(old in new for new in now) for old in removed)
    return bool(shown) and all(new in shown for new in added) and not has_old


def _inputs_by_id(cases: Cases) -> dict[str, set[str]]:
    """Neither spacing nor the names and the order of the columns make another input."""
    columns = [column.decoded() for column in cases.fields("input")]
    return {
        id_: {_unspaced(_words_in(cell)) for cell in cells} - {""}
        for id_, *cells in zip(cases.frame["id"], *columns, strict=True)
    }


def _refuse_other_inputs(replies: Replies, rows: pl.DataFrame, cases: Cases, name: str) -> None:
    columns = _input_columns(replies, cases)
    if not columns:
        return
    positions = {id_: at for at, id_ in enumerate(cases.frame["id"])}
    asked = cases.take([positions[id_] for id_ in rows["id"]])
    for column in columns:
        others = rows[_rows_with_other_input(column, rows["at"], asked)]
        if others.height:
            ids = others["id"].unique(maintain_order=True)
            raise DataError(
                f"its column {column.name!r} has another input than the dataset for "
                f"{counted(len(ids), 'case')} (" + quotations(ids, 3) + "), first in "
                f"{replies.place(others['at'][0])}. Run those cases again, or name the version "
                f"that they were run on, as in {shlex.quote(f'{name}@1')}. If the column is not "
                "what the model was asked, remove it."
            )


def _input_columns(replies: Replies, cases: Cases) -> list[Column]:
    """The columns of the results whose names say that they may hold what was asked."""
    names = {fold(field.name) for field in cases.fields("input")}
    taken = [column.name for column in (replies.predictions, replies.scores) if column]
    return [
        column
        for column in replies.table.columns
        if column.name not in taken
        and (
            _bare_name(column) in {*names, "input", "messages"}
            or kind_of(column.name) is Kind.QUESTION
        )
    ]


def _rows_with_other_input(column: Column, positions: pl.Series, asked: Cases) -> list[int]:
    """A column is held to an input if it has that input's name, or its text in many rows."""
    cells = list(map(_words_in, values_at(column, positions)))
    if len(set(cells) - {""}) < 2:
        return []
    longest = max(map(len, cells))
    fields = [field for field in asked.fields("input") if field.name not in asked.roles.images]
    namesakes = [field for field in fields if fold(field.name) == _bare_name(column)]
    for field in namesakes or fields:
        if not field.is_text:
            continue
        both = enumerate(zip(cells, field.text, strict=True))
        pairs = {at: (cell, text) for at, (cell, text) in both if cell and text}
        others = [at for at, (cell, text) in pairs.items() if not _agrees(cell, text)]
        most = _MOST_OTHERS_OF_ONE if len(fields) == 1 else _MOST_OTHERS_OF_SEVERAL
        if not namesakes and len(others) > most * len(pairs):
            continue
        # A prompt may have been cut before it came to the input.
        if others := [at for at in others if not _is_cut(cells[at], longest)]:
            return others
    return []


def _agrees(cell: str, text: str) -> bool:
    """Whether the cell is the text, a prompt around it, or either of those cut short."""
    if text in cell:
        return True
    wanted, shown = _letters(text), _letters(cell)
    if wanted in shown or _letters(_words_in(text)) in shown:
        return True
    if all(_letters(piece) in wanted for piece in _ELLIPSIS.split(cell)):
        return True
    start = shown.rfind(wanted[:_START])
    return start >= 0 and wanted.startswith(shown[start:])


def _is_cut(cell: str, longest: int) -> bool:
    """Whether it ends in an ellipsis, or at a round length that no other cell passes."""
    is_round = longest % 50 == 0 or longest % 64 == 0 or longest == 255
    return cell.endswith(("...", "…")) or (is_round and len(cell) == longest)


def _bare_name(column: Column) -> str:
    """DSPy may save a field as `example_NAME`, and a flattened case has `input.NAME`."""
    return fold(re.sub(r"^(example_|inputs?\.)", "", column.name))


def _words_in(value: Any) -> str:
    """A text as it is, and the values of a list or an object, such as the messages of a prompt."""
    return value if isinstance(value, str) and parsed(value) is value else " ".join(_leaves(value))


def _leaves(value: Any) -> Iterator[str]:
    value = parsed(value)
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _leaves(part)
    elif value is not None:
        yield as_text(value)


def _unspaced(text: str) -> str:
    return unicodedata.normalize("NFC", "".join(text.split()))


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKC", text).casefold())
