"""A column whose role is to be guessed, and the kind that its name and its values give it."""

from dataclasses import dataclass, replace

from skynet_pipeline.cases.column_values import Values
from skynet_pipeline.cases.marked_rows import names_splits
from skynet_pipeline.names import fold
from skynet_pipeline.table import usual_names as usual
from skynet_pipeline.table.column import Column
from skynet_pipeline.table.column_names import ANSWERS, Kind, is_among, kind_of, words_of
from skynet_pipeline.table.model import Table

INPUTS = (Kind.QUESTION, Kind.CONTEXT)
UNDECIDED = (Kind.OUTCOME, Kind.DETAIL, Kind.UNKNOWN)


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    position: int
    kind: Kind
    values: Values
    is_blank: bool

    @property
    def has_no_real_name(self) -> bool:
        words = words_of(self.name)
        return len(self.name) == 1 or (len(words) == 2 and words[0] == "column")

    @property
    def is_setting(self) -> bool:
        return any(is_among(word, usual.SETTING) for word in words_of(self.name))


def candidate_of(table: Table, position: int, column: Column) -> Candidate:
    name, values = column.name, Values.of(column)
    kind, suggested = kind_of(name), table.info.suggested_roles.get(name)
    if suggested == "output":
        kind = Kind.ANSWER if table.info.chat else Kind.EXPECTED
    elif kind is not Kind.QUESTION and (suggested == "input" or name in table.info.suggested_types):
        kind = Kind.CONTEXT
    elif kind in (*UNDECIDED, Kind.NUMBER) and names_splits(column):
        kind = Kind.SPLIT
    elif (kind in (Kind.ID, Kind.NUMBER) and values.are_prose) or (
        kind is Kind.NUMBER and not values.are_distinct
    ):
        kind = Kind.UNKNOWN
    return Candidate(name, position, kind, values, not len(values.filled) and column.blank.all())


def in_company(columns: list[Candidate], output: Candidate | None) -> list[Candidate]:
    """Settles the names whose meaning depends on the other columns."""
    names = {fold(each.name) for each in columns}
    has_answer = output is not None or any(each.kind in ANSWERS for each in columns)
    has_text = any(each.kind in INPUTS or each.values.are_prose for each in columns)
    has_prose_question = any(e.kind is Kind.QUESTION and not _holds_sql(e) for e in columns)
    has_options = names >= {"a", "b"} and len(columns) + bool(output) > 2

    def kind(column: Candidate) -> Kind:
        name = fold(column.name)
        if has_options and name in set("abcdefghij"):
            return Kind.CONTEXT
        if not has_answer and (name == "y" or (name == "a" and "b" not in names)):
            return Kind.ANSWER
        if column.kind is Kind.QUESTION and has_prose_question and _holds_sql(column):
            return Kind.MENTION
        # DeepEval saves every field that it knows, whether or not it is used.
        if column.is_blank and column.kind is Kind.CONTEXT and "actual_output" in names:
            return Kind.REMARK
        return Kind.UNKNOWN if column.kind is Kind.NUMBER and not has_text else column.kind

    return [replace(each, kind=kind(each)) for each in columns]


def _holds_sql(column: Candidate) -> bool:
    """Beside a question in words, such a query is how the answer is found."""
    is_named = not {"sql", "query"}.isdisjoint(words_of(column.name))
    return is_named and column.values.are_sql
