"""Without --show-test, no report shows a test case's input or label, nor a row much like one."""

import json

import pytest

from tests.project import pairs, sentence

FORMS = pytest.mark.parametrize("form", [[], ["--markdown"], ["--json"]], ids=str)


def in_test(project, rows):
    texts = {case["input"]["text"] for case in project.cases("library:a", "--split=test")}
    return [row for row in rows if row["text"] in texts]


def shown_of(texts, output):
    """A report may shorten a text, so its start is looked for."""
    return [text for text in texts if text[:20] in output]


@pytest.fixture
def rows(project):
    rows = pairs(60)
    project.run(project.write("a.csv", rows))
    return rows


@FORMS
def test_diff_shows_no_test_case_and_no_label_of_one(project, rows, form):
    relabelled, twin, edited, gone, *_ = in_test(project, rows)
    secrets = ["hush", *(row["text"] for row in (relabelled, twin, edited, gone))]
    relabelled["label"] = twin["label"] = "hush"
    edited["text"] += " please"
    rows.remove(gone)
    project.write("a.csv", rows)
    shown = project.cli("diff", "a.csv", *form).output
    assert shown_of(secrets, shown) == []
    # Shares that moved would tell which class the cases have left.
    assert "Class shares" not in shown
    if form == ["--json"]:
        found = json.loads(shown)
        assert all(each["old"] == each["new"] for each in found["class_shares"])
        assert [case["old"]["expected"] for case in found["cases"]] == [None] * 4
    assert shown_of(secrets, project.cli("diff", "a.csv", "--show-test", *form).output) == secrets


def test_a_renamed_label_does_not_tell_which_test_cases_have_it(project, rows):
    tests = in_test(project, rows)
    label = tests[0]["label"]
    hidden = sum(row["label"] == label for row in tests)
    project.write("a.csv", [row | {"label": row["label"].replace(label, "new")} for row in rows])
    shown = project.cli("diff", "a.csv").stdout
    assert f'"{label}" → "new" in {20 - hidden} cases' in shown
    assert shown.count("(test): not shown") == min(hidden, 5)


@FORMS
@pytest.mark.parametrize(
    "wording", ["{}!", "{} and then " + sentence(500) + sentence(501)], ids=["alike", "quoting"]
)
def test_diff_shows_no_train_row_that_is_like_a_test_case_of_the_other_side(project, form, wording):
    def state(name, train, test):
        rows = [row | {"split": "train"} for row in train]
        project.write(name, rows + [row | {"split": "test"} for row in test])

    secret, plain = pairs(2, start=100)
    alike = secret | {"text": wording.format(secret["text"])}
    state("old.csv", [*pairs(20), alike], pairs(5, start=50))
    state("new.csv", [*pairs(20), alike | {"label": "z"}, plain], [*pairs(5, start=50), secret])
    command = ("diff", "old.csv", "new.csv", "--split-column=split", "--leakage=off", *form)
    texts = [secret["text"], plain["text"]]
    for flags in (("--no-stable",), ()):
        assert shown_of(texts, project.cli(*command, *flags).output) == [plain["text"]]
    # One of the two rows is taken for the edited test case, and the other is new.
    state("old.csv", pairs(20), [*pairs(5, start=50), secret])
    state("new.csv", [*pairs(20), alike, alike | {"text": alike["text"] + "?"}], pairs(5, start=50))
    assert shown_of(texts, project.cli(*command, "--no-stable").output) == []
    assert shown_of(texts, project.cli(*command, "--no-stable", "--show-test").output) == texts[:1]


def test_preview_takes_its_cases_and_path_samples_from_outside_test(project):
    texts = [sentence(0), sentence(0) + "!", *map(sentence, range(1, 9))]
    rows = [
        {"item": {"text": text}, "label": "ab"[n % 2], "split": "train" if n else "test"}
        for n, text in enumerate(texts)
    ]
    flags = ("--input=item.text", "--output=label", "--split-column=split", "--leakage=warn")
    path = project.write("a.json", rows)
    project.run(path, *flags)
    for target in ((path, *flags), ("library:a",)):
        assert shown_of(texts, project.cli("preview", *target).output) == texts[2:5]
        assert shown_of(texts, project.cli("preview", *target, "--show-test").output) == texts[:3]
    assert shown_of(texts, project.cli("library", "show", "a").output) == []
    assert shown_of(texts, project.cli("library", "show", "a", "--json").output) == []

    unsplit = project.cli("preview", path, *flags, "--min-pairs=50", code=1).output
    assert shown_of(texts, unsplit) == []
    assert "item.text" in unsplit
    assert "--show-test" in unsplit


@pytest.fixture
def scored(project):
    """The test rows, each with its id."""
    rows = [
        row | {"why": sentence(n + 200), "topic": f"topic {n % 2}", "tone": f"tone {n % 2}"}
        for n, row in enumerate(pairs(60))
    ]
    roles = ("--input=text", "--input=tone", "--output=label", "--metadata=why")
    project.run(project.write("a.csv", rows), *roles)
    ids = {case["input"]["text"]: case["id"] for case in project.cases("library:a")}
    return [row | {"id": ids[row["text"]]} for row in in_test(project, rows)]


@FORMS
@pytest.mark.parametrize("column", ["text", "why", "tone"])
def test_score_by_an_input_or_free_text_names_rows(project, scored, column, form):
    project.write("r.csv", [{"id": row["id"], "score": 1} for row in scored])
    command, texts = ("score", "a", "r.csv", "--by", column, *form), [e[column] for e in scored]
    shown = project.cli(*command).output
    assert shown_of(texts, shown) == []
    assert "(as in row " in shown
    assert shown_of(texts, project.cli(*command, "--show-test").output) == texts


@pytest.mark.parametrize("form", [[], ["--json"]], ids=str)
def test_score_shows_classes_but_no_prediction_that_is_none(project, scored, form):
    project.write("r.csv", [{"id": row["id"], "prediction": row["text"]} for row in scored])
    command, texts = ("score", "a", "r.csv", "--by=topic", *form), [e["text"] for e in scored]
    shown = project.cli(*command).output
    assert shown_of(texts, shown) == []
    assert scored[0]["topic"] in shown
    assert len(shown_of(texts, project.cli(*command, "--show-test").output)) == 5


@pytest.mark.parametrize("flag", ["--id-column=text", "--score-column=text"])
def test_an_error_of_score_quotes_no_test_case(project, scored, flag):
    project.write("r.csv", [row | {"score": 1} for row in scored])
    texts = [row["text"] for row in scored]
    message = project.refusal("score", "a", "r.csv", flag)
    assert shown_of(texts, message) == []
    assert "row 2" in message
    assert shown_of(texts, project.refusal("score", "a", "r.csv", flag, "--show-test"))


def test_ids_that_are_inputs_are_not_listed(project):
    rows = pairs(60)
    project.run(project.write("a.csv", rows), "--input=text", "--output=label", "--id-column=text")
    texts = [row["text"] for row in in_test(project, rows)]
    project.write("r.csv", [{"id": texts[0], "score": 1}])
    assert shown_of(texts, project.refusal("score", "a", "r.csv")) == []
    assert shown_of(texts, project.refusal("score", "a", "r.csv", "--show-test"))
