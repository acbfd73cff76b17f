import json
from pathlib import Path

import pytest

from skynet_pipeline.cases.shaping.turns import turns_of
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
        [{"type": "human", "data": {"content": "q"}}, {"type": "ai", "data": {"content": "a"}}],
        [{"type": "human", "content": "q"}, {"type": "ai", "content": "a", "tool_calls": []}],
        [
            {"lc": 1, "type": "constructor", "id": ["langchain", kind], "kwargs": {"content": text}}
            for kind, text in (("HumanMessage", "q"), ("AIMessage", "a"))
        ],
        [["human", "q"], ["ai", "a"]],
        [turns("q", "a")],
        [*turns("q"), {"role": "assistant", "content": None, "refusal": "a"}],
        [*turns("q"), {"type": "reasoning", "summary": []}, {"role": "assistant", "content": "a"}],
        turns("q", [{"type": "redacted_thinking", "data": "x"}, {"type": "text", "text": "a"}]),
        json.dumps(json.dumps(turns("q", "a"))),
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
    doubts = project.doubts("datasets/log.yaml", "--max-change=1")
    assert "also have 'history'" in doubts["unused_chat_parts"]["message"]


def test_it_is_left_alone_where_a_role_or_the_table_says_otherwise(project):
    path = log(project, [turns("q", "a")] * 2)
    assert list(project.cases(path, "--input=messages")[0]["input"]) == ["messages"]
    assert project.cases(path, "--input=messages[0].content")[0]["input"] == {
        "messages[0].content": "q"
    }
    path = log(project, [turns("q", "a")] * 2, question="own", answer="mine")
    assert list(project.doubts(path)) == ["unclear_roles"]
    assert next(project.readings(path))[0]["expected"] == {"answer": "mine"}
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
    assert list(project.doubts(log(project, talks))) == ["unread_conversations", "blank_answers"]
    report = project.preview(log(project, talks), "--error-cells=skip", "--no-skip-blank-outputs")
    assert [each["reason"].rpartition(": ")[2] for each in report["skipped"]] == [
        "it has no user turn",
        "it has a part of type 'input_audio', which no case can hold",
        "it is not a list of turns",
    ]
    assert sum(report["counts"].values()) == 6


def test_a_stray_is_skipped_and_a_broken_conversation_is_asked_about(project):
    good = [turns(f"q{n}", "a") for n in range(5)]
    assert len(project.cases(log(project, [*good, turns([{"type": "input_audio"}], "a")]))) == 5
    path = log(project, [*good, json.dumps(turns("q", "a"))[:-9]])
    assert list(project.doubts(path)) == ["unread_conversations"]
    assert [len(each) for each in project.readings(path)] == [5]


def test_a_column_with_no_conversation_is_refused_with_the_reason(project):
    path = log(project, [[{"role": "assistant", "content": "Hello"}]] * 3)
    result = project.cli("run", path, "--chat=messages", code=1)
    assert "it has no user turn" in result.output


def test_two_columns_of_conversations_are_asked_about(project):
    rows = [{"a": turns(f"q{n}", "one"), "b": turns(f"q{n}", "two")} for n in range(3)]
    first, second, whole = project.readings(project.write("a.json", rows))
    assert [first[0]["expected"], second[0]["expected"]] == [{"answer": "one"}, {"answer": "two"}]
    assert whole[0]["input"] == rows[0]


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


def test_the_blocks_of_a_reply_are_joined_with_nothing(project):
    blocks = [{"type": "text", "text": text} for text in ("The grass is ", "green", ".")]
    (case,) = project.cases(log(project, [turns(blocks[:2], blocks)]))
    assert case["input"] == {"question": "The grass is \ngreen"}
    assert case["expected"] == {"answer": "The grass is green."}


