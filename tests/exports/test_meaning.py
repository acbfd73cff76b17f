"""Exports ask and judge what the case's author meant."""

from collections import Counter

import pytest

from tests.exports.examples import MESSAGES, export, objects_in
from tests.project import pairs

CHOICES = {"q": "input", "o": {"type": "choices"}, "y": "output"}
PASSAGES = {"c": {"type": "context"}, "q": "input", "y": "output"}
CITIES = ["Oslo", "Rome", "Bern"]


def published(project, rows, columns, *flags):
    project.write("datasets/a.json", rows)
    keys = {"source": "a.json", "columns": columns, "fractions": "1/0/0", "exports": []}
    return project.run(project.spec("a", **keys), *flags)


def exported(project, format_):
    """The objects in the order of the source, and what is listed."""
    [path], listed = export(project, "a", format_, to=format_)
    found = objects_in(path)
    found = found["cases"] if format_ == "ap" else found
    order = [case["id"] for case in project.cases("library:a")]
    ids = [case["id"] for case in project.cases("library:a", "--split=train")]
    if len(found) == len(ids):
        found = [found[ids.index(id_)] for id_ in order]
    return found, listed


def quiz(options, answers):
    return [{"q": f"q{n}", "o": options, "y": answer} for n, answer in enumerate(answers)]


@pytest.mark.parametrize(
    ("options", "answers"),
    [
        (CITIES, [0, 1, 2]),
        (CITIES, ["1", "2", "3"]),
        (CITIES, ["A", "b", "(C)"]),
        (CITIES, ["Oslo", "rome", "C"]),
        (str(CITIES), CITIES),
        ({"text": CITIES, "label": ["3", "1", "2"]}, ["3", "1", "2"]),
        (dict(zip("xyz", CITIES, strict=True)), list("xyz")),
    ],
)
def test_inspect_gets_choices_and_a_letter_however_the_answer_is_spelled(project, options, answers):
    published(project, quiz(options, answers), CHOICES)
    samples, listed = exported(project, "inspect")
    assert [(each["input"], each["choices"], each["target"]) for each in samples] == [
        (f"q{n}", CITIES, letter) for n, letter in enumerate("ABC")
    ]
    assert listed == []


def test_options_in_several_columns_are_lettered_in_the_other_formats(project):
    rows = [{"q": f"q{n}", "a": "1", "b": "", "c": "7", "y": y} for n, y in enumerate("CA")]
    published(project, rows, {"q": "input", **dict.fromkeys("abc", CHOICES["o"]), "y": "output"})
    asked = "q0\nA. 1\nB. 7"
    first = {name: exported(project, name)[0][0] for name in ("ap", "deepeval", "chat", "skynet")}
    assert (first["ap"]["question"], first["ap"]["expectedAnswers"]) == (asked, ["B"])
    assert (first["deepeval"]["input"], first["deepeval"]["expected_output"]) == (asked, "B")
    assert [each["content"] for each in first["chat"]["messages"]] == [asked, "B"]
    assert first["skynet"] == {"q": "q0", "choices": "A. 1\nB. 7", "y": "B"}


def test_an_answer_in_doubt_is_listed_and_one_that_fits_no_option_is_left_out(project):
    published(project, quiz(CITIES, [1, 2]), CHOICES)
    assert "could be an index from 1" in exported(project, "inspect")[1][0]
    published(project, quiz(CITIES, ["Oslo", "Paris"]), CHOICES)
    for name in ("inspect", "ap", "skynet"):
        found, [listed] = exported(project, name)
        assert (len(found), listed[:7], listed[-10:]) == (1, "Case 2:", "(left out)")


def test_giving_a_column_a_type_publishes_a_version(project):
    published(project, quiz(CITIES, [0, 1]), CHOICES | {"o": "input"})
    assert published(project, quiz(CITIES, [0, 1]), CHOICES)["version"] == 2


