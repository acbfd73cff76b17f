"""The roles of the columns that no one has named.

Each column has a kind, from its name, which its values may overrule. The kinds give the output,
and then each other column is an input, is left out, or is open. The guess is certain if there is
one candidate for the output, its name or its values speak for it, and no column is open.
"""

from dataclasses import dataclass, replace
from itertools import zip_longest

from skynet_pipeline.cases.candidates import INPUTS, UNDECIDED, Candidate, candidate_of, in_company
from skynet_pipeline.cases.readings import Reading, first_rows, name_for_combined
from skynet_pipeline.cases.uses import is_verdict, use_of
from skynet_pipeline.doubts import Doubt, asking, doubt, option
from skynet_pipeline.names import fold
from skynet_pipeline.table import usual_names as usual
from skynet_pipeline.table.column_names import (
    ANSWERS,
    EXPECTATIONS,
    Kind,
    is_among,
    kind_of,
    names_forbidden_words,
    names_keywords,
    names_whole_answer,
    words_of,
)
from skynet_pipeline.table.model import Table
from skynet_pipeline.wording import quoted

_NAMELESS = (Kind.DETAIL, Kind.UNKNOWN)
_MOST_OUTPUTS, _MOST_OPEN, MOST_OPTIONS = 4, 4, 5


@dataclass(frozen=True)
class Guess:
    reading: Reading
    doubts: tuple[Doubt, ...] = ()


def guess_roles(table: Table, unnamed: list[str], output: str | None, unlabelled: bool) -> Guess:
    """`output` is the column that the spec names as that."""
    incidental = set(map(fold, table.info.incidental))
    free = [name for name in unnamed if fold(name) not in incidental]
    # promptfoo keeps its settings for a test in columns such as `__description`.
    suggested = table.info.suggested_roles
    free = [name for name in free if name[:2] != "__" or name in suggested] or free
    has_layout = table.info.chat or "output" in suggested.values()
    metadata = tuple(name for name in free if has_layout and suggested.get(name) == "metadata")
    free = [name for name in free if name not in metadata and suggested.get(name) != "skip"]
    if not free or (len(free) == 1 and not (output or table.info.chat)):
        single = Reading(tuple(free), metadata=metadata)
        if not free or unlabelled or table.height < 2:
            return Guess(single)
        readings = [replace(single, unlabelled=True), single]
        reasons = ["no column is left for an answer"]
        return Guess(readings[0], unclear_roles(table, readings, reasons, free))

    every = [candidate_of(table, at, each) for at, each in enumerate(table.columns)]
    named = next((each for each in every if output and fold(each.name) == fold(output)), None)
    columns = in_company([each for each in every if each.name in free], named)
    if named or unlabelled:
        readings, reasons = _with_output(columns, named)
        readings = [replace(each, output=None) for each in readings]
    else:
        # The columns beside a conversation are no inputs, but one of them may be the answer.
        beside = {*unnamed} - {*free, *metadata, table.info.chat} if table.info.chat else set()
        rivals = [each for each in every if each.name in beside and each.kind in ANSWERS]
        readings, reasons = _with_any_output(columns, rivals, table)
        if readings[0].output is None:
            readings += _with_neighbours(readings[0], [e for e in every if e.name in beside])
    readings = [replace(each, metadata=metadata) for each in dict.fromkeys(readings) if each.inputs]
    readings = [_with_forbidden_words(each, output, free) for each in readings]
    return Guess(readings[0], unclear_roles(table, readings, reasons, free))


def _with_forbidden_words(reading: Reading, named_output: str | None, free: list[str]) -> Reading:
    """Beside keywords, the words that a reply must avoid are kept, so that both are graded."""
    if not names_keywords(reading.output or named_output or ""):
        return reading
    kept = [name for name in free if names_forbidden_words(name) and name not in reading.inputs]
    return replace(reading, metadata=(*reading.metadata, *kept))


@doubt("The names and the values of the columns do not make their roles certain.")
def unclear_roles(
    table: Table, readings: list[Reading], reasons: list[str], names: list[str]
) -> Doubt | None:
    if not reasons:
        return None
    has_usual_name = any(kind_of(name) is not Kind.UNKNOWN for name in table.names)
    may_lack_header = table.info.is_header_assumed and not (has_usual_name and len(names) > 2)
    has_outputs = any(each.output or each.unlabelled for each in readings)
    options = [
        each.as_option(
            " of the first row, as a single case"
            * (has_outputs and not (each.output or each.unlabelled)),
        )
        for each in readings[: MOST_OPTIONS - may_lack_header]
    ]
    if may_lack_header:
        reasons = [*reasons, f"the names {quoted(table.names)} may be a case, and no header"]
        options.append(option("read the names as a case", header_row=0))
    message = f"The roles of the columns are not certain: {'; '.join(reasons)}."
    return asking(message, options, first_rows(table, names))


