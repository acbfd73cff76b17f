"""The roles of the columns that no one has named.

Each column has a kind, from its name, which its values may overrule. The kinds give the output,
and then each other column is an input, is left out, or is open. The guess is certain if there is
one candidate for the output, its name or its values speak for it, and no column is open.
"""

from dataclasses import dataclass, replace
from typing import Literal

from skynet_pipeline.cases.column_values import Values
from skynet_pipeline.cases.marked_rows import names_splits
from skynet_pipeline.cases.readings import Reading, first_rows
from skynet_pipeline.doubts import Doubt, asking, doubt, option
from skynet_pipeline.names import fold
from skynet_pipeline.table.column import Column
from skynet_pipeline.table.column_names import ANSWERS, Kind, kind_of, words_of
from skynet_pipeline.table.model import Table
from skynet_pipeline.wording import quoted

#: The last two are open: the column is likelier to be that, but may be the other.
Use = Literal["input", "skip", "input?", "skip?"]
_INPUTS = (Kind.QUESTION, Kind.CONTEXT)
_UNDECIDED = (Kind.OUTCOME, Kind.UNKNOWN)
_MOST_OUTPUTS, _MOST_OPEN = 4, 4


@dataclass(frozen=True)
class Guess:
    reading: Reading
    doubts: tuple[Doubt, ...] = ()


@dataclass(frozen=True, eq=False)
class _Candidate:
    name: str
    position: int
    kind: Kind
    values: Values

    @property
    def has_no_real_name(self) -> bool:
        words = words_of(self.name)
        return len(self.name) == 1 or (len(words) == 2 and words[0] == "column")


def guess_roles(table: Table, unnamed: list[str], output: str | None, unlabelled: bool) -> Guess:
    """`output` is the column that the spec names as that."""
    incidental = set(map(fold, table.info.incidental))
    free = [name for name in unnamed if fold(name) not in incidental]
    # promptfoo keeps its settings for a test in columns such as `__description`.
    free = [name for name in free if name[:2] != "__" or kind_of(name) in ANSWERS] or free
    suggested = table.info.suggested_roles
    has_layout = table.info.chat or "output" in suggested.values()
    metadata = tuple(name for name in free if has_layout and suggested.get(name) == "metadata")
    free = [name for name in free if name not in metadata]
    if not free or (len(free) == 1 and not (output or table.info.chat)):
        single = Reading(tuple(free), metadata=metadata)
        if not free or unlabelled or table.height < 2:
            return Guess(single)
        readings = [replace(single, unlabelled=True), single]
        reasons = ["no column is left for an answer"]
        return Guess(readings[0], unclear_roles(table, readings, reasons, free))

    every = [_candidate(table, at, each) for at, each in enumerate(table.columns)]
    named = next((each for each in every if output and fold(each.name) == fold(output)), None)
    columns = _in_company([each for each in every if each.name in free], named)
    if named or unlabelled:
        readings, reasons = _with_output(columns, named)
        readings = [replace(each, output=None) for each in readings]
    else:
        # The columns beside a conversation are no inputs, but one of them may be the answer.
        beside = {*unnamed} - {*free, *metadata, table.info.chat} if table.info.chat else set()
        rivals = [each for each in every if each.name in beside and each.kind in ANSWERS]
        readings, reasons = _with_any_output(columns, rivals, table.height)
        if readings[0].output is None:
            readings += _with_neighbours(readings[0], [e for e in every if e.name in beside])
    readings = [replace(each, metadata=metadata) for each in dict.fromkeys(readings) if each.inputs]
    return Guess(readings[0], unclear_roles(table, readings, reasons, free))


@doubt("The names and the values of the columns do not make their roles certain.")
def unclear_roles(
    table: Table, readings: list[Reading], reasons: list[str], names: list[str]
) -> Doubt | None:
    if not reasons:
        return None
    has_outputs = any(each.output or each.unlabelled for each in readings)
    options = [
        each.as_option(
            " of the first row, as a single case"
            * (has_outputs and not (each.output or each.unlabelled))
        )
        for each in readings
    ]
    if table.info.is_header_assumed:
        reasons = [*reasons, f"the names {quoted(table.names)} may be a case, and no header"]
        options.append(option("read the names as a case", header_row=0))
    message = f"The roles of the columns are not certain: {'; '.join(reasons)}."
    return asking(message, options, first_rows(table, names))


