"""Cells that hold no value of the author's: a blank output, an error and a placeholder."""

from collections.abc import Sequence

import polars as pl

from skynet_pipeline import ap_format
from skynet_pipeline.cases.model import SourceCases
from skynet_pipeline.doubts import Doubt, asking, doubt, option
from skynet_pipeline.names import fold
from skynet_pipeline.table.assertions import may_hold_assertions
from skynet_pipeline.table.column import Column, find
from skynet_pipeline.table.column_names import words_of
from skynet_pipeline.table.error_cells import ERROR
from skynet_pipeline.wording import counted, quoted

#: What a person or a program leaves where an answer is still to come. An input may say these.
_PLACEHOLDER = (
    r"^\s*((?i:tbd)|TODO|\?{2,}|\.{3}|…|\\N|\[object Object\]|(Loading|Загрузка)(\.{3}|…))\s*$"
)
_WORDS_FOR_NOTHING = ["na", "n/a", "nan", "nil", "none", "null"]


def lacks_output(output: Column, others: Sequence[Column]) -> pl.Series:
    """A blank output, unless the case is judged by a schema, its tool calls or other checks."""
    lacks = output.blank
    if fold(output.name) == fold(ap_format.OUTPUT_FIELD):
        lacks = lacks | output.text.str.contains(r'^\[("\s*",?)*\]$')
    for name in ap_format.CRITERIA_FIELDS:
        if (criterion := find(others, name)) is not None and criterion.name != output.name:
            lacks = lacks & (criterion.blank | (criterion.text == "[]"))
    if may_hold_assertions(output.name):
        for other in others:
            lacks = lacks & other.blank if may_hold_assertions(other.name) else lacks
    return lacks


def has_error(columns: Sequence[Column], output: str | None) -> pl.Series:
    flags = [
        each.text.str.contains(f"{ERROR}|{_PLACEHOLDER}" if each.name == output else ERROR)
        for each in columns
    ]
    return pl.select(pl.any_horizontal(flags)).to_series()


def is_blank_an_answer(output: Column) -> bool:
    """Whether the other answers show that a blank is one of them.

    Lists of labels that are never `[]` say "no label" by leaving the list out. And where most
    answers are different spellings of nothing, a blank is one more.
    """
    filled = output.text.filter(~output.blank)
    if output.is_json:
        is_list = filled.str.starts_with("[") & (filled != "[]")
        return bool(is_list.all()) and filled.n_unique() < len(filled)
    answers = filled.unique().str.to_lowercase()
    return answers.is_in(_WORDS_FOR_NOTHING).sum() > max(2, len(answers) / 2)


@doubt("A blank output may be the answer, or a row that no one has answered yet.")
def blank_answers(blank: SourceCases) -> Doubt | None:
    if not len(blank):
        return None
    options = [
        option("leave out the rows that have no answer", skip_blank_outputs=True),
        option("take a blank as the right answer", skip_blank_outputs=False),
    ]
    # Where a tool is expected, a blank more often says that none is.
    names_tools = not {"tool", "tools"}.isdisjoint(words_of(blank.roles.output or ""))
    return asking(
        f"{blank.roles.output!r} is blank in {counted(len(blank), 'row')}.",
        options[::-1] if names_tools else options,
        ({"place": place} for place in blank.head(5).places()),
    )


@doubt("A cell such as #N/A may be a formula that failed, or the text that is meant.")
def error_values(cases: SourceCases) -> Doubt | None:
    columns = [*cases.fields("input"), *cases.fields("expected")]
    output = cases.roles.output
    if not (errors := [(e, flags) for e in columns if (flags := has_error([e], output)).any()]):
        return None
    column, flags = errors[0]
    count = int(has_error([each for each, _ in errors], output).sum())
    rows = zip(cases.where(flags).head(5).places(), column.text.filter(flags), strict=False)
    return asking(
        f"{quoted(each.name for each, _ in errors)} has a spreadsheet's error or a placeholder in "
        f"{counted(count, 'row')}.",
        [
            option("mend those cells"),
            option("leave those rows out", error_cells="skip"),
            option("take those cells as the text that is meant", error_cells="keep"),
        ],
        ({"place": place, "error": text} for place, text in rows),
    )
