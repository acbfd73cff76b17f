"""No finding, doubt, error or notice shows a test case, however far a run gets."""

import json

import pytest

from skynet_pipeline import load
from skynet_pipeline.checks.finding import Finding
from skynet_pipeline.errors import DataError
from skynet_pipeline.messages import worded
from skynet_pipeline.pipeline.build import build
from skynet_pipeline.run_options import RunOptions
from skynet_pipeline.spec.files import parse_spec
from skynet_pipeline.store.last_run import visibility_of
from skynet_pipeline.store.library import Store
from skynet_pipeline.wording import passage, quotation
from tests.project import csv_text, sentence

ROWS = [{"question": sentence(n), "answer": f"answer-{n:03}"} for n in range(60)]


def built(project, rows, **keys):
    source = project.write("a.csv", rows)
    spec = parse_spec({"name": "a", "source": str(source), **keys}, "test")
    return build(spec, Store.at(project.store), RunOptions())


def finding(result, name):
    return next(found for found in result.findings if found.name == name)


@pytest.fixture
def splits(project):
    """The rows that each split of a published version has."""
    assert not built(project, ROWS).failure
    texts = {
        name: {case["input"]["question"] for case in project.cases("library:a", f"--split={name}")}
        for name in ("train", "val", "test")
    }
    return {name: [row for row in ROWS if row["question"] in texts[name]] for name in texts}


def test_a_run_that_stops_at_the_cases_gives_only_places(project, splits):
    secret = splits["test"][0]
    rows = [*ROWS, secret | {"answer": "hush"}]
    result = built(project, rows, fail_on=["conflicting_outputs"])
    conflicts = finding(result, "conflicting_outputs")
    assert conflicts.blocks
    assert [row["place"] for row in conflicts.rows] == [f"row {ROWS.index(secret) + 2}", "row 62"]
    stored = conflicts.model_dump_json()
    assert not [text for text in (*secret.values(), "hush") if text in stored]


def test_a_run_that_stops_at_the_cases_names_no_label(project):
    rows = [row | {"answer": "hush"} for row in ROWS]
    suspect = finding(built(project, rows, fail_on=["suspect_labels"]), "suspect_labels")
    assert suspect.message.startswith("Every output is the same.")
    assert "hush" not in suspect.model_dump_json()


@pytest.mark.parametrize("leakage", ["prevent", "off"])
def test_a_finding_shows_train_but_no_copy_of_a_test_case(project, splits, leakage):
    secret, known = splits["test"][0], splits["train"][0]
    rows = [*ROWS, secret | {"answer": "hush"}, known | {"answer": "other"}]
    stored = finding(built(project, rows, leakage=leakage), "conflicting_outputs").model_dump_json()
    assert known["question"] in stored
    assert not [text for text in (*secret.values(), "hush") if text in stored]


def test_a_doubt_shows_cells_only_while_there_is_no_test(project):
    uneven = csv_text(ROWS).replace(ROWS[9]["answer"], "left,right")
    opening = ROWS[9]["question"][:20]
    [first] = built(project, uneven).doubts
    assert opening in first.shown_rows[0]

    assert not built(project, ROWS).failure
    result = built(project, uneven)
    [later] = result.doubts
    assert later.shown_rows == ["    row 11"]
    assert opening not in finding(result, "reading_notes").model_dump_json()


def replies_to(project, *names):
    cases = [case for name in names for case in project.cases("library:a", f"--split={name}")]
    spelt = {row["question"]: "-".join(row["answer"]) for row in ROWS}
    return [{"id": case["id"], "prediction": spelt[case["input"]["question"]]} for case in cases]


def test_a_mismatch_shows_no_reply_to_a_test_case(project, splits):
    replies = replies_to(project, "test")
    scores = load("a").score(replies)
    [mismatch] = scores.mismatches
    assert mismatch.expected in [row["answer"] for row in splits["train"]]
    shown = repr(scores) + scores._repr_html_() + json.dumps(scores.metadata) + repr(mismatch)
    secrets = [reply["prediction"] for reply in replies]
    secrets += [text for row in splits["test"] for text in row.values()]
    assert not [text for text in secrets if text in shown]

    assert "results for val to see an example, or `show_test=True`" in scores.warnings[-1]
    [asked] = load("a").score(replies, show_test=True).mismatches
    assert asked.given == "-".join(asked.expected) in secrets
    [on_val] = load("a").score(replies_to(project, "test", "val")).mismatches
    assert on_val.expected in [row["answer"] for row in splits["val"]]
    assert on_val.given == "-".join(on_val.expected)


def test_a_mismatch_shows_a_reply_that_most_cases_got(project, splits):
    replies = [reply | {"prediction": "I cannot say"} for reply in replies_to(project, "test")]
    assert load("a").score(replies).mismatches[0].given == "I cannot say"


@pytest.mark.parametrize("options", [{}, {"id_column": "key"}])
def test_an_error_hides_a_header_that_is_a_test_case(project, splits, options):
    secret = splits["test"][0]["question"]
    results = [{secret: "a", "score": 1}]
    with pytest.raises(DataError) as caught:
        load("a").score(project.write("r.json", results), **options)
    assert secret[:20] not in str(caught.value)
    with pytest.raises(DataError, match=secret[:20]):
        load("a").score(project.write("r.json", results), show_test=True, **options)


def test_only_the_quotations_of_test_cases_stay_hidden(project, splits):
    visibility = visibility_of(Store.at(project.store).open("a"))
    secret, known = splits["test"][0]["answer"], splits["train"][0]["answer"]
    message = quotation(secret) + quotation(known) + passage(f" no {secret!r}")
    assert worded(visibility.revealed(message)) == f"(not shown){known!r}(not shown)"

    text = f"It's {secret!r} for {known!r}."
    old = Finding(name="a", passed=False, blocking=False, count=1, message=text)
    assert old.revealed(visibility).message == f"It's (not shown) for {known!r}."
