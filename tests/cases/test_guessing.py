import json

import pytest

from tests.project import check, pairs, sentence

TEAMS = ("billing", "delivery", "tech")
#: What a column holds in row `n`, by the letter that stands for it in the tests.
VALUES = {
    "T": lambda n, at: sentence(100 * at + n),
    "L": lambda n, at: TEAMS[n % 3],
    "S": lambda n, at: sentence(100 * at + n)[:6],
    "R": lambda n, at: ("ann", "bob")[n % 2],
    "N": lambda n, at: n + 1,
    "C": lambda n, at: f"T-{7 * n}",
    "G": lambda n, at: f"{sentence(n)} so {TEAMS[n % 3]}",
    "Q": lambda n, at: f"SELECT a FROM t{n}",
    "F": lambda n, at: "" if n else "yes",
    "B": lambda n, at: "",
    "V": lambda n, at: ("PASS", "FAIL")[n % 2],
    "K": lambda n, at: "xyz"[n % 3],
}


def table(project, header, values):
    columns = list(enumerate(zip(header.split(","), values, strict=True)))
    rows = [{name: VALUES[kind](n, at) for at, (name, kind) in columns} for n in range(12)]
    return project.write("a.csv", rows), "--header-row=1"


def roles_in(cases):
    return f"{','.join(cases[0]['input'])}>{','.join(cases[0]['expected'] or ())}"


@pytest.mark.parametrize(
    ("header", "values", "roles"),
    [
        ("Answer,question", "ST", "question>Answer"),
        ("q,a", "TT", "q>a"),
        ("system,q,a", "RTS", "system,q>a"),
        ("question,context,answer", "TGL", "question,context>answer"),
        ("instruction,input,output", "TTT", "instruction,input>output"),
        ("question,A,B,C,D,answer", "TSSSSK", "question,A,B,C,D>answer"),
        ("question,answerKey,choices", "TKT", "question,choices>answerKey"),
        ("input,Expected Output,context", "TTT", "input,context>Expected Output"),
        ("question,__expected,__description", "TST", "question>__expected"),
        ("q,answer_a,answer_b,gold", "TSSK", "q,answer_a,answer_b>gold"),
        ("sentence1,sentence2,label,idx", "TTLN", "sentence1,sentence2>label"),
        ("problem,answer,solution", "TST", "problem>answer"),
        ("input,expected_output,output", "TTT", "input>expected_output"),
        ("source,target", "TT", "source>target"),
        ("id,comment,label", "NTL", "comment>label"),
        ("foo,bar", "LT", "bar>foo"),
        ("text,status", "TL", "text>status"),
        ("width,height,label", "SSL", "width,height>label"),
        ("message,team,reviewer", "TLR", "message>team"),
        ("question,rationale,answer", "TGL", "question>answer"),
        ("prompt,chosen,rejected", "TTT", "prompt>chosen"),
        ("example_id,input_ask,output_team,metadata_topic", "CTSR", "input_ask>output_team"),
        (
            "№,Правильный ответ,Текст вопроса,Комментарий эксперта",
            "NTTT",
            "Текст вопроса>Правильный ответ",
        ),
        ("відповідь,запитання,примітка", "TTT", "запитання>відповідь"),
        ("Reponse,Question,Remarque", "TTT", "Question>Reponse"),
        ("编号,答案,问题,备注", "NTTT", "问题>答案"),
        ("उत्तर,प्रश्न", "TT", "प्रश्न>उत्तर"),
        ("question,later,answer", "TBT", "question>answer"),
        ("task_type,difficulty,input,ideal_response,source_page", "LRTTS", "input>ideal_response"),
        ("question,ground_truth,manual", "TTL", "question>ground_truth"),
        ("question,answer,expected_keywords,must_not_say", "TTSS", "question>answer"),
        ("question,expected_route,expected_answer", "TLT", "question>expected_answer"),
        ("query,ground_truth,source_document", "TTS", "query>ground_truth"),
        ("query,source_document,answer", "TTT", "query,source_document>answer"),
        ("question,must_cite,must_mention,must_not_say", "TSSS", "question>must_mention"),
        ("query,relevant_documents,answer", "TTT", "query,relevant_documents>answer"),
        ("name,input,expected", "STT", "input>expected"),
        ("q,a,type", "TLR", "q>a"),
        ("lang,query,expect_tools", "RTL", "query>expect_tools"),
        ("user_input,response,reference", "TTT", "user_input>reference"),
        ("input,actual_output,expected_output,context", "TTSB", "input>expected_output"),
        ("language,body,__expected1,__expected2", "RTSS", "language,body>__expected1"),
    ],
)
def test_roles_that_names_and_values_make_certain_need_no_flag(project, header, values, roles):
    assert roles_in(project.cases(*table(project, header, values))) == roles


