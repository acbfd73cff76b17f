"""`stratify_by`, `group_by`, `split_column`, `test_source` and `leakage: prevent`."""

import itertools
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skynet_pipeline.cases.splits import SPLITS
from skynet_pipeline.splits.constraints import ContradictionError
from skynet_pipeline.splits.counts import target_counts
from tests.project import check, pairs, sentence
from tests.splits.histories import Versions, totals

seeds = st.integers(0, 2**31)
fractions = (
    st.tuples(st.integers(0, 20), st.integers(0, 20))
    .map(sorted)
    .map(lambda cuts: f"{cuts[0] / 20}/{(cuts[1] - cuts[0]) / 20}/{(20 - cuts[1]) / 20}")
)


def rows_with(column, sizes):
    values = [f"v{at}" for at, size in enumerate(sizes) for _ in range(size)]
    return [row | {column: value} for row, value in zip(pairs(len(values)), values, strict=True)]


@given(st.integers(2, 80), fractions, seeds)
def test_the_splits_partition_the_cases(size, fractions, seed):
    versions = Versions(fractions=fractions, seed=seed)
    splits = versions.add(pairs(size))
    assert None not in splits
    assert [len(each) for each in versions.last.splits.values()] == totals(splits)
    assert totals(splits) == target_counts(size, versions.spec.fractions)


@given(st.lists(st.integers(1, 15), min_size=2, max_size=25), fractions, seeds)
def test_stratifying_keeps_the_totals_and_each_class_within_one_of_its_share(
    sizes, fractions, seed
):
    rows, versions = (
        rows_with("label", sizes),
        Versions(stratify_by="label", fractions=fractions, seed=seed),
    )
    splits = versions.add(rows)
    assert totals(splits) == target_counts(len(rows), versions.spec.fractions)
    found = Counter(zip((row["label"] for row in rows), splits, strict=True))
    for (at, size), name in itertools.product(enumerate(sizes), SPLITS):
        assert abs(found[f"v{at}", name] - size * splits.count(name) / len(rows)) < 1


@given(st.lists(st.integers(2, 20), min_size=3, max_size=7), seeds)
def test_groups_stay_whole_with_totals_as_near_as_they_allow(sizes, seed):
    rows = rows_with("group", sizes)
    splits = Versions(group_by="group", seed=seed).add(rows)
    assert len({(row["group"], split) for row, split in zip(rows, splits, strict=True)}) == len(
        sizes
    )

    def miss(counts):
        gaps = sum(abs(a - b) for a, b in zip(counts, target_counts(len(rows), None), strict=True))
        return counts.count(0), gaps

    assert miss(totals(splits)) == min(
        miss(
            [sum(n for n, home in zip(sizes, homes, strict=True) if home == at) for at in range(3)]
        )
        for homes in itertools.product(range(3), repeat=len(sizes))
    )


def test_many_groups_meet_the_totals_and_the_classes():
    rows = rows_with("group", [2 + n % 7 for n in range(300)])
    rows = [row | {"label": int(row["group"][1:]) % 5} for row in rows]
    splits = Versions(group_by="group", stratify_by="label").add(rows)
    assert totals(splits) == target_counts(len(rows), None)
    in_test = Counter(
        row["label"] for row, split in zip(rows, splits, strict=True) if split == "test"
    )
    assert max(in_test.values()) - min(in_test.values()) <= 2 * 8


def test_the_seed_decides_where_a_group_goes():
    rows = rows_with("group", [3] * 20)
    assert {Versions(group_by="group", seed=seed).add(rows)[0] for seed in range(25)} == set(SPLITS)


def test_a_blank_group_is_no_group():
    assert totals(Versions(group_by="group").add([r | {"group": ""} for r in pairs(20)])) == [
        14,
        3,
        3,
    ]


def test_a_split_column_pins_its_rows_and_the_rest_fill_up():
    pins = ["TEST", " Validation", "dev", "train", *[""] * 16]
    splits = Versions(split_column="s").add(
        [r | {"s": p} for r, p in zip(pairs(20), pins, strict=True)]
    )
    assert (splits[:4], totals(splits)) == (["test", "val", "val", "train"], [14, 3, 3])


