"""Which cases give each other away because their inputs are nearly the same.

Likeness alone would join all the cases of one template. So the wording of a template is left out
before its texts are compared, and two texts with different answers count only if they differ in
nothing but spelling, or if one looks like a mislabelled copy of the other.
"""

import math
import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import chain, takewhile
from typing import Self
from zlib import crc32

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Flags, Ints
from skynet_pipeline.cases.classes import are_labels
from skynet_pipeline.leakage.inputs import Inputs
from skynet_pipeline.leakage.question import numbered
from skynet_pipeline.table.column import Column
from skynet_pipeline.text.components import first_equal
from skynet_pipeline.text.grams import padded
from skynet_pipeline.text.normalising import PUNCTUATION
from skynet_pipeline.text.search import Clusters, PairFilter, search

#: A word, a number, a sign, or one character of a script that is written without spaces.
_WORD = re.compile(
    r"[^\W\u0e00-\u0fff\u3040-\u30ff\u3400-\u9fff]+(?:[.,:]\d+)*"
    rf"|[^\s\U0010ffff{PUNCTUATION}]"
)
_UNKNOWN = -1
#: Fewer texts than the first number may share their words because they are copies of one case.
_FEWEST_IN_TEMPLATE, _SAMPLE = 10, 200
#: A word is part of a template when more than this share of its texts have it.
_MOST = 0.6
#: From this likeness on, two words are taken for spellings of one.
_RESPELLING = 0.8
#: A copy with a wrong label may differ by so many words.
_MOST_CHANGED_WORDS = 2


@dataclass(frozen=True)
class NearDuplicates:
    #: Its texts are without their templates.
    inputs: Inputs
    counts: PairFilter
    #: For each case, the first case that a chain of near-duplicates leads to.
    clusters: Ints
    #: The cases that resemble too many others to be compared with them all.
    is_unsure: Flags

    @classmethod
    def of(cls, inputs: Inputs, output: Column | None) -> Self:
        answers = _answers_of_texts(inputs, output)
        # A family holds the texts that may be alike. At first, that is all of them.
        families = np.zeros(len(inputs.texts), np.int64)
        is_cut_short = np.zeros(len(families), np.bool_)

        def divide(members: Ints, counts: PairFilter) -> None:
            goal = Clusters(len(members))
            cut_short = search(
                texts[members], inputs.threshold, goal, lambda a, b: counts(members[a], members[b])
            )
            is_cut_short[members] = np.isin(members, members[cut_short])
            families[members] = members[goal.roots]

        def are_kin(left: Ints, right: Ints) -> Flags:
            return np.asarray(families[left] == families[right])

        def gives_away(left: Ints, right: Ints) -> Flags:
            found = are_kin(left, right)
            one, other = answers[left], answers[right]
            disputed = found & (one != other) & (one != _UNKNOWN) & (other != _UNKNOWN)
            both = zip(inputs.texts[left[disputed]], inputs.texts[right[disputed]], strict=True)
            spare = np.where(has_one_dissenter[left[disputed]], _MOST_CHANGED_WORDS, 0)
            found[disputed] = [
                _words_changed(*pair) <= most for pair, most in zip(both, spare, strict=True)
            ]
            return found

        texts, _ = _without_templates(inputs.texts, families, answers)
        changed = np.arange(len(texts))
        while len(changed):
            divide(changed, are_kin)
            texts, changed = _without_templates(texts, families, answers)
        # The numbers that fill a template matter, so cases that differ in them agree by chance.
        if len(filled := np.flatnonzero((texts != inputs.texts).to_numpy())):
            numbers = texts[filled].str.extract_all(r"\d+").list.join(" ")
            with_numbers = pl.DataFrame({"answer": answers[filled], "numbers": numbers})
            answers[filled] = inputs.count + first_equal(with_numbers.to_struct())
        has_one_dissenter = np.zeros(len(families), np.bool_)
        if output is not None and are_labels(output.text):
            has_one_dissenter = _has_one_dissenter(families, answers)
            has_one_dissenter[filled] = False
        has_two_answers = np.isin(families, families[answers != answers[families]])
        divide(np.flatnonzero(has_two_answers), gives_away)

        cases, items = inputs.items["case"].to_numpy(), inputs.items["item"].to_numpy()
        is_unsure = np.zeros(inputs.count, np.bool_)
        is_unsure[cases[np.isin(items, np.flatnonzero(is_cut_short))]] = True
        return cls(replace(inputs, texts=texts), gives_away, inputs.clusters(families), is_unsure)

    def pairs(self, seekers: Flags, sought: Flags, most: int) -> pl.DataFrame:
        """`seeker`, `sought` and `similarity` of up to `most` near-duplicates of each seeker."""
        is_divided = np.isin(self.clusters, self.clusters[seekers])
        is_divided &= np.isin(self.clusters, self.clusters[sought])
        found = self.inputs.matches(seekers & is_divided, sought & is_divided, most, self.counts)
        return found.pairs


