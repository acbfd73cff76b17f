import json

import openpyxl
import pytest

from tests.history.team import Checkout
from tests.project import check, pairs, sentence

PROMPT = "You are a careful assistant for a bank, and you answer every question briefly. " * 6
AUDITS = ("leakage", "partial_overlap", "artifact_leakage")


def question(number):
    return f"{sentence(number)} {sentence(10_000 + number)}"


def passage(number):
    return " ".join(sentence(20_000 + 10 * number + part) for part in range(8))


@pytest.fixture
def leaky(project, tmp_path):
    """Each of four test cases leaks in another way. The fixture gives their questions too."""
    rows = [{"q": question(n), "context": passage(n), "a": f"answer {n}"} for n in range(80)]
    checkout = Checkout.new(tmp_path / "author", rows, split_column="split")
    rows = [row | {"split": ""} for row in rows]
    checkout.save(rows)
    checkout.run()
    copied, repeated, quoted, prompted = (rows[at] for at in checkout.rows_by_split()["test"][:4])
    more = [
        copied | {"q": copied["q"] + "?"},
        repeated | {"context": passage(100)},
        {"q": question(101), "context": f"{passage(101)} {quoted['q']} {passage(102)}", "a": "x"},
    ]
    checkout.save(rows + [row | {"split": "train"} for row in more])
    checkout.write("datasets/program.json", json.dumps({"demos": [prompted["q"]]}))
    keys = {"artifact": "program.json", "exports": ["xlsx"], "leakage": "warn"}
    checkout.configure(split_column="split", **keys)
    kinds = ("near-duplicate", "repeated input", "quotation", "artifact")
    return checkout, dict(zip(kinds, (copied, repeated, quoted, prompted), strict=True))


def test_each_kind_is_found_saved_and_shown_side_by_side(leaky):
    checkout, leaked = leaky
    report = checkout.run()
    assert not any(
        check(report, name)["passed"] or check(report, name)["blocking"] for name in AUDITS
    )
    saved = checkout.lines("library", "show", "d", "--leakage", "--json")
    shown = checkout.cli("library", "show", "d", "--leakage").stdout
    sheet = openpyxl.load_workbook(report["exports"]["xlsx"][0])["leaks"]
    for kind, row in leaked.items():
        assert any(pair["kind"] == kind and row["q"] in pair["test_input"] for pair in saved)
        assert kind.split()[0] in shown
        assert any(cells[0] == kind and row["q"] in cells[3] for cells in sheet.values)
    assert len({pair["test_id"] for pair in saved}) == 4


def test_retiring_takes_every_named_case_out_of_test_for_good(leaky):
    checkout, leaked = leaky
    checkout.run()
    report = checkout.run("--retire")
    assert [each["from"] for each in report["retired"]] == ["test"] * 4
    assert all(check(report, name)["passed"] for name in AUDITS)
    test = {case["input"]["q"] for case in checkout.cases("library:d", "--split=test")}
    assert test.isdisjoint(row["q"] for row in leaked.values())
    checkout.assert_quiet()


def test_off_turns_the_three_off(leaky):
    report = leaky[0].run("--leakage=off")
    assert {check(report, name)["message"] for name in AUDITS} == {"Not audited: `leakage` is off."}


def test_the_advice_of_a_warning_works(project):
    path = project.write("a.csv", [{"q": question(n), "a": n} for n in range(60)])
    project.write("prompt.txt", "\n".join(question(n) for n in range(30)))
    flags = (path, "--artifact=prompt.txt", "--no-stable")
    warning = check(project.run(*flags, "--leakage=warn"), "artifact_leakage")["message"]
    assert "Take `leakage: warn` out of the spec" in warning
    report = project.run(*flags)
    assert (check(report, "artifact_leakage")["passed"], report["counts"]["test"]) == (True, 9)


def test_an_input_that_every_case_shares_is_not_compared(project):
    path = project.write("a.csv", [{"system": PROMPT, "q": f"q {n}", "a": n} for n in range(60)])
    assert check(project.preview(path), "leakage")["passed"]
    assert project.preview(path, "--leakage=prevent")["counts"]["test"] == 9


@pytest.mark.parametrize("keys", [{}, {"stratify_by": "label"}])
def test_drop_keeps_test_and_lists_what_it_leaves_out(project, tmp_path, keys):
    rows = pairs(100) + [row | {"text": row["text"] + "!"} for row in pairs(100)]
    plain, dropping = (
        Checkout.new(tmp_path / mode, rows, leakage=mode, **keys) for mode in ("warn", "drop")
    )
    leaks, report = check(plain.run(), "leakage")["count"], dropping.run()
    test = plain.rows_by_split()["test"]
    assert dropping.rows_by_split()["test"] == test
    twins = {(at + 100) % 200 for at in test} - set(test)
    assert {each["case"] - 1 for each in report["skipped"]} == twins
    assert (len(twins), check(report, "leakage")["passed"]) == (leaks, True)
    dropping.assert_quiet()
    clone = dropping.clone(tmp_path / "clone")
    clone.run("--frozen")
    assert clone.rows_by_split() == dropping.rows_by_split()


def test_drop_keeps_all_of_banking77s_official_test_set(project, shared):
    train, test = (shared / "real" / f"banking77_{name}.csv" for name in ("train", "test"))
    assert "`leakage: drop`" in project.preview(train, "--test-source", test, code=1)["error"]
    report = project.preview(train, "--test-source", test, "--leakage=drop")
    assert (report["counts"]["test"], check(report, "leakage")["passed"]) == (3080, True)
    assert sum(report["counts"].values()) + len(report["skipped"]) == 13_083
    assert len(report["skipped"]) == 140


def test_paraphrases_that_cannot_be_searched_for_say_so(project):
    path = project.write("a.csv", pairs(20))
    (project.folder / "model").mkdir()
    finding = check(project.run(path, "--paraphrases", "--paraphrase-model=./model"), "paraphrases")
    assert (finding["passed"], finding["message"][:12]) == (False, "Not audited:")
