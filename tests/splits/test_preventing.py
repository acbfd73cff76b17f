"""Leaks are prevented with the fewest moves, and each choice that a refusal offers works."""

import json
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skynet_pipeline.splits.separating import separated
from tests.history.team import Checkout
from tests.project import check, pairs, sentence
from tests.splits.histories import Versions, totals

AUDITS = ("leakage", "partial_overlap", "artifact_leakage")
ROLES = {"columns": {"q": "input", "context": "input", "a": "output"}}


def case(number):
    context = " ".join(sentence(f"{number} {part}") for part in range(8))
    return {"q": f"{sentence(number)} {sentence(-number)}", "context": context, "a": number}


def copy_of(row):
    return row | {"q": row["q"] + "?"}


def repeat_of(row):
    return row | {"context": case(row["a"] + 5000)["context"]}


def quotation_of(row):
    host = case(row["a"] + 5000)
    return host | {"context": f"{host['context']} {row['q']}"}


@given(st.lists(st.sampled_from([1, 1, 1, 2]), min_size=8, max_size=13), st.randoms())
def test_no_other_test_of_that_size_is_fewer_moves_away(sizes, dice):
    units = np.repeat(range(len(sizes)), sizes)
    planned = np.isin(range(len(units)), dice.sample(range(len(units)), 4))
    never, always = np.zeros(len(units), bool), np.ones(len(units), bool)
    found = separated(planned, units, np.zeros_like(units), never, always)
    tests = (
        np.isin(units, chosen) for n in (2, 3, 4) for chosen in combinations(range(len(sizes)), n)
    )
    assert set(units[found]).isdisjoint(units[~found])
    assert found.sum() == 4
    assert (found != planned).sum() == min((e != planned).sum() for e in tests if e.sum() == 4)


@pytest.mark.parametrize("keys", [{}, {"stratify_by": "label"}])
def test_only_as_many_cases_move_as_it_takes(keys):
    rows = pairs(300) + pairs(100)
    plain, found = (Versions(leakage=each, **keys).add(rows) for each in ("off", "prevent"))
    divided = sum((plain[n] == "test") != (plain[n + 300] == "test") for n in range(100))
    assert all((found[n] == "test") == (found[n + 300] == "test") for n in range(100))
    crossed = sum((a == "test") != (b == "test") for a, b in zip(plain, found, strict=True))
    assert 10 < divided <= crossed <= divided + 3
    assert found[:100] == found[300:]
    assert totals(found) == totals(plain)
    if keys:
        labels = [row["label"] for row in rows]
        assert Counter(zip(labels, found, strict=True)) == Counter(zip(labels, plain, strict=True))


def test_one_run_prevents_every_kind(project):
    rows = [case(n) for n in range(1, 201)]
    makers = (copy_of, repeat_of, quotation_of)
    more = [makers[n % 3](row) for n, row in enumerate(rows[:120])]
    checkout = Checkout.new(project.folder, rows + more, artifact="prompt.json", **ROLES)
    checkout.write("datasets/prompt.json", json.dumps([row["q"] for row in rows[120:160]]))
    report, splits = checkout.run(), checkout.splits()
    assert report["counts"] == {"train": 224, "val": 48, "test": 48}
    assert not [n for n in range(120) if splits[n] == "test" != splits[200 + n]]
    assert "test" not in splits[120:160]
    assert all(check(report, name)["passed"] for name in AUDITS)
    checkout.assert_quiet()


@pytest.mark.parametrize("make", [copy_of, repeat_of, quotation_of])
def test_a_new_case_that_gives_a_test_case_away_joins_it(project, make):
    checkout = Checkout.new(project.folder, rows := [case(n) for n in range(1, 61)], **ROLES)
    checkout.run()
    before = checkout.splits()
    checkout.save([*rows, make(rows[before.index("test")])])
    checkout.run()
    assert checkout.splits() == [*before, "test"]