@pytest.mark.parametrize(
    ("header", "values", "readings"),
    [
        ("text,label,lang", "TLR", "text>label text,lang>label text>lang"),
        ("text,label,label_text", "TKL", "text>label text>label_text"),
        ("question,why,answer", "TGL", "question>answer"),
        ("question,text,answer", "TLL", "question>answer"),
        ("instruction,output,text", "TLG", "instruction>output"),
        ("prompt,response,label", "TTL", "prompt>label prompt,response>label prompt>response"),
        ("message,channel,team", "TRL", "message>team message,channel>team message>channel"),
        ("title,description,label", "TTL", "title,description>label title>label"),
        ("patient_note,question,answer", "TTS", "patient_note,question>answer"),
        ("text,target_language,translation", "TRT", "text,target_language>translation"),
        ("question,gold_context,answer", "TTS", "question,gold_context>answer"),
        ("question,answer_size", "TS", "question>"),
        ("question,answer", "LT", "question>answer answer>question"),
        ("foo,bar", "TT", "foo>bar bar>foo foo,bar>"),
        ("question,ticket", "TC", "question> question>ticket"),
        ("id,question,function", "CTT", "question>function question,function>"),
        ("question,notes", "TT", "question> question>notes"),
        ("id,label", "CL", "id>label"),
        ("question,docs,answer", "TTT", "question,docs>answer"),
        ("product_name,question,answer", "STT", "product_name,question>answer"),
        ("question,answer,user_role", "TTR", "question>answer question,user_role>answer"),
        ("text,expected_team,expected_mood", "TLR", "text>expected_team text>answer"),
        ("id,notes", "CT", "notes>"),
    ],
)
def test_other_roles_are_asked_and_the_options_work(project, header, values, readings):
    args = table(project, header, values)
    assert project.run(*args, code=1)["doubts"][0]["name"] == "unclear_roles"
    assert set(readings.split()) <= set(map(roles_in, project.readings(*args, depth=1)))


@pytest.mark.parametrize(
    ("header", "values", "first"),
    [
        ("query,response,label", "TTV", "query,response>label"),
        ("question,expected_team,answer", "TLT", "question>answer"),
        ("id,category,question", "CLT", "question>"),
        ("question,SQL query,answer", "TQS", "question>answer"),
        ("question,expect_refusal,expected_keywords", "TFS", "question>expected_keywords"),
        ("prompt,type,keywords", "TLS", "prompt>keywords"),
        ("ask,p,r,s,t,u,v,expected_w,z_expected", "TTTTTTTLR", "ask,p,r,s,t,u,v>expected_w"),
    ],
)
def test_the_likeliest_of_five_options_is_first_and_none_shows_an_expectation(
    project, header, values, first
):
    args = table(project, header, values)
    readings = list(map(roles_in, project.readings(*args, depth=1)))
    assert readings[0] == first
    assert len(project.doubts(*args)["unclear_roles"]["options"]) <= 5
    assert not any("expect" in reading.partition(">")[0] for reading in readings)
    assert "For other roles, pass --input" in project.refusal("run", *args)


@pytest.mark.parametrize(
    ("first", "values"), [("Capital,Paris", "TS"), ("Hi,Hello there", "TT"), ("Help!,other", "TL")]
)
def test_a_short_first_case_is_not_lost_as_a_header(project, first, values):
    path, _ = table(project, first, values)
    assert 13 in map(len, project.readings(path))