@pytest.mark.parametrize("system", ["Be kind.", [{"type": "text", "text": "Be kind."}]])
def test_a_system_prompt_beside_the_turns_is_kept(project, system):
    request = {"model": "m", "system": system, "messages": turns("q", "a")}
    wanted = {"system": "Be kind.", "question": "q"}
    assert project.cases(project.write("a.json", [request]))[0]["input"] == wanted
    path = project.write("a.json", [{"params": request}])
    assert project.cases(path, "--chat=params.messages")[0]["input"] == wanted
    path = log(project, [turns("q", "a")], key="input", instructions=system)
    assert project.cases(path)[0]["input"] == wanted


CITIES = [("x", {"city": "Oslo"}, "rain"), ("y", {"city": "Rome"}, "sun")]
TWO_CALLS = {
    "completions": [
        {
            "role": "assistant",
            "tool_calls": [
                {"id": id_, "function": {"name": "weather", "arguments": json.dumps(city)}}
                for id_, city, _ in CITIES
            ],
        },
        *({"role": "tool", "tool_call_id": id_, "content": sky} for id_, _, sky in CITIES),
    ],
    "responses": [
        *(
            {"type": "function_call", "call_id": id_, "name": "weather", "arguments": json.dumps(c)}
            for id_, c, _ in CITIES
        ),
        *({"type": "function_call_output", "call_id": id_, "output": s} for id_, _, s in CITIES),
    ],
    "anthropic": [
        {
            "role": "assistant",
            "content": [
                {"type": "tool_use", "id": id_, "name": "weather", "input": city}
                for id_, city, _ in CITIES
            ],
        },
        {
            "role": "user",
            "content": [
                {
                    "type": "tool_result",
                    "tool_use_id": id_,
                    "content": [{"type": "text", "text": s}],
                }
                for id_, _, s in CITIES
            ],
        },
    ],
    "sharegpt": [
        {
            "from": "function_call",
            "value": json.dumps([{"name": "weather", "arguments": city} for _, city, _ in CITIES]),
        },
        {"from": "observation", "value": '["rain", "sun"]'},
    ],
    "langchain": [
        {
            "type": "ai",
            "data": {
                "content": "",
                "tool_calls": [{"id": id_, "name": "weather", "args": c} for id_, c, _ in CITIES],
            },
        },
        *({"type": "tool", "data": {"tool_call_id": id_, "content": s}} for id_, _, s in CITIES),
    ],
}
CALLING = {
    "role": "assistant",
    "content": None,
    "tool_calls": [
        {"id": id_, "type": "function", "function": {"name": "weather", "arguments": arguments}}
        for id_, arguments in (("call_1", '{"city":"Oslo"}'), ("call_2", '{"city":"Rome"}'))
    ],
}
RESULTS = [
    {"role": "tool", "content": "rain", "tool_call_id": "call_1"},
    {"role": "tool", "content": "sun", "tool_call_id": "call_2"},
]


def exported(project, talks, *formats):
    """The first case of each format's file, and all that the run said."""
    flags = [f"--export={each}" for each in formats]
    report = project.run(log(project, talks), "--fractions=1/0/0", *flags)
    texts = {name: Path(paths[0]).read_text() for name, paths in report["exports"].items()}
    return {
        name: json.loads(text)["cases"][0] if name == "ap" else json.loads(text.splitlines()[0])
        for name, text in texts.items()
    }, json.dumps(report)


@pytest.mark.parametrize("form", TWO_CALLS)
def test_earlier_calls_and_results_are_kept_alike_from_every_form(project, form):
    (case,) = project.cases(log(project, [[*turns("Hi"), *TWO_CALLS[form], *turns("So?", "a")]]))
    assert case["input"] == {"history": [*turns("Hi"), CALLING, *RESULTS], "question": "So?"}


def test_a_result_goes_with_the_call_that_it_names(project):
    calling, *results = TWO_CALLS["completions"]
    (case,) = project.cases(log(project, [[calling, *reversed(results), *turns("So?", "a")]]))
    assert case["input"]["history"][1:] == RESULTS[::-1]


