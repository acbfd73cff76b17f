"""`ap template`, `ap merge` and `ap download`."""

import json
import random
import re
from pathlib import Path

import pytest

from skynet_pipeline import ap_format
from tests.exports.examples import AWKWARD, ap_document, export, objects_in
from tests.project import REPOSITORY, check, pairs


def questions(count, prefix="q"):
    return [{"question": f"{prefix}{n}", "expectedMode": "ANSWER_TEXT"} for n in range(count)]


def channel(**params):
    return {"type": "TEST_WIDGET", "params": params}


def assert_survives(project, document):
    """Read, download and read again."""
    project.write("in/d.json", document)
    first = project.run("in/d.json")
    project.cli("ap", "download", "d", "--to", "out")
    cases = [{"expectedMode": "ANSWER_TEXT"} | case for case in document["cases"]]
    # As text, because to Python 1, 1.0 and true are equal.
    assert json.dumps(objects_in("out/d.json"), sort_keys=True) == json.dumps(
        {"name": "d"} | document | {"cases": cases}, sort_keys=True
    )
    assert project.cases("out/d.json") == project.cases("in/d.json")
    assert check(first, "format_limits")["passed"]
    split_cases = [case for path in first["exports"]["ap"] for case in objects_in(path)["cases"]]
    assert sorted(json.dumps(case, sort_keys=True) for case in split_cases) == sorted(
        json.dumps(case, sort_keys=True) for case in cases
    )


def generated(seed):
    dice = random.Random(seed)

    def text():
        return dice.choice(AWKWARD)

    def some(make):
        return [make() for _ in range(dice.randrange(4))]

    def value():
        return dice.choice([text(), "", None, True, 0, 1.0, 1e-12, 2**70, [text()], {text(): None}])

    makers = {
        "expectedMode": lambda: dice.choice(["ANSWER_TEXT", "INSTRUCTION"]),
        "expectedAnswers": lambda: some(lambda: dice.choice([text(), "", '["a"]'])),
        "inputFields": lambda: some(lambda: {"key": text(), "value": value()}),
        "history": lambda: some(lambda: {"role": dice.choice(["USER", "AGENT"]), "text": text()}),
        "jsonSchema": lambda: dice.choice([{}, {"properties": {text(): {"const": value()}}}]),
        "expectedToolCalls": lambda: some(lambda: {"name": f"tools.{text()}"}),
    }
    used = dice.sample(sorted(makers), dice.randint(0, len(makers)))
    cases = [
        {"question": text()} | {field: makers[field]() for field in used if dice.random() < 0.6}
        for _ in range(dice.randint(2, 40))
    ]
    header = {"name": text(), "channel": channel(**{text(): value()})}
    return ap_document(cases, **{key: each for key, each in header.items() if dice.random() < 0.7})


def test_the_specifications_example_survives_a_download(project, shared):
    text = (shared.parent / "sources" / "ap-evaluation-dataset.ru.txt").read_text(encoding="utf-8")
    assert_survives(project, json.loads(text[text.index("\n{\n") :]))


def test_the_docs_example_survives_a_download(project):
    page = (REPOSITORY / "docs" / "ap-format.md").read_text(encoding="utf-8")
    assert_survives(project, json.loads(re.search(r"(?s)```json\n(.*?)```", page)[1]))


@pytest.mark.parametrize("seed", range(20))
def test_a_generated_file_survives_a_download(project, seed):
    assert_survives(project, generated(seed))


def test_a_download_past_500_cases_is_whole_and_warns(project):
    project.write("in/d.json", ap_document(questions(501)))
    project.run("in/d.json")
    assert "the platform loads 500" in project.cli("ap", "download", "d").stderr
    assert objects_in("d.json")["cases"] == questions(501)


def test_a_download_never_replaces_its_source(project):
    before = project.write("d.json", ap_document([*questions(2), {}])).read_bytes()
    project.run("d.json")
    assert "is this dataset's source" in project.refusal("ap", "download", "d")
    assert Path("d.json").read_bytes() == before


