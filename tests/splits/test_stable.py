import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skynet_pipeline.splits.counts import target_counts
from tests.project import check, pairs, sentence
from tests.splits.histories import Versions, totals


def test_the_first_version_is_the_plain_split_and_its_seed_is_kept():
    plain, stable = Versions(stable=False), Versions()
    assert stable.add(pairs(40)) == plain.add(pairs(40))
    stable.add(pairs(50))
    assert stable.last.seed == plain.last.seed


def test_a_new_seed_or_new_fractions_move_no_case(project):
    project.run(path := project.write("a.csv", pairs(40)))
    assert project.run(path, "--seed=1", "--fractions=0.5/0/0.5")["status"] == "unchanged"


def test_a_case_that_is_deleted_and_put_back_returns_to_its_split():
    versions = Versions()
    first = versions.add(pairs(40))
    versions.add(pairs(30, start=100))
    versions.add(pairs(30, start=200))
    assert versions.add(pairs(40)) == first


@pytest.mark.parametrize("leakage", ["warn", "off"])
def test_a_small_edit_is_recognised(leakage):
    edited = [row | {"text": row["text"] + "!"} for row in pairs(60)][::-1]
    versions = Versions(leakage=leakage)
    assert versions.add(pairs(60)) == versions.add(edited)[::-1]


def test_a_given_id_outlasts_any_edit():
    versions = Versions(id_column="n")
    first = versions.add([row | {"n": n} for n, row in enumerate(pairs(40))])
    rewritten = [row | {"n": n} for n, row in enumerate(pairs(40, start=100))]
    assert versions.add(rewritten[::-1])[::-1] == first


@pytest.mark.parametrize("prefix", ["", "Customer message: "])
def test_cases_that_were_renumbered_keep_their_splits(prefix):
    versions = Versions(id_column="n")
    first = versions.add([row | {"n": n} for n, row in enumerate(pairs(40, start=1))])
    rows = [row | {"n": n, "text": prefix + row["text"]} for n, row in enumerate(pairs(41))]
    assert versions.add(rows)[1:] == first