def _with_any_output(
    columns: list[Candidate], rivals: list[Candidate], table: Table
) -> tuple[list[Reading], list[str]]:
    """The readings, likeliest first, and the reasons why the first is not certain."""
    outputs = [*_likeliest_outputs(columns), *rivals]
    readings, reasons = _with_output(columns, outputs[0] if outputs else None)
    if not outputs:
        if table.height < 2 and not reasons:
            return readings, []
        reasons = ["no column is named like an answer, or looks like one"]
    elif len(outputs) > 1:
        reasons = [f"any of {quoted(each.name for each in outputs)} may be the answer"]
    elif not _is_surely_the_output(outputs[0], columns, readings[0]) or (
        table.info.is_header_assumed and _may_be_a_case(columns, outputs[0])
    ):
        reasons = [f"{outputs[0].name!r} may or may not be the answer", *reasons]

    is_named = bool(outputs) and outputs[0].kind in (*ANSWERS, Kind.CRITERION)
    others = [each for each in reversed(columns) if each not in outputs and not each.is_blank]
    may_be_swapped = len(columns) == 2 and (is_named or not outputs)
    others = [each for each in others if may_be_swapped or each.kind is not Kind.QUESTION]
    answerlike = (*ANSWERS, Kind.CRITERION, Kind.MENTION)
    if is_named and len(columns) > 2:
        others = [each for each in others if each.kind in (*answerlike, *UNDECIDED)]
    others = [each for each in others if each.kind not in (Kind.ID, Kind.NUMBER, Kind.SPLIT)]
    others.sort(key=lambda each: each.kind not in answerlike)
    of_rivals, of_others = (
        [_with_output(columns, output)[0] for output in group[:_MOST_OUTPUTS]]
        for group in (outputs[1:], others)
    )
    together = []
    if len(outputs) > 1 and all(each.kind is Kind.EXPECTED for each in outputs):
        parts = tuple(each.name for each in sorted(outputs, key=lambda each: each.position))
        together = [replace(readings[0], output=name_for_combined(table), parts=parts)]
    without = []
    if not is_named:
        bare = _with_output(columns, None)[0][:2]
        without = [*(replace(each, unlabelled=True) for each in bare if table.height > 1), bare[0]]
    # Few are offered, so the likeliest of each sort comes before the second of any.
    with_rivals, with_others = ([own[0] for own in group] for group in (of_rivals, of_others))
    if outputs:
        sorts = [readings[:1], together, readings[1:], with_rivals, with_others, without]
    else:
        sorts = [without[:1], without[1:2], without[2:], with_others]
    in_turn = [reading for turn in zip_longest(*sorts) for reading in turn if reading]
    return [*in_turn, *(reading for own in of_rivals for reading in own[1:2])], reasons


def _may_be_a_case(columns: list[Candidate], output: Candidate) -> bool:
    """Whether the names could be a short first question and its answer, as `Capital?,Paris` are."""
    if any(each.kind is not Kind.UNKNOWN or each.has_no_real_name for each in columns):
        return False
    if any(each.name.endswith(("?", "!", ".")) for each in columns):
        return True
    if output.values.are_labels:
        return _are_cased_like_their_cells(columns)
    return all(map(_is_cased_like_its_cells, columns)) or not columns[0].name.islower()


def _are_cased_like_their_cells(columns: list[Candidate]) -> bool:
    """A header's names share one style, and `Hello,greeting` follows the cells below instead."""
    styles = {column.name[:1].isupper() for column in columns}
    return len(styles) > 1 and all(map(_is_cased_like_its_cells, columns))


def _is_cased_like_its_cells(column: Candidate) -> bool:
    capitals = column.values.filled.str.contains(r"^\p{Lu}")
    return 2 * (capitals == column.name[:1].isupper()).sum() > len(capitals)


def _with_neighbours(reading: Reading, beside: list[Candidate]) -> list[Reading]:
    """For conversations with no reply: readings that use the columns beside them."""
    context = tuple(each.name for each in beside if each.kind is Kind.CONTEXT)
    outputs = [each.name for each in beside if each.kind in (*UNDECIDED, Kind.MENTION)]
    return [
        replace(reading, inputs=(*reading.inputs, *context)),
        *(Reading(reading.inputs, name) for name in outputs[:_MOST_OUTPUTS]),
    ]


def _likeliest_outputs(columns: list[Candidate]) -> list[Candidate]:
    """The columns that have the best claim to be the output."""
    if len(columns) < 2:
        return []
    if named := _named_outputs(columns):
        return named
    columns = [each for each in columns if not each.is_blank]
    found = [each for each in columns if each.kind in (*UNDECIDED, Kind.MENTION)]
    # Where no name says what the input is, the first text is taken for it.
    if not any(each.kind in INPUTS for each in columns):
        texts = [each for each in columns if each.kind in (*UNDECIDED, Kind.COMMENT)]
        text = next((each for each in texts if each.values.are_prose), next(iter(texts), None))
        found = [each for each in found if each is not text]
    grades = (Kind.GRADE, Kind.STATUS)
    found = found or [each for each in columns if each.kind in grades and each.values.are_labels]
    labels = [each for each in found if each.values.are_labels]
    found.sort(key=lambda e: (e not in labels, e.kind in _NAMELESS, -e.position))
    found.sort(key=lambda each: ("keywords" not in words_of(each.name), each.is_setting))
    # A list of questions for an assistant often has no answers, but is sorted by subject.
    return [each for each in found if not _sorts_questions(each, columns)]