@pytest.mark.parametrize(
    ("name", "stem"),
    [
        ("Доставка и возврат", "Доставка и возврат"),
        ("配送 🎉", "配送 🎉"),
        ("../../up", "_.._up"),
        ("/abs\\path", "_abs_path"),
        ('a:b*c?"<d>|', "a_b_c___d__"),
        ("line\nbreak", "line_break"),
        ("CON", "CON_"),
        ("-rf", "rf"),
        ("я" * 300, "я" * 100),
    ],
)
def test_a_name_becomes_a_safe_file_name_inside_the_folder(project, name, stem):
    project.write("datasets/a.csv", pairs(2))
    project.run(project.spec("a", source="a.csv", name=name, key="a", fractions="1/0/0"))
    project.cli("ap", "download", "a", "--to", "out")
    export(project, "a", "ap", to="out")
    assert {path.name for path in Path("out").glob("*.json")} == {
        f"{stem}.json",
        f"{stem}-train.json",
    }
    assert objects_in(f"out/{stem}.json")["name"] == name


def test_the_template_is_one_valid_case_with_every_field(project):
    assert project.cli("ap", "template").stdout == "dataset-template.json\n"
    template = objects_in("dataset-template.json")
    assert list(template) == ["format", "version", "name", "channel", "cases"]
    assert template["cases"][0].keys() == ap_format.Case.model_fields.keys()
    assert len(project.cases("dataset-template.json")) == 1


def test_an_edited_template_is_kept(project):
    project.write("dataset-template.json", "mine")
    assert "has been edited" in project.refusal("ap", "template")
    assert Path("dataset-template.json").read_text() == "mine"


def test_merge_appends_keeps_what_is_there_and_fills_what_is_empty(project):
    project.write("out.json", ap_document(questions(1), name="Mine", channel=channel()))
    project.write("a.json", ap_document([{}, *questions(2, "a")], name="A", channel=channel(n=1)))
    project.write("b.json", ap_document(questions(1, "b"), name="B", channel=channel(n=2)))
    result = project.cli("ap", "merge", "a.json", "b.json", "--to", "out.json")
    cases = questions(1) + questions(2, "a") + questions(1, "b")
    assert objects_in("out.json") == ap_document(cases, name="Mine", channel=channel(n=1))
    assert "a.json: Case 1: question is missing" in result.stderr
    assert result.stdout == "out.json: 4 cases, 3 of them added\n"


@pytest.mark.parametrize(("there", "added"), [(0, 500), (498, 2), (500, 0), (503, 0)])
def test_merge_stops_at_500_and_says_how_many_are_left_out(project, there, added):
    if there:
        project.write("out.json", ap_document(questions(there)))
    project.write("a.json", ap_document([{}, *questions(505, "a")]))
    result = project.cli("ap", "merge", "a.json", "--to", "out.json")
    assert objects_in("out.json")["cases"] == questions(there) + questions(added, "a")
    assert f"{505 - added} cases at the end left out" in result.stderr


@pytest.mark.parametrize(
    ("target", "source", "words"),
    [
        (ap_document([{}]), ap_document([]), "out.json: Case 1: question is missing"),
        (pairs(2), ap_document([]), "out.json: `format` is missing"),
        (ap_document([]), ap_document([], version=2), "a.json: `version` is 2"),
        (ap_document([]), '{"format": ', "a.json: line 1"),
        (ap_document([]), None, "a.json: the file is not found"),
    ],
)
def test_a_refused_merge_changes_nothing(project, target, source, words):
    before = project.write("out.json", target).read_bytes()
    if source:
        project.write("a.json", source)
    assert words in project.refusal("ap", "merge", "a.json", "--to", "out.json")
    assert Path("out.json").read_bytes() == before


def test_merge_refuses_to_pass_50_mb(project):
    project.write("a.json", ap_document([{"question": "x" * 25_000_000}]))
    assert "50 MB" in project.refusal("ap", "merge", "a.json", "a.json", "--to", "out.json")
    assert not Path("out.json").exists()


def test_a_download_replaces_an_earlier_download_and_nothing_else(project):
    for count in (2, 3):
        project.run(project.write("in/d.json", ap_document(questions(count))))
        project.cli("ap", "download", "d")
    assert objects_in("d.json")["cases"] == questions(3)
    mine = project.write("d.json", "my own notes")
    assert "would be lost" in project.refusal("ap", "download", "d")
    assert mine.read_text() == "my own notes"
