"""Test cases that are written in the artifact."""

import json
import pickle
import random
import textwrap

import pytest

from skynet_pipeline.errors import DataError
from skynet_pipeline.leakage.artifact import in_artifact
from skynet_pipeline.leakage.parts import Parts
from tests.leakage.test_overlap import COUNT, INSTRUCTION, IS_TEST, SPEC, cases_of, chinese, texts
from tests.project import pairs

QUESTION = 'Zoë said "it\'s late" 😀\nand left the café at nine. How long did she stay there?'


def found(artifact, **inputs):
    data = artifact if isinstance(artifact, bytes) else artifact.encode()
    return in_artifact(Parts.of(cases_of(**inputs), SPEC), IS_TEST, data)["seeker"].to_list()


def as_literals(text):
    return "\n".join(f"    f{text[at : at + 11]!r}" for at in range(0, len(text), 11))


@pytest.mark.parametrize(
    "written",
    [
        str,
        lambda text: textwrap.fill(text.upper(), 30),
        as_literals,
        ascii,
        json.dumps,
        lambda text: json.dumps({"program": json.dumps([text])}),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-le"),
    ],
)
@pytest.mark.parametrize("question", [QUESTION, chinese()[0]])
def test_an_input_is_found_however_the_artifact_spells_it(written, question):
    cells = texts("q")
    cells[3] = question
    artifact = written(f"{INSTRUCTION}\nExample:\n{question}\n{cells[20]}")
    assert found(artifact, text=[f"{INSTRUCTION} {cell}" for cell in cells]) == [3]


def test_a_short_message_counts_only_where_it_stands_alone():
    cells = ["Where is my card?", "Refund", "lost card", "the right label", *texts("q")[4:]]
    prompt = "Pick the right label: refund, lost card.\nMessage: where is my card\nLabel: late"
    assert found(prompt, text=cells) == [0]


def test_what_cases_share_with_the_prompt_is_no_leak():
    passages = [texts("p", 8)[row % 20] for row in range(COUNT)]
    options = ["None of the above", "All of the above"] * (COUNT // 2)
    prompt = f"{passages[3]}\nNone of the above\n{texts('q')[5]}"
    assert found(prompt, question=texts("q"), context=passages, last=options) == [5]


@pytest.mark.parametrize("artifact", [b"", b"\\ud800 \\U000fffff"])
def test_an_artifact_without_text_holds_no_case(artifact):
    assert found(artifact, text=texts("q")) == []


@pytest.mark.parametrize(
    ("encoding", "question"),
    [
        ("cp1252", "Où est passée la carte que j'ai commandée à la fin de l'été dernier ?"),
        ("cp1251", "Почему моя новая карта до сих пор не пришла по почте на мой домашний адрес?"),
    ],
)
def test_an_input_is_found_in_a_legacy_encoding(encoding, question):
    cells = texts("q")
    cells[3] = question
    assert found(f"{INSTRUCTION}\n{question}".encode(encoding), text=cells) == [3]


@pytest.mark.parametrize(
    "artifact",
    [pickle.dumps(QUESTION), random.Random(0).randbytes(9999), QUESTION.encode("utf-16")[:-1]],
    ids=["pickle", "noise", "cut short"],
)
def test_an_artifact_that_is_not_text_is_refused(artifact):
    with pytest.raises(DataError, match="`artifact` cannot be searched"):
        found(artifact, text=texts("q"))


def test_a_run_stops_at_an_artifact_that_is_not_text_unless_leakage_is_off(project):
    flags = [project.write("a.csv", pairs(40)), "--artifact"]
    flags.append(project.write("program.pkl", pickle.dumps(QUESTION)))
    assert "Save it as UTF-8 text" in project.cli("run", *flags, code=1).stderr
    project.cli("run", *flags, "--leakage", "off")