def test_a_group_keeps_its_split_when_all_of_its_cases_are_replaced():
    versions = Versions(group_by="g")
    first = versions.add([row | {"g": n // 2} for n, row in enumerate(pairs(40))])
    replaced = [row | {"g": n // 2} for n, row in enumerate(pairs(40, start=100))]
    assert versions.add(replaced[::-1]) == first[::-1]


def test_equal_inputs_in_different_splits_do_not_trade_places():
    rows = [{"text": "the same question", "label": f"answer {n}"} for n in range(20)]
    versions = Versions(leakage="warn")
    first = versions.add(rows)
    assert versions.add(rows[::-1]) == first[::-1]
    assert versions.add(rows[7:]) == first[7:]


def test_a_further_copy_of_an_input_follows_it():
    versions = Versions()
    first = versions.add(pairs(40))
    assert versions.add(pairs(40) * 2) == first * 2


def test_a_split_that_gains_nothing_keeps_its_order():
    versions = Versions()
    first = versions.add(pairs(100))
    before = versions.last.splits["test"].frame["id"]
    versions.add([row for at, row in enumerate(pairs(100)) if at != first.index("train")][::-1])
    assert versions.last.splits["test"].frame["id"].equals(before)


def test_history_carries_over_by_the_columns_that_are_shared():
    rows = [row | {"topic": "abc"[n % 2], "note": sentence(-n)} for n, row in enumerate(pairs(40))]
    versions = Versions()
    first = versions.add(rows)
    for inputs in (("text", "topic"), ("text", "note"), ("note",)):
        rows, first = rows[::-1], first[::-1]
        assert (
            versions.add(rows, columns=dict.fromkeys(inputs, "input") | {"label": "output"})
            == first
        )
    assert (
        versions.add(
            [r | {"n": n} for n, r in enumerate(rows)],
            id_column="n",
            columns={"note": "input", "label": "output"},
        )
        == first
    )


@pytest.mark.parametrize("inputs", [("note",), ("note", "topic")])
def test_a_history_that_cannot_carry_over_blocks(project, inputs):
    rows = [row | {"topic": "same", "note": sentence(n + 99)} for n, row in enumerate(pairs(40))]
    common = (project.write("a.csv", rows), "--output=label")
    project.run(*common, "--input=text", "--input=topic")
    other = (*common, *(f"--input={name}" for name in inputs))
    result = check(project.run(*other, code=1), "test_history")
    assert (result["blocking"], "--resplit" in result["message"]) == (True, True)
    project.run(*other, "--resplit", "--accept")


def test_without_stable_test_history_counts_what_crossed(project):
    def members(split):
        return {case["id"] for case in project.cases("library:a", "--split", split)}

    project.run(project.write("a.csv", pairs(100)), "--no-stable")
    before = members("test")
    result = check(project.run(project.write("a.csv", pairs(101)), "--no-stable"), "test_history")
    new = {project.cases("a.csv")[-1]["id"]}
    assert result["count"] == len((members("test") ^ before) - new) > 0
    assert (result["passed"], result["blocking"]) == (False, False)
    assert "stable" in result["message"]


def test_resplit_starts_over_and_says_what_it_exposes(project):
    project.run(project.write("a.csv", pairs(100)))
    grown = project.run(path := project.write("a.csv", pairs(120)))
    assert check(grown, "test_history")["passed"]
    assert project.cases(path, "--split=test") == project.cases("library:a", "--split=test")

    result = project.cli("run", path, "--resplit")
    assert "A resplit exposes" in result.stderr
    assert "a new history begins" in result.stdout
    assert project.cases(path, "--split=test") == project.cases("library:a", "--split=test")
    assert project.run(path)["status"] == "unchanged"


@settings(max_examples=30)
@given(st.lists(st.integers(1, 25), min_size=2, max_size=5), st.booleans())
def test_appends_fill_the_shortfall(steps, stratified):
    versions, size, before = (
        Versions(stratify_by="label" if stratified else None),
        1,
        [],
    )
    for step in steps:
        size += step
        now = versions.add(pairs(size))
        assert now[: len(before)] == before
        wanted = target_counts(size, None)
        if all(have <= want for have, want in zip(totals(before), wanted, strict=True)):
            assert totals(now) == wanted
        before = now


def play(seed, keys, with_test_source):
    """Random edits. A case's `n` is its true identity, which only `id_column` is told."""
    dice, versions, seen, trace = random.Random(seed), Versions(**keys), {}, []
    rows, deleted, made = [], [], 0

    def new_row():
        nonlocal made
        made += 1
        # Every four share a stem, which makes them near-duplicates when they are in one group.
        is_relative = keys.get("leakage") == "prevent" and made % 8 < 4
        family = made // 4 if is_relative else -made
        text = " ".join(sentence(family * 9 + 10**6 + k) for k in range(3)) + f" {made}"
        return {
            "n": made,
            "text": text,
            "label": "abc"[family % 3],
            "group": f"g{made // 2}",
            "pin": "",
            "family": family,
        }

    official = [new_row() | {"group": "", "text": sentence(n), "family": None} for n in range(4)]
    official = official if with_test_source else []
    for _ in range(5):
        rows += [new_row() for _ in range(dice.randint(2, 14))]
        if "split_column" in keys and not with_test_source:
            rows.append(
                new_row()
                | {
                    "pin": dice.choice(["train", "val", "test"]),
                    "group": "",
                    "text": sentence(made),
                    "family": None,
                }
            )
        if deleted and not keys.keys() & {"group_by", "leakage"}:
            rows.append(deleted.pop())
        if seen:
            deleted.append(rows.pop(0))
            rows[0] = rows[0] | {"label": "corrected", "family": None}
            if rows[1]["n"] in seen and keys.get("leakage") != "prevent":
                rows[1] = rows[1] | {"text": rows[1]["text"] + "?"}
        dice.shuffle(rows)
        trace.append(splits := versions.add(rows, official))
        placed = [(row, split) for row, split in zip(rows + official, splits, strict=True) if split]
        for row, split in placed:
            assert seen.setdefault(row["n"], split) == split
        assert all(split or row["n"] not in seen for row, split in zip(rows, splits, strict=False))
        assert all(row["pin"] in ("", split) for row, split in placed)
        assert not official or totals(splits)[2] == len(official) == splits[-4:].count("test")
        for column, setting in (("group", "group_by"), ("family", "leakage")):
            homes = {}
            for row, split in placed if setting in keys else ():
                home = split if column == "group" else split == "test"
                assert not row[column] or homes.setdefault(row[column], home) == home
    return trace


@settings(max_examples=40)
@given(
    st.integers(0, 10**6),
    st.fixed_dictionaries(
        {},
        optional={
            "id_column": st.just("n"),
            "stratify_by": st.just("label"),
            "group_by": st.just("group"),
            "split_column": st.just("pin"),
            "leakage": st.just("prevent"),
        },
    ),
    st.booleans(),
)
def test_no_case_ever_changes_split_and_nothing_is_divided(seed, keys, with_test_source):
    assert play(seed, keys, with_test_source) == play(seed, keys, with_test_source)
