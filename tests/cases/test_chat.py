import json
from pathlib import Path

import pytest

from tests.project import check, sentence

URL = "https://example.org/cat.png"
CALL = {"type": "function", "function": {"name": "weather", "arguments": '{"city": "Oslo"}'}}


def turns(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]


def log(project, talks, key="messages", **more):
    lines = (json.dumps({key: talk, **more}) for talk in talks)
    return project.write("log.jsonl", "\n".join(lines))


def test_the_last_user_turn_is_the_question(project):
    talk = [{"role": "system", "content": "Be kind."}, *turns("Hi", "Hello", "Why?", "Because")]
    first, second = project.cases(log(project, [talk, turns("q", "a")], id=7))
    assert first["input"] == {
        "system": "Be kind.",
        "history": turns("Hi", "Hello"),
        "question": "Why?",
    }
    assert first["expected"] == {"answer": "Because"}
    assert second["input"] == {"system": None, "history": None, "question": "q"}


@pytest.mark.parametrize(
    "talk",
    [
        [{"from": "human", "value": "q"}, {"from": "gpt", "value": "a"}],
        turns([{"type": "text", "text": "q"}], [{"type": "output_text", "text": "a"}]),
        [{"role": "User", "content": "q"}, {"role": "ASSISTANT", "content": "a"}],
        json.dumps(turns("q", "a")),
        str(turns("q", "a")),
    ],
)
def test_each_spelling_of_a_conversation_gives_the_same_case(project, talk):
    (case,) = project.cases(log(project, [talk], key="conversations"))
    assert (case["input"], case["expected"]) == ({"question": "q"}, {"answer": "a"})


def test_a_log_is_split_and_its_spec_says_how_it_was_read(project):
    path = log(project, [turns(sentence(n), sentence(-n - 1)) for n in range(400)])
    project.cli("init", path)
    assert "chat: messages" in Path("datasets/log.yaml").read_text()
    assert sum(project.run()["counts"].values()) == 400
    log(project, [turns("Hi", "Hello", sentence(n), "x") for n in range(400)])
    assert (
        "also have 'history'"
        in check(project.preview("datasets/log.yaml", "--max-change=1"), "mode_rules")["message"]
    )


def test_it_is_left_alone_where_a_role_or_the_table_says_otherwise(project):
    path = log(project, [turns("q", "a")] * 2)
    assert list(project.cases(path, "--input=messages")[0]["input"]) == ["messages"]
    assert project.cases(path, "--input=messages[0].content")[0]["input"] == {
        "messages[0].content": "q"
    }
    path = log(project, [turns("q", "a")] * 2, question="own", answer="mine")
    assert project.cases(path)[0]["expected"] == {"answer": "mine"}
    assert project.cases(path, "--chat=messages")[0]["expected"] == {"answer": "a"}
    assert "Did you mean 'messages'" in project.refusal("cases", path, "--chat=mesages")


def test_a_published_dataset_keeps_its_conversations_whole(project):
    path = log(project, [turns(f"q{n}", "a") for n in range(4)], verdict="good")
    project.run(path, "--input=messages", "--output=verdict")
    report = project.run(path)
    assert report["status"] == "unchanged"
    assert "`chat: messages`" in check(report, "reading_notes")["message"]


def test_a_conversation_that_makes_no_case_is_skipped_with_its_reason(project):
    talks = [turns("q", "a")] * 5 + [
        [{"role": "assistant", "content": "Hello"}],
        turns([{"type": "input_audio"}], "a"),
        None,
        turns("unanswered"),
    ]
    report = project.preview(log(project, talks))
    assert [each["reason"].rpartition(": ")[2] for each in report["skipped"]] == [
        "it has no user turn",
        "it has a part of type 'input_audio', which no case can hold",
        "it is not a list of turns",
    ]
    assert check(report, "blank_outputs")["count"] == 1


def test_history_calls_and_images_reach_the_exports(project):
    asked = [
        {"type": "text", "text": "And here?"},
        {"type": "image_url", "image_url": {"url": URL}},
    ]
    talk = [
        {"role": "system", "content": "Be kind."},
        *turns("Hi", "Hello", asked),
        {"role": "assistant", "content": None, "tool_calls": [CALL]},
        {"role": "tool", "content": "rain"},
        {"role": "assistant", "content": "It rains."},
    ]
    path = log(project, [talk, talk[:-2]])
    report = project.run(
        path, "--fractions=1/0/0", "--export=ap", "--export=inspect", "--export=deepeval"
    )
    assert check(report, "blank_outputs")["passed"]
    calls = project.cases(path)[0]["metadata"]["expectedToolCalls"]
    assert calls == [{"name": "weather", "arguments": {"city": "Oslo"}}]
    files = {name: Path(paths[0]).read_text() for name, paths in report["exports"].items()}
    ap = json.loads(files["ap"])["cases"]
    assert [case["expectedToolCalls"] for case in ap] == [[{"name": "functions.weather"}]] * 2
    assert ap[0]["history"] == [{"role": "USER", "text": "Hi"}, {"role": "AGENT", "text": "Hello"}]
    assert json.loads(files["inspect"].splitlines()[0])["input"] == [
        *talk[:3],
        {"role": "user", "content": [asked[0], {"type": "image", "image": URL}]},
    ]
    assert json.loads(files["deepeval"])[0]["expected_tools"] == [{"name": "weather"}]
