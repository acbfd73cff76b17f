"""The search for near-duplicates, against a comparison of every pair."""

import csv
import io
import random
import unicodedata
from collections import defaultdict

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skynet_pipeline.leakage.inputs import Inputs
from skynet_pipeline.leakage.near_duplicates import NearDuplicates
from skynet_pipeline.table.column import Column
from skynet_pipeline.text import search
from skynet_pipeline.text.normalising import normalised
from tests.project import check, sentence


def grams(text):
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return {text[at : at + 5] for at in range(max(1, len(text) - 4))} - {""}


def every_pair(left, right, threshold=0.8):
    """The exact similarity of each pair at or above the threshold, by counting shared grams."""
    sets, holders = [grams(text) for text in right], defaultdict(list)
    for at, each in enumerate(sets):
        for gram in each:
            holders[gram].append(at)
    holders = {gram: np.array(each) for gram, each in holders.items()}
    sizes, found = np.array([len(each) for each in sets]), {}
    for at, own in enumerate(map(grams, left)):
        holding = [np.empty(0, int), *(holders[gram] for gram in own & holders.keys())]
        shared = np.bincount(np.concatenate(holding), minlength=len(right))
        similarity = shared / np.maximum(1, sizes + len(own) - shared)
        found |= {(at, int(n)): similarity[n] for n in np.flatnonzero(similarity >= threshold)}
    return found


def matches(left, right, threshold=0.8, most=10):
    seekers = np.arange(len(left) + len(right)) < len(left)
    result = Inputs.of([Column.of("t", left + right)], [], threshold).matches(
        seekers, ~seekers, most
    )
    return {(a, b - len(left)): value for a, b, value in result.pairs.rows()}, result.unsure


def from_template(count, seed):
    """Texts that all are about 0.7 alike, and among them some that are barely near-duplicates."""
    dice, frame = random.Random(seed), " ".join(map(sentence, range(4)))
    slots = [sentence(dice.random())[:30] for _ in range(count)]
    for at in range(0, count, 10):
        slots[at] = dice.choice(slots)[: dice.randint(8, 20)] + slots[at][:14]
    return [f"{frame} {slot}" for slot in slots]


texts = st.lists(st.text("abß ﬁAS\n", max_size=14), min_size=1, max_size=8)


@given(texts, texts, st.sampled_from([0.3, 0.5, 0.8, 1]))
def test_short_texts_match_by_the_definition(left, right, threshold):
    assert matches(left, right, threshold) == (every_pair(left, right, threshold), 0)


def test_every_ascii_character_is_normalised_by_the_definition():
    every = [f"{c}A{c}{c}b {c} {c}" for c in map(chr, [*range(128), 0x85, 0xA0, 0x3A3, 0x1E9E])]
    expected = [" ".join(unicodedata.normalize("NFKC", each).casefold().split()) for each in every]
    assert normalised([pl.Series(every)]).to_list() == expected


def test_a_crowd_from_one_template_is_searched_exactly():
    every = from_template(6000, seed=1)
    expected = every_pair(every[:2000], every[2000:])
    assert len(expected) > 20
    assert matches(every[:2000], every[2000:]) == (expected, 0)


def test_clusters_are_the_components_of_every_pair():
    every = from_template(3000, seed=2) + [
        f"{sentence(7) * 2} {sentence(8)} {n}" for n in range(900)
    ]
    goal = search.Clusters(len(every))
    search.search(normalised([pl.Series(every)]), 0.8, goal, None)
    expected = list(range(len(every)))
    links = list(every_pair(every, every))
    while changed := [(a, b) for a, b in links if expected[a] < expected[b]]:
        for a, b in changed:
            expected[b] = min(expected[a], expected[b])
    assert goal.roots.tolist() == expected


def test_the_pairs_of_a_case_are_capped_but_no_case_is_missed():
    every = [f"{sentence(1)} {sentence(2)} {n}" for n in range(3000)]
    found, _ = matches(every[:500], every[500:], most=3)
    assert sorted(a for a, _ in found) == sorted(list(range(500)) * 3)


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(search, "_BASE_EFFORT", -1)
    monkeypatch.setattr(search, "_EFFORT_PER_GRAM", 0)
    every = from_template(6000, seed=1)
    assert matches(every[:2000], every[2000:])[1] > 0