def _candidate(table: Table, position: int, column: Column) -> _Candidate:
    name, values = column.name, Values.of(column)
    kind, suggested = kind_of(name), table.info.suggested_roles.get(name)
    if suggested == "output":
        kind = Kind.ANSWER if table.info.chat else Kind.EXPECTED
    elif kind is not Kind.QUESTION and (suggested == "input" or name in table.info.suggested_types):
        kind = Kind.CONTEXT
    elif kind in (*_UNDECIDED, Kind.NUMBER) and names_splits(column):
        kind = Kind.SPLIT
    elif (kind in (Kind.ID, Kind.NUMBER) and values.are_prose) or (
        kind is Kind.NUMBER and not values.are_distinct
    ):
        kind = Kind.UNKNOWN
    return _Candidate(name, position, kind, values)


def _in_company(columns: list[_Candidate], output: _Candidate | None) -> list[_Candidate]:
    """Settles the names whose meaning depends on the other columns."""
    names = {fold(each.name) for each in columns}
    has_answer = output is not None or any(each.kind in ANSWERS for each in columns)
    has_text = any(each.kind in _INPUTS or each.values.are_prose for each in columns)
    has_options = names >= {"a", "b"} and len(columns) + bool(output) > 2

    def kind(column: _Candidate) -> Kind:
        name = fold(column.name)
        if has_options and name in set("abcdefghij"):
            return Kind.CONTEXT
        if not has_answer and (name == "y" or (name == "a" and "b" not in names)):
            return Kind.ANSWER
        return Kind.UNKNOWN if column.kind is Kind.NUMBER and not has_text else column.kind

    return [replace(each, kind=kind(each)) for each in columns]


def _with_any_output(
    columns: list[_Candidate], rivals: list[_Candidate], height: int
) -> tuple[list[Reading], list[str]]:
    """The readings, likeliest first, and the reasons why the first is not certain."""
    outputs = [*_likeliest_outputs(columns), *rivals]
    readings, reasons = _with_output(columns, outputs[0] if outputs else None)
    if not outputs:
        if height < 2 and not reasons:
            return readings, []
        reasons = ["no column is named like an answer, or looks like one"]
    elif len(outputs) > 1:
        reasons = [f"any of {quoted(each.name for each in outputs)} may be the answer"]
    elif not _is_surely_the_output(outputs[0], columns, readings[0]):
        reasons = [f"{outputs[0].name!r} may or may not be the answer", *reasons]

    is_named = bool(outputs) and outputs[0].kind in ANSWERS
    others = [each for each in reversed(columns) if each not in outputs]
    others = [each for each in others if len(columns) == 2 or each.kind is not Kind.QUESTION]
    if is_named and len(columns) > 2:
        others = [each for each in others if each.kind in (*ANSWERS, Kind.MENTION, *_UNDECIDED)]
    others = [each for each in others if each.kind not in (Kind.ID, Kind.NUMBER, Kind.SPLIT)]
    more = [
        reading
        for output in [*outputs[1:], *others][:_MOST_OUTPUTS]
        for reading in _with_output(columns, output)[0][: 2 if output in outputs[:2] else 1]
    ]
    if is_named:
        return [*readings, *more], reasons
    bare = _with_output(columns, None)[0][:2]
    unlabelled = [replace(each, unlabelled=True) for each in bare if height > 1]
    without = [*unlabelled, bare[0]]
    return [*readings, *more, *without] if outputs else [*without, *more], reasons


def _with_neighbours(reading: Reading, beside: list[_Candidate]) -> list[Reading]:
    """For conversations with no reply: readings that use the columns beside them."""
    context = tuple(each.name for each in beside if each.kind is Kind.CONTEXT)
    outputs = [each.name for each in beside if each.kind in (*_UNDECIDED, Kind.MENTION)]
    return [
        replace(reading, inputs=(*reading.inputs, *context)),
        *(Reading(reading.inputs, name) for name in outputs[:_MOST_OUTPUTS]),
    ]


def _likeliest_outputs(columns: list[_Candidate]) -> list[_Candidate]:
    """The columns that have the best claim to be the output."""
    if len(columns) < 2:
        return []
    for kind in ANSWERS:
        if named := [each for each in reversed(columns) if each.kind is kind]:
            return named
    found = [each for each in columns if each.kind in (*_UNDECIDED, Kind.MENTION)]
    # Where no name says what the input is, the first text is taken for it.
    if not any(each.kind in _INPUTS for each in columns):
        texts = [each for each in columns if each.kind in (*_UNDECIDED, Kind.COMMENT)]
        text = next((each for each in texts if each.values.are_prose), next(iter(texts), None))
        found = [each for each in found if each is not text]
    grades = (Kind.GRADE, Kind.STATUS)
    found = found or [each for each in columns if each.kind in grades and each.values.are_labels]
    labels = [each for each in found if each.values.are_labels]
    return sorted(found, key=lambda e: (e not in labels, e.kind is Kind.UNKNOWN, -e.position))