def _answers_of_texts(inputs: Inputs, output: Column | None) -> Ints:
    """A number for each text's answer. One that is blank, in dispute or everyone's is unknown."""
    answers = np.full(len(inputs.texts), _UNKNOWN)
    if output is None:
        return answers
    of_cases = numbered(output.text.str.strip_chars(PUNCTUATION))
    known = (
        inputs.items.with_columns(answer=of_cases[inputs.items["case"].to_numpy()])
        .filter(~output.blank[inputs.items["case"]], pl.col("item") < len(answers))
        .unique(["item", "answer"])
        .filter(pl.col("item").is_unique())
    )
    if known["answer"].n_unique() > 1:
        answers[known["item"].to_numpy()] = known["answer"].to_numpy()
    return answers


def _has_one_dissenter(families: Ints, answers: Ints) -> Flags:
    """Whether all the texts of each text's family but one have the same answer."""
    texts = pl.DataFrame({"family": families, "answer": answers})
    agreeing = texts.with_columns(agreeing=pl.len().over("family", "answer"))
    dissenters = pl.len().over("family") - pl.col("agreeing").max().over("family")
    return agreeing.select(dissenters == 1).to_series().to_numpy().copy()


def _without_templates(texts: pl.Series, families: Ints, answers: Ints) -> tuple[pl.Series, Ints]:
    """The texts, less the wording of each family that is a template, and who is in those."""
    is_large = np.bincount(families, minlength=1)[families] >= _FEWEST_IN_TEMPLATE
    if not is_large.any():
        return texts, np.empty(0, np.int64)
    large = pl.DataFrame({"family": families}).with_row_index("at").filter(is_large)
    changed, own = list[int](), list[str]()
    for members in large.group_by("family").agg("at")["at"]:
        whole = texts[members]
        if not (shared := _shared_words(whole)):
            continue
        left = [_own_words(text, shared) for text in whole]
        has_it = np.array([each is not None for each in left])
        if _is_template(answers[members.to_numpy()[has_it]], len(texts)):
            changed += members.to_list()
            own += [text if each is None else each for text, each in zip(whole, left, strict=True)]
    order = np.argsort(changed)
    positions = np.array(changed, np.int64)[order]
    if changed:
        texts = texts.clone().scatter(positions, padded(pl.Series(own, dtype=pl.String)[order]))
    return texts, positions


def _words(text: str) -> list[str]:
    return list(chain.from_iterable(map(_words_of_piece, text.split())))


@lru_cache(2**14)
def _words_of_piece(piece: str) -> list[str]:
    """The pattern is slow, and the texts that are compared repeat most of their words."""
    return list(map(sys.intern, _WORD.findall(piece)))


def _shared_words(texts: pl.Series) -> Counter[str]:
    """The words that most of the texts have, unless those are the lesser part of a usual text."""
    # The sample goes by the texts themselves, so that sorting the rows does not change it.
    sums = np.fromiter(map(crc32, texts.cast(pl.Binary)), np.uint32, len(texts))
    bags = [Counter(_words(text)) for text in texts[np.argsort(sums, kind="stable")[:_SAMPLE]]]
    counts = defaultdict[str, list[int]](list)
    for bag in bags:
        for word, count in bag.items():
            counts[word].append(count)
    # A word is shared as many times as the poorest of a majority of the texts has it.
    most = int(_MOST * len(bags)) + 1
    shared = Counter({word: sorted(e)[-most] for word, e in counts.items() if len(e) >= most})

    def size(bag: Counter[str]) -> int:
        return sum(len(word) * count for word, count in bag.items())

    return shared if 2 * size(shared) >= np.median(list(map(size, bags))) else Counter()


def _own_words(text: str, shared: Counter[str]) -> str | None:
    """None for a text that lacks most of the shared words."""
    words, left, own = _words(text), dict(shared), []
    for word in words:
        if left.get(word):
            left[word] -= 1
        else:
            own.append(word)
    return " ".join(own) if 2 * (len(words) - len(own)) > shared.total() else None


def _is_template(answers: Ints, all_texts: int) -> bool:
    """Texts that share wording and one answer are copies of a case. A template's answers vary.

    Without answers, they are a template if they are too many to be kept together.
    """
    if len(answers) < _FEWEST_IN_TEMPLATE:
        return False
    if not len(known := answers[answers != _UNKNOWN]):
        return 20 * len(answers) >= all_texts
    mislabelled = min(3, len(known) // 10)
    return bool(len(known) - np.unique(known, return_counts=True)[1].max() > mislabelled)


def _words_changed(one: str, other: str) -> float:
    """Not counting those that are only spelt otherwise. Another number changes everything."""
    left, right = _words(one), _words(other)
    # Long texts often differ in one place, and difflib is slow on their equal ends.
    for _ in range(2):
        same = sum(takewhile(bool, map(str.__eq__, left, right)))
        left, right = left[same:][::-1], right[same:][::-1]
    changed = 0
    for kind, *ends in SequenceMatcher(None, left, right).get_opcodes():
        if kind == "equal":
            continue
        old, new = left[ends[0] : ends[1]], right[ends[2] : ends[3]]
        if re.search(r"\d", "".join(old + new)):
            return math.inf
        if SequenceMatcher(None, "".join(old), "".join(new)).ratio() < _RESPELLING:
            changed += max(len(old), len(new))
    return changed
