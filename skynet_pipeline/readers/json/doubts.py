"""The doubts about which part of a JSON document holds the rows, and what those hold."""

import re
from typing import Any

from skynet_pipeline.doubts import Doubt, asking, doubt, option
from skynet_pipeline.names import fold
from skynet_pipeline.readers.json.objects import ROWS_WORDS, column_words, named_keys
from skynet_pipeline.readers.json.paths import Rows, keys_beside
from skynet_pipeline.spec import ReadSettings
from skynet_pipeline.table.column import as_text
from skynet_pipeline.table.model import Table
from skynet_pipeline.wording import counted, listed, quoted, shortened

#: The column that holds each row's list, when `records` names several.
ORIGIN = "records"
_SPLIT = re.compile(
    r"(?:.*[._ -])?(?:(?P<train>train(?:ing)?)|(?P<val>val|valid|validation|dev)"
    r"|(?P<test>test(?:ing)?))(?:[._ -]?(?:set|split|data|rows|cases|examples))?"
)
_MOST_LISTS, _LONGEST_NAME, _MOST_NUMBERS = 12, 40, 1000


def split_named(path: str) -> str | None:
    """The split that a list such as `data.dev_set` is named for."""
    match = _SPLIT.fullmatch(fold(path))
    return match.lastgroup if match else None


def likeliest_lists(lists: dict[str, Rows]) -> list[str]:
    return _splits_among(lists) or _by_likelihood(lists)[:1]


def _splits_among(lists: dict[str, Rows]) -> list[str]:
    splits = {path: rows for path, rows in lists.items() if split_named(path)}
    return list(splits) if len(set(map(split_named, splits))) > 1 and _are_alike(splits) else []


def _by_likelihood(lists: dict[str, Rows]) -> list[str]:
    return sorted(lists, key=lambda path: (fold(path) not in ROWS_WORDS, -len(lists[path].values)))


def _are_alike(lists: dict[str, Rows]) -> bool:
    return len({type(row) for rows in lists.values() for row in rows.values[:1]}) == 1


@doubt("A JSON object has several lists that may hold the rows.")
def which_list(lists: dict[str, Rows]) -> Doubt:
    options = []
    if splits := _splits_among(lists):
        which = "all of them" if len(splits) == len(lists) else quoted(splits)
        says = f"read {which}, as the splits that they name"
        options.append(option(says, records=splits, split_column=ORIGIN))
    for path in _by_likelihood(lists)[:_MOST_LISTS]:
        options.append(option(f"read only {path!r}", records=[path]))
    if _are_alike(lists):
        says = "read all of them" + ", and split their rows anew" * bool(splits)
        options.append(option(says, records=list(lists)))
    firsts = {path: rows.values[0] for path, rows in lists.items() if rows.values}
    if not any(isinstance(each, dict) for each in firsts.values()):
        options.append(option("make the lists equally long, if they are columns"))
    sizes = (f"{path!r} ({counted(len(rows.values), 'row')})" for path, rows in lists.items())
    return asking(
        f"The rows could be any of {listed(sizes, _MOST_LISTS)}.",
        options,
        ({"place": path, "first row": as_text(first)} for path, first in firsts.items()),
    )


@doubt("A JSON object may hold the rows under one key, or be one case itself.")
def rows_or_one_case(document: dict[str, Any], path: str, rows: Rows) -> Doubt:
    beside = keys_beside(document, path)
    return asking(
        f"The file may be one case, or have its rows under {path!r}. "
        f"Then {quoted(beside, 5)} would be left out.",
        [
            option(f"read the {counted(len(rows.values), 'row')} of {path!r}", records=[path]),
            option("put the object in an array, if it is one case"),
        ],
        ({"place": key, "value": as_text(document[key])} for key in beside),
    )


@doubt("Each row of a JSON file holds a list of questions, which may be the cases.")
def nested_questions(path: str, inner: str, count: int, questions: Rows) -> Doubt:
    whole = f"keep the {counted(count, 'row')} whole"
    return asking(
        f"The rows have no question of their own, and hold lists of questions under {inner!r}.",
        [
            option(
                f"make a case of each of the {counted(len(questions.values), 'question')}",
                records=[f"{path}.{inner}" if path else inner],
            ),
            option(whole, records=[path])
            if path
            else option(f"{whole}, as inputs", columns={inner.partition(".")[0]: "input"}),
        ],
        (
            {"place": f"question {at}", "value": as_text(each)}
            for at, each in enumerate(questions.values, 1)
        ),
    )


@doubt("The first of a JSON file's arrays may name the columns, or be a case.")
def json_header(rows: list[list[Any]], settings: ReadSettings) -> Doubt | None:
    first, named = rows[0], named_keys(settings)
    if settings.header_row is not None or len(rows) < 2 or not all(map(_may_be_name, first)):
        return None
    if any(re.fullmatch(r"column_\d+", name) for name in named):
        return None
    options = [
        option("read it as the names of the columns", header_row=1),
        option("read it as a case", header_row=0),
    ]
    is_likely = column_words(first) or not named.isdisjoint(map(fold, first))
    return asking(
        "The rows are arrays, and the first may name the columns.",
        options if is_likely else reversed(options),
        ({"place": f"record {at}", "value": as_text(row)} for at, row in enumerate(rows[:3], 1)),
    )


def _may_be_name(cell: Any) -> bool:
    return isinstance(cell, str) and len(cell) <= _LONGEST_NAME and not cell.endswith(("?", "."))


@doubt("A JSON number has more digits than a 64-bit float holds.")
def long_numbers(table: Table, too_long: list[str], settings: ReadSettings) -> Doubt | None:
    if not too_long or settings.numbers:
        return None
    rounded = {digits: repr(float(digits)) for digits in too_long[:_MOST_NUMBERS]}
    spellings = list(set(rounded.values()))
    columns = [
        each.name
        for each in table.columns
        if not each.is_text and each.text.str.contains_any(spellings).any()
    ]
    if not columns:
        return None
    return asking(
        f"{quoted(columns)} has numbers with more digits than a float holds, such as "
        f"{shortened(too_long[0])}, which would become {rounded[too_long[0]]}.",
        [
            option("round them", numbers="stored"),
            option("keep all their digits, as text", numbers="shown"),
        ],
        columns=columns,
    )