def _is_surely_the_output(output: _Candidate, columns: list[_Candidate], reading: Reading) -> bool:
    inputs = [each for each in columns if each.name in reading.inputs]
    values = output.values
    if output.kind is Kind.MENTION and not values.are_labels:
        # `model_answer` and `answer_text` are answers, but `answer_size` is not.
        return kind_of(words_of(output.name)[-1]) in (*ANSWERS, Kind.QUESTION)
    if output.kind in ANSWERS:
        # Labels under `question` and texts under `answer` may have been swapped.
        return not (values.are_prose and all(each.values.are_labels for each in inputs))
    has_text = any(each.kind in _INPUTS or not each.values.are_short for each in inputs)
    if values.are_labels and has_text:
        return True
    if any(each.position > output.position for each in inputs):
        return False
    if output.has_no_real_name and all(each.has_no_real_name for each in inputs):
        return values.are_short
    return has_text and (output.kind is Kind.OUTCOME or (values.are_short and not values.are_codes))


def _with_output(
    columns: list[_Candidate], output: _Candidate | None
) -> tuple[list[Reading], list[str]]:
    """The readings that have this output, and the reasons why the first is not certain."""
    others = [each for each in columns if each is not output]
    uses = {each.name: _use(each, others, output) for each in others}
    likely = {name for name, use in uses.items() if use in ("input", "input?")}
    open_ = [name for name, use in uses.items() if use in ("input?", "skip?")]
    if not likely:
        open_ = open_ or list(uses)
        likely = set(open_[:1])
    choices = [likely, likely - {*open_}, likely | {*open_}]
    choices += [likely ^ {name} for name in open_[:_MOST_OPEN]]
    inputs = dict.fromkeys(tuple(name for name in uses if name in each) for each in choices if each)
    readings = [Reading(each, output.name if output else None) for each in inputs]
    reason = f"{quoted(open_)} may or may not be meant for the model to see"
    return readings, [reason] * bool(open_)


def _use(column: _Candidate, others: list[_Candidate], output: _Candidate | None) -> Use:
    """`others` are all but the output."""
    kind, values = column.kind, column.values
    is_before = output is None or column.position < output.position
    has_input = any(each.kind in _INPUTS for each in others)
    follows_input = any(each.kind in _INPUTS and each.position < column.position for each in others)
    if kind in _INPUTS:
        # A passage may quote the answer. A second question after it may be the whole case again.
        is_extra = kind is Kind.QUESTION and follows_input and not is_before
        leaks = values.give_away if is_extra else values.equal
        return "skip?" if output and leaks(output.values) else "input"
    if kind is Kind.REMARK and values.are_prose and is_before:
        # A note before the question, or one such as `patient_note`, may be what it asks about.
        return "skip" if follows_input and len(words_of(column.name)) == 1 else "skip?"
    if kind in (*ANSWERS, Kind.MENTION):
        if output is None:
            return "skip?" if kind in (Kind.REPLY, Kind.MENTION) else "skip"
        # A label may be a verdict on the answer beside it, which a judge must then be shown.
        is_judged = kind is not Kind.SOLUTION and not values.are_labels and output.values.are_short
        is_outranked = output.kind in ANSWERS and kind is not Kind.MENTION
        return "skip" if is_outranked and not is_judged else "skip?"
    if kind not in (*_UNDECIDED, Kind.COMMENT):
        return "skip"

    plain = [each for each in others if each.kind in _UNDECIDED]
    if kind is Kind.COMMENT:
        if not has_input and not plain:
            is_alone = sum(each.kind is Kind.COMMENT for each in others) == 1
            return "input" if is_alone else "input?" if values.are_prose else "skip?"
        if any(each.kind is Kind.QUESTION for each in others):
            return "skip?" if values.are_prose and is_before else "skip"
        return "input?" if values.are_prose else "skip"
    if not has_input and len(plain) == 1:
        return "input?" if output and values.equal(output.values) else "input"
    if not len(values.filled) or (kind is Kind.OUTCOME and values.are_constant):
        return "skip"
    if output and values.give_away(output.values):
        return "skip?"
    if has_input or not is_before:
        return "input?" if values.are_prose and is_before else "skip?"
    if values.are_codes:
        return "skip?"
    # Columns of one sort before the answer, such as two texts or four measurements, go together.
    are_alike = len({each.values.are_prose for each in plain}) == 1
    return "input" if are_alike and kind is Kind.UNKNOWN else "input?"
