"""Columns that say what to do with a row: which split it is in, or that it is no longer a case."""

from collections.abc import Iterator

import polars as pl

from skynet_pipeline.cases.readings import first_rows
from skynet_pipeline.cases.shaping.paths import holds_objects, paths_in, reach
from skynet_pipeline.cases.split_words import split_words
from skynet_pipeline.doubts import Doubt, asking, doubt, option
from skynet_pipeline.names import fold
from skynet_pipeline.spec import CaseSettings
from skynet_pipeline.table import usual_names as usual
from skynet_pipeline.table.column import Column, find
from skynet_pipeline.table.column_names import Kind, is_among, kind_of, words_of
from skynet_pipeline.table.model import Table
from skynet_pipeline.wording import counted, quoted

_MOST_MARKS, _LONGEST_MARK, _FIRST_ROWS = 20, 200, 200


def _marks(column: Column) -> list[str]:
    """The distinct short values, or none if there are too many for a column of marks."""
    if column.values.head(_FIRST_ROWS).n_unique() > _MOST_MARKS:
        return []
    distinct = Column("", column.values.unique(maintain_order=True), column.is_json)
    if len(distinct.values) > _MOST_MARKS:
        return []
    is_short = distinct.text.str.len_chars() <= _LONGEST_MARK
    return distinct.text.filter(~distinct.blank & is_short).to_list()


def marking_fields(table: Table, column: Column) -> Iterator[Column]:
    """The fields inside a column of objects that may give a split, or retire a row."""
    if not holds_objects(column):
        return
    for path, value in paths_in(column).items():
        if "[" in path.removeprefix(column.name) or find(table.columns, path):
            continue
        name = _own_name(path)
        may_mark = kind_of(name) is Kind.SPLIT or _words_of_retirement(name)
        if (may_mark or (isinstance(value, str) and _is_split(value))) and (
            field := reach(table.columns, path)
        ):
            yield field


def _own_name(path: str) -> str:
    return path.rpartition(".")[2]


def names_splits(column: Column) -> bool:
    """Under the name `split` one such word is enough. Under another name, most must be such."""
    marks = _split_marks(column)
    if kind_of(_own_name(column.name)) is Kind.SPLIT:
        return any(_is_split(word) for mark in marks for word in (mark, *words_of(mark)))
    splits = {fold(mark) for mark in marks if _is_split(mark)}
    return len(splits) > 1 and 2 * len(splits) > len(set(map(fold, marks)))


def _split_marks(column: Column) -> list[str]:
    marks = pl.Series(_marks(column), dtype=pl.String)
    return [mark for mark in split_words(marks).unique(maintain_order=True) if mark]


def _is_split(word: str) -> bool:
    return fold(word) in usual.PINS or is_among(word, usual.OTHER_SPLIT_VALUES)


@doubt("A column names a split for each row, and the spec does not say whether to follow it.")
def own_splits(table: Table, column: Column) -> Doubt | None:
    name = column.name
    # A reader that adds a column of its own, such as the sheet's name, asks about it itself.
    if name in table.info.incidental and not table.info.chat and kind_of(name) is not Kind.SPLIT:
        return None
    if not names_splits(column):
        return None
    marks = _split_marks(column)
    options = [option("split the rows anew", columns={name: "skip"})]
    if any(fold(each) in usual.PINS for each in marks):
        follow = option("keep each row in the split that it names", split_column=name)
        options.insert(0 if len(marks) > 1 else 1, follow)
    if not all(fold(each) in usual.PINS for each in marks):
        options.append(option(f"write train, val or test in {name!r}"))
    message = f"{name!r} seems to give each row a split: it says {quoted(marks, 5)}."
    return asking(message, options, first_rows(table, [name]))


@doubt("A column marks some rows as archived or deleted.")
def retired_rows(table: Table, column: Column, settings: CaseSettings) -> Doubt | None:
    name = column.name
    if not (words := _words_of_retirement(_own_name(name))):
        return None
    kept, left_out = (
        [value for key, values in given.items() if fold(key) == fold(name) for value in values]
        for given in (settings.keep, settings.leave_out)
    )
    answered = set(map(fold, (*kept, *left_out)))
    marks = [m for m in _marks(column) if is_among(m, words) and fold(m) not in answered]
    if not marks:
        return None
    rows = table.where(column.text.is_in(pl.Series(marks).implode()))
    shown = [name, *(each for each in table.names if kind_of(each) is Kind.QUESTION)]
    return asking(
        f"{name!r} says {quoted(marks)} in {counted(rows.height, 'row')}, which may no longer be "
        "meant as cases.",
        [
            option("leave those rows out", leave_out={name: [*left_out, *marks]}),
            option("keep them as cases", keep={name: [*kept, *marks]}),
        ],
        first_rows(rows, shown),
    )


def _words_of_retirement(name: str) -> str:
    """The values by which a column of this name would say that a row is no longer a case."""
    flag = " ".join(word for word in words_of(name) if word != "is")
    if is_among(flag, usual.RETIRED):
        return usual.YES
    if is_among(flag, usual.ACTIVE):
        return usual.NO
    return usual.RETIRED if kind_of(name) is Kind.STATUS else ""
