"""Which of a dataset's labels a reply settles on."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from skynet_pipeline.scoring.graders.phrases import (
    Phrase,
    Span,
    Stance,
    ends_clause,
    phrase_of,
    spans_of,
    stance_at,
    words_of,
)

#: A reply may give either of the two words that are listed together.
_SYNONYMS = (("yes", "true"), ("no", "false"))
_TURN = re.compile(r"\b(?:but|however|overall|actually|although|though)\b")


class Mention(NamedTuple):
    span: Span
    label: str
    stance: Stance


class Labels:
    """The labels as the dataset spells them, indexed by their words."""

    def __init__(self, labels: Iterable[str]) -> None:
        self.spellings = frozenset(labels)
        self._by_text = {phrase_of(label).text: label for label in sorted(self.spellings)}
        if len(self._by_text) <= 3:
            for words in _SYNONYMS:
                for known, other in (words, words[::-1]):
                    if known in self._by_text:
                        self._by_text.setdefault(other, self._by_text[known])
        self._by_word: dict[str, list[tuple[Phrase, str]]] = defaultdict(list)
        for text, label in self._by_text.items():
            if (phrase := phrase_of(text)).words:
                self._by_word[max(phrase.words, key=len)].append((phrase, label))

    def spelling_of(self, text: str) -> str | None:
        """The label that the whole text is."""
        return self._by_text.get(phrase_of(text).text) if len(text) < 200 else None

    def mentions_in(self, text: str) -> list[Mention]:
        """In the order of a folded text. `very good` is not also a mention of `good`."""
        words = set(words_of(text))
        found = [
            (span, label)
            for word in self._by_word.keys() & words
            for phrase, label in self._by_word[word]
            if words.issuperset(phrase.words)
            for span in spans_of(phrase, text)
        ]
        mentions: list[Mention] = []
        for span, label in sorted(found, key=lambda pair: (pair[0][0], -pair[0][1], pair[1])):
            if not mentions or span[1] > mentions[-1].span[1]:
                mentions.append(Mention(span, label, stance_at(text, span)))
        return mentions


def settled_label(mentions: list[Mention], text: str) -> str | None:
    """The only label that the text asserts, or the one that it opens with and then explains."""
    asserted = [mention for mention in mentions if mention.stance == "asserted"]
    offered = {mention.label for mention in mentions if mention.stance != "denied"}
    if not asserted:
        return None
    if len(offered) == 1:
        return asserted[0].label
    (start, end), label, _ = asserted[0]
    opens = not words_of(text[:start]) and ends_clause(text, end)
    rivals = [other for other in mentions if other.label != label and other.stance != "denied"]
    # A rival that ends a clause may be a second answer, as in `Yes, and no.`
    is_taken_back = any(
        ends_clause(text, rival.span[1])
        and (_TURN.search(text, end, rival.span[0]) or len(words_of(text[end : rival.span[0]])) < 3)
        for rival in rivals
    )
    return label if opens and not is_taken_back else None


YES_OR_NO = Labels(["yes", "no"])
