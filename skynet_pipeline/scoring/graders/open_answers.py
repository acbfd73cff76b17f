"""Marks a reply that says more, or less, than the expected text."""

import re
from collections.abc import Callable

from skynet_pipeline.scoring.graders.labels import YES_OR_NO, Labels, settled_label
from skynet_pipeline.scoring.graders.model import REPEATS, Expected, Mark, unanswered, unsure, wrong
from skynet_pipeline.scoring.graders.phrases import (
    Phrase,
    Span,
    folded,
    literal_spans,
    phrase_of,
    spans_of,
    spread_spans,
    stance_at,
    stems_of,
    words_of,
)
from skynet_pipeline.scoring.graders.statements import REFUSAL

OTHER_TEXT = wrong("it does not give the expected answer")
_DENIES = wrong("it denies the expected answer")
_GUESSES = unsure("it offers the expected answer beside another")
_IN_PART = unsure("it has part of the expected answer")
_REWORDED = unsure("it has the expected words only if accents, endings or order are ignored")
#: A label of more words is a sentence, which a reply may put in its own way.
_MOST_LABEL_WORDS = 4


def mark_of_prose(expected: Expected, said: str) -> Mark:
    text = folded(said)
    question = folded(expected.question).strip(" ?.\n")
    if question and question in text:
        before, _, rest = text.partition(question)
        if not words_of(before + rest):
            return REPEATS
        if rest.startswith(("?", ".", "\n")) and len(words_of(before)) < 3:
            text = rest[1:].lstrip()
    mark = _mark_of_label(expected, expected.labels, text) if expected.labels else None
    # The dataset's labels need not have both yes and no.
    if _is_yes_or_no(expected) and (mark is None or mark.score):
        return _mark_of_yes_or_no(expected, text)
    if mark:
        return mark
    phrases = [phrase_of(answer) for answer in expected.answers]
    if mark := _mark_of_mention(expected, text, spans_of):
        return mark
    mark = _mark_of_words(expected, phrases, text)
    if mark is _REWORDED and expected.labels is None:
        return _mark_of_mention(expected, text, spread_spans) or mark
    return mark


def _mark_of_label(expected: Expected, labels: Labels, text: str) -> Mark | None:
    """None if the reply names no label."""
    if not (mentions := labels.mentions_in(text)):
        return None
    wanted = {labels.spelling_of(answer) for answer in expected.answers}
    stances = {mention.stance for mention in mentions if mention.label in wanted}
    if stances and expected.look_alikes:
        return unsure("it could be either of two labels that are spelt almost alike")
    if (label := settled_label(mentions, text)) is not None:
        if label not in wanted:
            return Mark(0.0, "it settles on another label", found=label)
        if _echoes(expected, phrase_of(label), text):
            return unsure("it has the expected label only as the question does")
        return Mark(1.0, "it settles on the expected label", found=label)
    if stances:
        return _DENIES if stances == {"denied"} else _GUESSES
    return None


def _is_yes_or_no(expected: Expected) -> bool:
    return YES_OR_NO.spelling_of(expected.answers[0]) is not None


def _mark_of_yes_or_no(expected: Expected, text: str) -> Mark:
    if mark := _mark_of_label(expected, YES_OR_NO, text):
        return mark._replace(found=expected.answers[0]) if mark.score else mark
    if mark := _mark_of_mention(expected, text, spans_of):
        return mark
    if REFUSAL.search(text):
        return unanswered("it says neither yes nor no")
    return unsure("it may mean yes or no, but says neither") if " " in text else OTHER_TEXT


def _mark_of_mention(
    expected: Expected, text: str, find: Callable[[Phrase, str], list[Span]]
) -> Mark | None:
    """None if the reply has no answer whole."""
    doubt = None
    for answer in expected.answers:
        phrase = phrase_of(answer)
        stances = [stance_at(text, span) for span in find(phrase, text)]
        if not stances:
            continue
        if "asserted" not in stances:
            doubt = _GUESSES if "guessed" in stances else doubt or _DENIES
        elif stances[0] == "denied":
            doubt = unsure("it both denies and states the expected answer")
        elif _echoes(expected, phrase, text):
            doubt = unsure("it has the expected answer only as the question does")
        else:
            return Mark(1.0, "it states the expected answer", found=answer)
    return doubt


def _echoes(expected: Expected, phrase: Phrase, text: str) -> bool:
    """Whether the question has the answer, and the reply does not single it out."""
    question = folded(expected.question)
    if not (spans := literal_spans(phrase, question)):
        return False
    said, (start, end) = set(words_of(text)), spans[0]
    before = re.search(r"(\w+),? or (?:the |an? )?$", question[:start])
    after = re.match(r",? or (?:the |an? )?(\w+)", question[end:])
    if rival := before or after:
        return rival[1] in said
    asked = set(words_of(question))
    return len(asked & said) >= 0.8 * len(asked) and len(stems_of(list(said - asked))) < 3


def _mark_of_words(expected: Expected, phrases: list[Phrase], text: str) -> Mark:
    said = stems_of(words_of(text))
    mark = OTHER_TEXT
    for phrase in phrases:
        wanted = stems_of(phrase.words)
        if not (shared := wanted & said):
            continue
        if shared == wanted:
            return _REWORDED
        is_open = expected.labels is None or len(phrase.words) > _MOST_LABEL_WORDS
        # A reply that restates the question has its words whatever it answers.
        if is_open and (shared == said or shared - stems_of(words_of(folded(expected.question)))):
            mark = _IN_PART
    return mark