def _sorts_questions(column: Candidate, columns: list[Candidate]) -> bool:
    words = words_of(column.name)
    questions = [each for each in columns if is_among(each.name, usual.ASKED)]
    if not questions or "keywords" in words:
        return False
    is_subject = any(is_among(word, usual.SUBJECT) for word in words[-1:])
    is_before = column.position < questions[0].position
    return column.kind in (Kind.DETAIL, Kind.GRADE) or (is_subject and is_before)


def _named_outputs(columns: list[Candidate]) -> list[Candidate]:
    """Those with the surest name. A whole answer comes before a part, and that before criteria."""
    by_kind = {kind: [each for each in columns if each.kind is kind] for kind in Kind}
    expected = by_kind[Kind.EXPECTED]
    criteria = _best_criteria([each for each in by_kind[Kind.CRITERION] if not each.is_blank])
    filled = [each for each in expected if not each.is_blank] or expected
    if whole := [each for each in reversed(filled) if names_whole_answer(each.name)]:
        return whole
    answers = next(filter(None, (by_kind[kind][::-1] for kind in ANSWERS[1:])), [])
    if filled:
        parts = sorted(
            filled, key=lambda each: (-len(each.values.filled), len(words_of(each.name)))
        )
        # A part that few cases have, such as `expect_refusal`, is not what most are judged by.
        if criteria and 2 * len(parts[0].values.filled) < len(criteria[0].values.filled):
            parts = [*criteria, *parts]
        is_judged = any(map(is_verdict, parts))
        written = [e for e in answers if e.kind is Kind.ANSWER and e.values.are_prose]
        return parts if is_judged else [*written, *parts]
    # A reply beside criteria may be what a model once said.
    if answers and answers[0].kind is Kind.REPLY and "reference" not in fold(answers[0].name):
        return [*(e for e in answers if not (e.is_blank and criteria)), *criteria]
    return answers or criteria


def _best_criteria(criteria: list[Candidate]) -> list[Candidate]:
    """What a reply must say comes before what it must cite, and that before what it must avoid."""

    def rank(column: Candidate) -> tuple[bool, bool]:
        words = words_of(column.name)
        is_denial = any(is_among(word, usual.DENIAL) for word in words)
        return is_denial, any(is_among(word, usual.CITATIONS) for word in words)

    best = min(map(rank, criteria), default=None)
    found = [each for each in criteria if rank(each) == best]
    return sorted(found, key=lambda each: -len(each.values.filled))


def _is_surely_the_output(output: Candidate, columns: list[Candidate], reading: Reading) -> bool:
    inputs = [each for each in columns if each.name in reading.inputs]
    values = output.values
    if output.kind is Kind.MENTION and not values.are_labels:
        # `model_answer` and `answer_text` are answers, but `answer_size` is not.
        return kind_of(words_of(output.name)[-1]) in (*ANSWERS, Kind.QUESTION)
    if output.kind is Kind.CRITERION:
        rivals = (each for each in columns if each.kind in (*UNDECIDED, Kind.MENTION))
        is_alone = all(_sorts_questions(each, columns) for each in rivals)
        return is_alone or fold(output.name).startswith(("expect", "assert"))
    if output.kind in ANSWERS:
        # Labels under `question` and texts under `answer` may have been swapped.
        return not (values.are_prose and all(each.values.are_labels for each in inputs))
    has_text = any(each.kind in INPUTS or not each.values.are_short for each in inputs)
    if values.are_labels and has_text:
        return True
    if any(each.position > output.position for each in inputs):
        return False
    if output.has_no_real_name and all(each.has_no_real_name for each in inputs):
        return values.are_short
    return has_text and (output.kind is Kind.OUTCOME or (values.are_short and not values.are_codes))


def _with_output(
    columns: list[Candidate], output: Candidate | None
) -> tuple[list[Reading], list[str]]:
    """The readings that have this output, and the reasons why the first is not certain."""
    others = [each for each in columns if each is not output]
    uses = {each.name: use_of(each, others, output) for each in others}
    likely = {name for name, use in uses.items() if use in ("input", "input?")}
    open_ = [name for name, use in uses.items() if use in ("input?", "skip?")]
    if not likely:
        open_ = open_ or [each.name for each in others if each.kind not in EXPECTATIONS] or [*uses]
        likely = set(open_[:1])
    choices = [likely, likely - {*open_}, likely | {*open_}]
    choices += [likely ^ {name} for name in open_[:_MOST_OPEN]]
    inputs = dict.fromkeys(tuple(name for name in uses if name in each) for each in choices if each)
    readings = [Reading(each, output.name if output else None) for each in inputs]
    reason = f"{quoted(open_)} may or may not be meant for the model to see"
    return readings, [reason] * bool(open_)