def test_a_cell_that_names_no_split_is_pointed_out(project):
    path = project.write("a.csv", [row | {"s": "tset"} for row in pairs(6)])
    assert "'tset'" in project.doubts(path, "--split-column=s")["unknown_splits"]["message"]
    assert len(next(project.readings(path, "--split-column=s"))) == 6


def test_a_test_source_is_the_whole_test_split():
    splits = Versions(stratify_by="label").add(pairs(85), pairs(40, start=100))
    assert (totals(splits[:85]), splits[85:]) == ([70, 15, 0], ["test"] * 40)


def test_a_glob_leaves_out_the_test_source(project):
    project.write("in/a.csv", pairs(17))
    project.write("in/test.csv", pairs(4, start=50))
    report = project.preview("in/*.csv", "--name=a", "--test-source=in/test.csv")
    assert report["counts"] == {"train": 14, "val": 3, "test": 4}


def test_pins_that_divide_a_group_block_the_run_and_name_the_cases(project):
    rows = [
        row | {"g": n // 2, "s": ["", "", "train", "test"][min(n, 3) * (n < 4)]}
        for n, row in enumerate(pairs(9))
    ]
    report = project.run(project.write("a.csv", rows), "--group-by=g", "--split-column=s", code=1)
    message = check(report, "test_isolation")["message"]
    assert "row 4 must go to train, but row 5 must go to test" in message
    assert report["status"] == "refused"


def test_history_wins_over_a_pin():
    versions = Versions()
    at = versions.add(pairs(20)).index("test")
    rows = [row | {"s": "train" * (n == at)} for n, row in enumerate(pairs(20))]
    with pytest.raises(ContradictionError, match=f"case {at + 1} was in test before.*--resplit"):
        versions.add(rows, split_column="s")
    assert versions.add(rows, split_column="s", resplit=True)[at] == "train"


def test_prevent_cannot_move_a_case_into_a_test_source():
    with pytest.raises(ContradictionError, match=r"a.json case 1 must go to train or val"):
        Versions(leakage="prevent").add(pairs(9), pairs(1))


def test_prevent_keeps_a_chain_of_near_duplicates_out_of_test():
    words = " ".join(map(sentence, range(100, 112))).split()
    chain = [{"text": " ".join(words[at : at + 30]), "label": "a"} for at in range(0, 40, 2)]
    splits = Versions(leakage="prevent").add(chain + pairs(80))
    assert ("test" in splits[:20], totals(splits)) == (False, [70, 15, 15])


def test_a_new_case_that_would_bridge_train_and_test_stops_the_run(project):
    words = " ".join(map(sentence, range(100, 112))).split()
    left, bridge, right = (" ".join(words[at : at + 30]) for at in (0, 2, 4))
    rows = [row | {"s": ""} for row in pairs(18)]
    rows += [{"text": left, "label": "a", "s": "train"}, {"text": right, "label": "a", "s": "test"}]
    flags = ("a.csv", "--split-column=s")
    project.write("a.csv", rows)
    project.run(*flags)
    project.write("a.csv", [*rows, {"text": bridge, "label": "a", "s": ""}])
    assert "row 20 was in train before yet must go to train, but row 21" in project.refusal(
        "run", *flags
    )
    report = project.run(*flags, "--leakage=drop")
    assert (len(report["skipped"]), check(report, "leakage")["count"]) == (1, 0)
    assert project.run(*flags, "--leakage=drop")["status"] == "unchanged"


def test_banking77_stratifies_exactly(project, shared):
    report = project.run(
        shared / "real" / "banking77_train.csv",
        "--name=b",
        "--stratify-by=category",
        "--export=jsonl",
    )
    assert report["counts"] == {"train": 7002, "val": 1501, "test": 1500}
    counts = {
        n: Counter(c["expected"]["category"] for c in project.cases("library:b", "--split", n))
        for n in SPLITS
    }
    sizes = sum(counts.values(), Counter())
    assert len(sizes) == 77
    for (label, size), (name, fraction) in itertools.product(
        sizes.items(), zip(SPLITS, (0.7, 0.15, 0.15), strict=True)
    ):
        assert abs(counts[name][label] - size * fraction) <= 1