def test_crowded_bands_are_finished_where_an_exact_search_would_be_cut_short(monkeypatch):
    """With the real limits, it takes millions of ordinary texts to get there."""
    monkeypatch.setattr(search, "_BASE_EFFORT", 0)
    monkeypatch.setattr(search, "_EFFORT_PER_GRAM", 6)
    dice, pool = random.Random(3), [sentence(100 + n) for n in range(24)]
    every = [" ".join([sentence(0), sentence(1), *dice.sample(pool, 5)]) for _ in range(8000)]
    expected = every_pair(every[:2000], every[2000:])
    assert len(expected) > 200
    assert matches(every[:2000], every[2000:]) == (expected, 0)


def test_an_identical_image_is_a_duplicate_whatever_the_text():
    fields = [
        Column.of("q", [sentence(n) for n in range(4)]),
        Column.of("photo", ["data:image/png;base64,AA", "data:image/x-png;base64,AA", "", ""]),
    ]
    assert NearDuplicates.of(Inputs.of(fields, ["photo"], 0.8), None).clusters.tolist() == [
        0,
        0,
        2,
        3,
    ]


def test_one_question_about_two_images_is_two_cases():
    fields = [Column.of("q", [sentence(1)] * 2), Column.of("photo", ["data:,AA", "data:,BB"])]
    assert NearDuplicates.of(Inputs.of(fields, ["photo"], 0.8), None).clusters.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("other", "answer", "is_leak"),
    [
        ("{} 12 apples, please", "a", True),
        ("{} 13 apples", "a", True),
        ("{} 12 aples!", "b", True),
        ("{} 12 apples, please", "", True),
        ("{} 13 apples", "b", False),
        ("{} 12 pears", "b", False),
    ],
)
def test_cases_with_different_answers_match_only_if_they_differ_in_spelling(other, answer, is_leak):
    texts = [each.format(sentence(1) + sentence(2)) for each in ("{} 12 apples", other)]
    inputs = Inputs.of([Column.of("q", [*texts, sentence(3)])], [], 0.8)
    found = NearDuplicates.of(inputs, Column.of("a", ["a", answer, "c"]))
    assert (found.clusters[1] == 0) == is_leak


def letters_of(text):
    return "".join(letter for letter in text.lower() if letter not in " \n.,!?;:'’\"-")


def leaks_among(test, seen):
    """The pairs that are alike and have one label, and those that are alike with any label."""
    alike = every_pair([text for text, _ in test], [text for text, _ in seen])
    holders = defaultdict(list)
    for at, (text, _) in enumerate(seen):
        holders[letters_of(text)].append(at)
    alike |= {(a, b): 1.0 for a, (text, _) in enumerate(test) for b in holders[letters_of(text)]}
    return {(a, b): value for (a, b), value in alike.items() if test[a][1] == seen[b][1]}, alike


def test_banking77s_official_test_set_has_the_leaks_that_every_pair_shows(project, shared):
    files = [shared / "real" / f"banking77_{name}.csv" for name in ("train", "test")]
    train, test = (
        list(csv.reader(io.StringIO(path.read_bytes().decode(), newline="")))[1:] for path in files
    )
    report = project.run(files[0], "--name=b", "--test-source", files[1], "--leakage=warn")
    saved = project.lines("library", "show", "b", "--leakage", "--json")
    saved = [pair for pair in saved if pair["kind"] == "near-duplicate"]
    found = {(p["test_row"] - len(train) - 1, p["other_row"] - 1): p["similarity"] for p in saved}
    with_one_label, alike = leaks_among(test, train)
    assert with_one_label.items() <= found.items() <= alike.items()
    assert check(report, "leakage")["count"] == len({at for at, _ in found}) > 90


def test_banking77_is_left_with_no_near_duplicate_of_a_test_case(project, shared):
    report = project.run(shared / "real" / "banking77_train.csv", "--name=b")
    assert report["counts"] == {"train": 7002, "val": 1501, "test": 1500}
    train, val, test = (
        [
            (case["input"]["text"], case["expected"]["category"])
            for case in project.cases("library:b", "--split", name)
        ]
        for name in ("train", "val", "test")
    )
    assert leaks_among(test, train + val)[0] == {}