def test_passages_are_context(project):
    rows = [{"c": c, "q": "Why?", "y": "So."} for c in (["One.", "Two."], "[1] Text", "{{ x }}")]
    published(project, rows, PASSAGES)
    goldens, _ = exported(project, "deepeval")
    assert [(each["input"], each["context"]) for each in goldens[:2]] == [
        ("Why?", ["One.", "Two."]),
        ("Why?", ["[1] Text"]),
    ]
    tests, [listed] = exported(project, "promptfoo")
    assert [each["vars"].get("context") for each in tests] == ["One.\n\nTwo.", "[1] Text", None]
    assert listed.startswith("Case 3: promptfoo would act")
    assert exported(project, "inspect")[0][0]["input"] == "c: One.\n\nTwo.\nq: Why?"


@pytest.mark.parametrize("answer", [[{"start": 3, "text": "rye"}], {"start": [3], "text": ["rye"]}])
def test_an_object_as_answer_is_listed_with_a_path_that_works(project, answer):
    rows = [{"q": f"q{n}", "y": answer} for n in range(2)]
    published(project, rows, {"q": "input", "y": "output"})
    assert all(
        "'y.text'" in exported(project, name)[1][0] for name in ("ap", "inspect", "deepeval")
    )
    published(project, rows, {"q": "input", "y.text": "output"})
    samples, listed = exported(project, "inspect")
    assert (samples[0]["target"], listed) == ("rye", [])


def test_several_turns_are_a_conversation_and_tagged_tokens_are_not(project):
    rows = [{"turns": ["One?", "Two?"], "y": y} for y in (["1", "2"], None)]
    published(project, rows, {"turns": "input", "y": "output"}, "--no-skip-blank-outputs")
    samples, listed = exported(project, "inspect")
    assert [each["content"] for each in samples[0]["input"]] == ["One?", "1", "Two?"]
    assert (samples[0]["target"], "only its last turn is scored" in listed[0]) == ("2", True)
    [chat], [listed] = exported(project, "chat")
    assert [each["content"] for each in chat["messages"]] == ["One?", "1", "Two?", "2"]
    assert listed.startswith("Case 2:")
    published(
        project,
        [{"tokens": ["in", "Oslo"], "y": ["O", "LOC"]}] * 2,
        {"tokens": "input", "y": "output"},
        "--resplit",
        "--accept",
    )
    assert exported(project, "inspect")[0][0]["input"] == '["in","Oslo"]'


def test_a_history_that_is_metadata_stays_out_of_the_prompt(project):
    rows = [{"q": f"q{n}", "history": MESSAGES, "y": "a"} for n in range(2)]
    published(project, rows, {"q": "input", "history": "metadata", "y": "output"})
    sample = exported(project, "inspect")[0][0]
    assert (sample["input"], sample["metadata"]) == ("q0", {"history": MESSAGES})
    cases, listed = exported(project, "ap")
    assert len(cases[0]["history"]) == 2
    assert "'history' is metadata" in listed[0]


def test_one_split_or_an_even_sample_of_it_can_be_exported(project):
    rows = [row | {"label": "abbbbbbbcc"[n % 10]} for n, row in enumerate(pairs(200))]
    project.run(project.write("a.csv", rows))
    command = ("export", "a", "--format=jsonl", "--to=out")
    project.cli(*command, "--split=train")
    assert [path.name for path in project.folder.glob("out/*.jsonl")] == ["a.part-train.jsonl"]
    samples = []
    for _ in range(2):
        project.cli(*command, "--split=train", "--sample=8")
        samples.append(objects_in("out/a.sample-train.jsonl"))
    assert samples[0] == samples[1]
    assert sorted(Counter(case["expected"]["label"] for case in samples[0]).values()) == [2, 3, 3]
    assert all(case in project.cases("library:a", "--split=train") for case in samples[0][:2])


def test_a_listed_case_keeps_the_spelling_of_its_file(project):
    project.write("datasets/case one.json", quiz(CITIES, ["Paris"]))
    project.write("datasets/case two.json", quiz(CITIES, ["Oslo", "Rome"])[1:])
    sources = ["case one.json", "case two.json"]
    project.run(project.spec("a", source=sources, columns=CHOICES, fractions="1/0/0", exports=[]))
    listed = project.cli("export", "a", "--format=inspect", "--to=out").stderr
    assert "case one.json case 1: its answer is not" in listed