def test_each_export_carries_the_history_that_its_format_can_hold(project):
    shown = [{"type": "text", "text": "Hi"}, {"type": "image_url", "image_url": {"url": URL}}]
    talks = [[*turns(shown), *TWO_CALLS["anthropic"], *turns(q, "a")] for q in ("So?", "And?")]
    cases, said = exported(project, talks, "chat", "inspect", "promptfoo", "ap")
    messages = json.loads(cases["promptfoo"]["vars"]["case"]["json"])["messages"]
    assert messages[:-1] == [*turns(shown), CALLING, *RESULTS]
    assert cases["chat"]["messages"][:2] == messages[:2]
    assert cases["chat"]["messages"][2]["content"] == [{"type": "text", "text": "rain"}]
    asked, calling, result, *_ = cases["inspect"]["input"]
    assert asked["content"][1] == {"type": "image", "image": URL}
    assert (calling["content"], calling["tool_calls"][0]) == (
        "",
        {"id": "call_1", "function": "weather", "arguments": {"city": "Oslo"}, "type": "function"},
    )
    assert result == RESULTS[0] | {"function": "weather"}
    assert cases["ap"]["history"] == [{"role": "USER", "text": "Hi"}]
    assert "without tool calls, results or images" in said


def test_an_image_file_in_a_history_is_not_handed_to_a_tool(project):
    shown = [{"type": "text", "text": "Hi"}, {"type": "image", "image": "photos/cat.png"}]
    cases, said = exported(project, [turns(shown, "Hello", q, "a") for q in "pq"], "inspect")
    assert cases["inspect"]["input"][:2] == turns("Hi", "Hello")
    assert "is a file's path" in said


def test_chat_writes_a_reply_that_only_calls_tools(project):
    talks = [[*turns(q), TWO_CALLS["sharegpt"][0]] for q in ("So?", "And?")]
    cases, said = exported(project, talks, "chat")
    assert cases["chat"]["messages"][1:] == [CALLING]
    assert "not in its messages" not in said


CUSTOM = {"name": "sql", "input": "[1, 2]"}


@pytest.mark.parametrize(
    "reply",
    [
        {"role": "assistant", "tool_calls": [{"id": "x", "type": "custom", "custom": CUSTOM}]},
        {"type": "custom_tool_call", "call_id": "x", **CUSTOM},
    ],
)
def test_a_custom_call_keeps_its_text(project, reply):
    cases, _ = exported(project, [[*turns(q), reply] for q in ("So?", "And?")], "chat")
    calls = cases["chat"]["messages"][-1]["tool_calls"]
    assert calls == [{"id": "call_1", "type": "custom", "custom": CUSTOM}]


def test_turns_that_have_parts_are_read_without_the_thoughts(project):
    def talk(question, answer):
        reply = [{"text": "Let me see.", "thought": True}, {"text": answer}]
        turns = [{"role": "user", "parts": [{"text": question}]}, {"role": "model", "parts": reply}]
        return {"systemInstruction": {"parts": [{"text": "Be brief."}]}, "contents": turns}

    path = project.write("a.json", [talk("Who wrote Emma?", "Austen"), talk("Say hi.", "Hi")])
    assert [(case["input"], case["expected"]) for case in project.cases(path)] == [
        ({"system": "Be brief.", "question": "Who wrote Emma?"}, {"answer": "Austen"}),
        ({"system": "Be brief.", "question": "Say hi."}, {"answer": "Hi"}),
    ]


@pytest.mark.parametrize("text", ["Hello.", "", " ", '{"name": "lookup"}', "[1, 2]"])
@pytest.mark.parametrize("role", ["user", "assistant", "system"])
def test_a_plain_message_is_read_as_one_with_further_fields_is(role, text):
    message = {"role": role, "content": text}
    assert turns_of([message]) == turns_of([message | {"name": "Ada"}])