def test_small_letters_above_sentences_are_a_header(project):
    rows = [{"ticket": sentence(n).capitalize(), "fix": sentence(n)[::9]} for n in range(12)]
    assert roles_in(project.cases(project.write("a.csv", rows))) == "ticket>fix"


@pytest.mark.parametrize("flag", ["--output=answer", "--unlabelled"])
def test_an_id_or_a_remark_is_no_input_when_only_the_output_is_settled(project, flag):
    args = table(project, "id,question,explanation,answer", "NTGL")
    assert list(project.cases(*args, flag)[0]["input"]) == ["question"]


def test_a_tool_schema_is_not_taken_for_the_answer(project, shared):
    doubts = project.doubts(shared / "real/bfcl_simple_python.json")
    offered = [" ".join(each["flags"]) for each in doubts["unclear_roles"]["options"]]
    assert "--input question --input function --unlabelled" in offered
    assert "--output" not in offered[0]


def test_a_dataset_whose_id_was_an_input_can_go_on_as_published(project):
    path = project.write("a.csv", [{"id": n, **row} for n, row in enumerate(pairs(12))])
    project.run(path, "--input=id", "--input=text", "--output=label")
    published = project.cases("library:a")
    kept, likelier = project.run(path, code=1)["doubts"][0]["options"]
    assert "as published" in kept["says"]
    assert project.cases(path, *kept["flags"]) == published
    assert project.run(path, *kept["flags"])["status"] == "unchanged"
    assert project.run(path, *likelier["flags"], "--accept")["version"] == 2
    assert roles_in(project.cases(path)) == "text>label"


def suspects(project, labels, *flags, **more):
    rows = [{"text": sentence(n), **more, "y": label} for n, label in enumerate(labels)]
    return check(project.preview(project.write("a.json", rows), *flags), "suspect_labels")


@pytest.mark.parametrize("slip", ["card_arival", "Card_Arrival", "card arrival", "card_arrivla"])
def test_a_rare_misspelling_of_a_common_label_is_suspect(project, slip):
    finding = suspects(project, ["card_arrival", "refund"] * 10 + [slip])
    assert (finding["passed"], finding["blocking"], finding["count"]) == (False, False, 1)
    assert f"{slip!r} (case 21) for 'card_arrival'" in finding["message"]


@pytest.mark.parametrize(
    ("common", "rare"),
    [
        ("relevant", "irrelevant"),
        ("safe", "unsafe"),
        ("level_1", "level_2"),
        ("1", "-1"),
        ("1000", "10000"),
        ("C", "C++"),
        ("customer_question_type_a", "customer_question_type_b"),
        ("pending_card_payment", "pending_cash_payment"),
    ],
)
def test_labels_that_are_meant_to_differ_are_not(project, common, rare):
    assert suspects(project, [common, "other"] * 10 + [rare])["passed"]


def test_a_constant_output_is_suspect(project):
    assert "Every output is the same" in suspects(project, [-1] * 5)["message"]


def test_an_input_that_is_the_output_is_never_guessed_but_may_be_named(project):
    path = project.write("b.csv", [{"copy": row["label"], **row} for row in pairs(9)])
    assert roles_in(next(project.readings(path))) == "text>label"
    report = project.preview(path, "--input=copy", "--input=text", "--output=label")
    assert check(report, "suspect_labels")["passed"]


def test_a_test_source_with_withheld_labels_is_suspect(project):
    hidden = project.write("t.csv", [row | {"label": "-1"} for row in pairs(5, start=50)])
    report = project.preview(project.write("a.csv", pairs(20)), "--test-source", hidden)
    assert check(report, "suspect_labels")["count"] == 5


def test_free_text_answers_are_not_classes(project):
    answers = ["I do not know."] * 70 + [json.dumps(n) for n in range(30)]
    path = project.write("a.csv", [{"q": sentence(n), "y": y} for n, y in enumerate(answers)])
    assert (
        check(project.preview(path), "class_coverage")["message"]
        == "The outputs are not class labels."
    )
