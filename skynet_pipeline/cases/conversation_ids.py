"""The columns that say which conversation a row is a turn of, or which row it follows."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Ints
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.shaping.paths import holds_objects, paths_in, reach
from skynet_pipeline.table.column import Column
from skynet_pipeline.table.column_names import Kind, kind_of, words_of
from skynet_pipeline.table.model import Table
from skynet_pipeline.text.components import first_equal, linked

C = TypeVar("C", bound=Cases)

_ID = "(id|uid|uuid|guid|key|no|nr|num|number|idx)"
_CONVERSATION = re.compile(
    rf"(\w+ )?((conversation|conv|convo|dialog|dialogue|session|thread|chat|message tree) ?{_ID})"
    r"|conversation|dialog|dialogue|session|thread"
    r"|(id )?(диалога?|діалогу?|сессии|сессия|сесії|сесія)"
)
_PARENT = re.compile(
    rf"(parent|previous|prev)( (message|msg|turn|response))? ?{_ID}|(in )?reply to.*"
)
_LONGEST_ID = 80
#: What people write where there is no id.
_NO_ID = ["", "-", "n/a", "na", "nan", "none", "null", "unknown"]


def conversation_columns(table: Table) -> tuple[str, ...]:
    """The names and paths that tie some rows together."""
    names = list(table.names)
    for column in table.columns:
        if holds_objects(column):
            names += [path for path in paths_in(column) if "[" not in path]
    named = (name for name in names if _is_named(name, _CONVERSATION) or _is_named(name, _PARENT))
    own = np.arange(table.height)
    return tuple(name for name in named if (_ties(table, name) != own).any())


def with_conversations(cases: C, table: Callable[[], Table]) -> C:
    """The cases with the working column `conversation`, if a column ties any of them together."""
    if not cases.info.conversation_columns or "conversation" in cases.frame:
        return cases
    rows = table()
    firsts = own = np.arange(rows.height)
    for name in cases.info.conversation_columns:
        firsts = linked(firsts, own, _ties(rows, name))
    positions = rows.places["row"].search_sorted(cases.frame["row"]).to_numpy()
    return replace(cases, frame=cases.frame.with_columns(conversation=firsts[positions]))


def _is_named(path: str, pattern: re.Pattern[str]) -> bool:
    return bool(pattern.fullmatch(" ".join(words_of(path.rpartition(".")[2]))))


def _ties(table: Table, name: str) -> Ints:
    """For each row, the first that the column ties it to."""
    own, column = np.arange(table.height), reach(table.columns, name)
    if column is None or (ids := _as_ids(column)) is None:
        return own
    firsts = first_equal(ids)
    if _is_named(name, _PARENT):
        firsts = _with_parents(table, ids, firsts)
    # A value that a fifth of the rows share is a batch or a default, and no conversation.
    is_conversation = np.bincount(firsts)[firsts] <= max(4, table.height // 5)
    return np.where(is_conversation, firsts, own)


def _as_ids(column: Column) -> pl.Series | None:
    """None for a column that holds the conversations themselves."""
    texts = column.text.str.strip_chars()
    if (texts.str.len_chars() > _LONGEST_ID).any() or texts.str.starts_with("[").any():
        return None
    # pandas saves whole numbers with a point in a column that has blanks.
    texts = texts.str.strip_suffix(".0")
    return texts.scatter(texts.str.to_lowercase().is_in(_NO_ID).arg_true(), None)


def _with_parents(table: Table, parents: pl.Series, siblings: Ints) -> Ints:
    """A row follows the one that has its parent's id, in the column where most parents are."""
    columns = [column for column in table.columns if kind_of(column.name) is Kind.ID]
    candidates = [_as_ids(column) for column in columns if not _is_named(column.name, _PARENT)]
    unique = [ids for ids in candidates if ids is not None and ids.drop_nulls().is_unique().all()]
    if not unique:
        return siblings
    ids = max(unique, key=lambda ids: parents.is_in(ids.drop_nulls().implode()).sum())
    rows = ids.to_frame("id").with_row_index("at")
    found = parents.to_frame("id").join(rows, "id", "left", maintain_order="left")["at"]
    children = found.is_not_null().arg_true().to_numpy()
    # The many rows under a parent that is not there, such as 0, are openings and no siblings.
    is_family = np.bincount(siblings)[siblings] <= 4
    start = np.where(is_family, siblings, np.arange(len(siblings)))
    return linked(start, children, found.drop_nulls().to_numpy().astype(np.int64))
