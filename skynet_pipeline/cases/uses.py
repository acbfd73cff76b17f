"""Whether the model is meant to see a column, once the output has been chosen."""

from typing import Literal

from skynet_pipeline.cases.candidates import INPUTS, UNDECIDED, Candidate
from skynet_pipeline.table import usual_names as usual
from skynet_pipeline.table.column_names import ANSWERS, EXPECTATIONS, Kind, is_among, words_of

#: The last two are open: the column is likelier to be that, but may be the other.
Use = Literal["input", "skip", "input?", "skip?"]


def use_of(column: Candidate, others: list[Candidate], output: Candidate | None) -> Use:
    """`others` are all but the output."""
    kind, values = column.kind, column.values
    is_before = output is None or column.position < output.position
    has_input = any(each.kind in INPUTS for each in others)
    follows_input = any(each.kind in INPUTS and each.position < column.position for each in others)
    if (
        kind is Kind.CONTEXT
        and _names_a_source(column, is_before)
        and _has_plain_question(others, output)
    ):
        return "skip" if words_of(column.name)[0] == "source" else "skip?"
    if kind in INPUTS:
        # A passage may quote the answer. A second question after it may be the whole case again.
        is_extra = kind is Kind.QUESTION and follows_input and not is_before
        leaks = values.give_away if is_extra else values.equal
        return "skip?" if output and leaks(output.values) else "input"
    if kind in EXPECTATIONS or (column.is_blank and len(others) > 1):
        return "skip"
    if kind is Kind.REMARK and values.are_prose and is_before:
        # A note before the question, or one such as `patient_note`, may be what it asks about.
        return "skip" if follows_input and len(words_of(column.name)) == 1 else "skip?"
    if kind in (*ANSWERS, Kind.MENTION):
        return _use_of_other_answer(column, output)
    if kind not in (*UNDECIDED, Kind.COMMENT):
        return "skip"

    plain = [each for each in others if each.kind in UNDECIDED]
    if kind is Kind.COMMENT:
        if not has_input and not plain:
            is_alone = sum(each.kind is Kind.COMMENT for each in others) == 1
            return "input" if is_alone else "input?" if values.are_prose else "skip?"
        if any(each.kind is Kind.QUESTION for each in others):
            return "skip?" if values.are_prose and is_before else "skip"
        return "input?" if values.are_prose else "skip"
    if not has_input and len(plain) == 1:
        return "input?" if output and values.equal(output.values) else "input"
    if (kind is Kind.OUTCOME and values.are_constant) or _only_describes(column, others, output):
        return "skip"
    if output and values.give_away(output.values):
        return "skip?"
    if has_input or not is_before:
        return "input?" if values.are_prose and is_before else "skip?"
    if values.are_codes:
        return "skip?"
    # Columns of one sort before the answer, such as two texts or four measurements, go together.
    are_alike = len({each.values.are_prose for each in plain}) == 1
    return "input" if are_alike and kind is not Kind.OUTCOME else "input?"


def _use_of_other_answer(column: Candidate, output: Candidate | None) -> Use:
    kind = column.kind
    if output is None:
        return "skip?" if kind in (Kind.REPLY, Kind.MENTION) else "skip"
    # A label may be a verdict on the answer beside it, which a judge must then be shown.
    may_be_judged = kind is not Kind.SOLUTION and not column.values.are_labels
    if may_be_judged and is_verdict(output) and (column.values.are_prose or kind is Kind.REPLY):
        return "input?"
    is_answer = output.kind is Kind.EXPECTED and not output.values.are_labels
    is_judged = may_be_judged and output.values.are_short and not is_answer
    is_outranked = output.kind in ANSWERS and kind is not Kind.MENTION
    return "skip" if is_outranked and not is_judged else "skip?"


def is_verdict(column: Candidate) -> bool:
    if not column.values.are_labels:
        return False
    if words_of(column.name)[-1:] in (["verdict"], ["judgment"], ["judgement"], ["rating"]):
        return True
    return all(is_among(each, usual.VERDICTS) for each in column.values.filled.unique())


def _only_describes(column: Candidate, others: list[Candidate], output: Candidate | None) -> bool:
    """Whether it is a short note on a case whose question and answer are both plain."""
    if output is None or not _has_plain_question(others, output):
        return False
    words = words_of(column.name)
    if not words or column.is_setting:
        return False
    if column.values.are_prose or column.values.are_passages:
        return False
    is_title = words == ["name"] and column.position == 0
    if column.kind is Kind.UNKNOWN and column.position < output.position and not is_title:
        return False
    # Beside a column of classes, other classes may be a second answer, or bear on it.
    is_asked = any(is_among(each.name, usual.ASKED) for each in others)
    is_subject = is_among(words[-1], usual.SUBJECT) or column.kind is Kind.DETAIL
    return not output.values.are_labels or output.kind in EXPECTATIONS or (is_asked and is_subject)


def _has_plain_question(others: list[Candidate], output: Candidate | None) -> bool:
    """Where a question comes again, or is a few words, something else may decide its answer."""
    if output is None or output.kind not in (*ANSWERS, Kind.CRITERION):
        return False
    questions = (each.values for each in others if each.kind is Kind.QUESTION)
    return any(values.are_prose and values.decide(output.values) for values in questions)


def _names_a_source(column: Candidate, is_before: bool) -> bool:
    """Whether it holds only the names of documents, and not their texts."""
    words = words_of(column.name)
    is_document = words[-1:] in (["document"], ["documents"])
    is_named = "source" in words or (is_document and (not is_before or "relevant" in words))
    return is_named and not (
        column.values.are_prose or column.values.are_passages or column.is_blank
    )