@pytest.mark.parametrize("make", [copy_of, repeat_of, quotation_of])
@pytest.mark.parametrize("choice", ["retire", "drop", "warn", "resplit"])
def test_a_published_leak_stops_the_run_and_each_choice_works(project, make, choice):
    rows = [case(n) for n in range(1, 61)]
    checkout = Checkout.new(project.folder, rows + list(map(make, rows[:30])), **ROLES)
    checkout.run("--leakage=off")
    said = checkout.refusal("run")
    if choice in ("retire", "resplit"):
        assert f"once with --{choice}" in said
        report = checkout.run(f"--{choice}")
    else:
        assert f"`leakage: {choice}` in the spec" in said
        checkout.configure(leakage=choice, **ROLES)
        report = checkout.run()
    assert all(check(report, name)["passed"] for name in AUDITS) == (choice != "warn")
    if choice == "retire":
        assert f"leaves it {report['counts']['test']} cases" in said
    if choice == "drop":
        assert f"leaves {len(report['skipped'])} cases out" in said
        assert "An earlier version trained" in check(checkout.run(), "test_history")["message"]
        assert check(checkout.run("--retire"), "test_history")["message"].startswith("Retired")
    assert checkout.run()["status"] == "unchanged"


def test_a_published_test_case_that_is_pasted_into_the_artifact_is_retired(project):
    rows = [case(n) for n in range(1, 61)]
    checkout = Checkout.new(project.folder, rows, artifact="prompt.txt", **ROLES)
    checkout.write("datasets/prompt.txt", "Answer briefly.")
    checkout.run()
    at = checkout.splits().index("test")
    checkout.write("datasets/prompt.txt", f"For example: {rows[at]['q']}")
    report = checkout.run()
    assert [each["row"] for each in report["retired"]] == [at + 1]
    assert f"row {at + 2} because of the artifact" in check(report, "test_history")["message"]

    others = [rows[at]["q"] for at in checkout.rows_by_split()["test"][:3]]
    checkout.write("datasets/prompt.txt", "\n".join(others))
    said = checkout.refusal("run")
    assert ("once with --retire" in said, "`leakage: drop`" in said) == (True, False)
    assert len(checkout.run("--retire")["retired"]) == 3


def test_retiring_never_empties_test_unasked(project):
    checkout = Checkout.new(project.folder, [pairs(1)[0]] * 20)
    checkout.run("--leakage=off")
    assert "would now leave test empty" in checkout.refusal("run")
    assert "--resplit" in checkout.refusal("run", "--retire")
    assert checkout.run("--retire", "--accept")["counts"]["test"] == 0


def test_deleting_the_trained_copy_of_a_test_case_does_not_hide_the_leak(project):
    checkout = Checkout.new(project.folder, pairs(100) + pairs(20))
    checkout.run("--leakage=off")
    splits = checkout.splits()
    copies = [sorted((n, n + 100), key=lambda at: splits[at] == "test") for n in range(20)]
    twins = {trained for trained, held in copies if splits[held] == "test" != splits[trained]}
    checkout.save([row for n, row in enumerate(pairs(100) + pairs(20)) if n not in twins])
    assert twins
    said = check(checkout.run(code=1), "large_change")["message"]
    assert "an input that an earlier version trained or selected on" in said
    checkout.run("--accept")
    trained = {pairs(100)[n % 100]["text"] for n, split in enumerate(splits) if split != "test"}
    tested = {case["input"]["text"] for case in checkout.cases("library:d", "--split=test")}
    assert tested.isdisjoint(trained)


def test_cases_that_cannot_be_divided_stop_the_run_and_say_why(project):
    path = project.write("a.csv", [pairs(1)[0]] * 95 + pairs(5, start=1))
    said = project.refusal("run", path)
    assert "would have 5 cases, and the fractions ask for 15, because as many as 95" in said
    assert project.run(path, "--leakage=warn")["counts"]["test"] == 15


def test_every_public_file_runs_with_only_its_roles_named(project, shared, subtests):
    for entry in json.loads((shared / "real" / "manifest.json").read_text(encoding="utf-8")):
        with subtests.test(entry["file"]):
            output = ["--output", entry["output"]] if entry["output"] else ["--unlabelled"]
            inputs = (f"--input={name}" for name in entry["input"])
            path = shared / "real" / entry["file"]
            # Two of them hold several tables, and which of those are wanted cannot be told.
            lists = json.loads(path.read_bytes()) if "clinc" in path.name else ()
            tables = [f"--records={e}" for e in lists] + ["--sheet=arts"] * ("deaths" in path.name)
            report = project.preview(path, *inputs, *output, *tables)
            assert abs(report["counts"]["test"] - 0.15 * entry["rows"]) <= 1
