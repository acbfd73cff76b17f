"""Replies as models really write them, marked with no flag."""

import json

import polars as pl
import pytest

from skynet_pipeline import load
from skynet_pipeline.errors import DataError
from tests.project import sentence
from tests.scoring import wordings

OPTIONS = ["copper", "granite", "helium", "New York"]


def marks(project, cases, **keys):
    """`cases` have an `expected` value, a `prediction`, and perhaps `choices`. All go to test."""
    rows = [
        {"id": at, "q": sentence(at), "a": case["expected"]}
        | ({"choices": case["choices"]} if "choices" in case else {})
        for at, case in enumerate(cases * 3)
    ]
    inputs = [f"--input={name}" for name in ("q", "choices") if any(name in row for row in rows)]
    flags = ("--output=a", "--id-column=id", "--fractions=0/0/1", "--name", name := f"d{id(cases)}")
    project.run(project.write(f"{name}.json", rows), *inputs, *flags, "--leakage=off")
    replies = [{"id": at, "prediction": case["prediction"]} for at, case in enumerate(cases * 3)]
    found = load(name).score(replies, **keys).cases
    return found.sort(pl.col("id").cast(int)).head(len(cases))


def assert_marked(project, expected, right, wrong, **more):
    cases = [{"expected": expected, "prediction": each} | more for each in [*right, *wrong]]
    found = marks(project, cases)
    said = dict(zip(map(str, [*right, *wrong]), found["score"], strict=True))
    assert said == dict.fromkeys(map(str, right), 1) | dict.fromkeys(map(str, wrong), 0)


@pytest.mark.parametrize(
    ("file", "kind"),
    [
        *(("grading.jsonl", kind) for kind in ("number", "choice", "json", "tool_calls", "text")),
        *(("golden/grading.jsonl", kind) for kind in ("number", "choice", "text")),
        ("grading.jsonl", None),
        ("golden/grading.jsonl", None),
    ],
)
def test_the_reported_faults_of_other_graders_are_marked_right(project, shared, file, kind):
    lines = (shared / file).read_text(encoding="utf-8").splitlines()
    cases = [each for each in map(json.loads, lines) if kind in (each["kind"], None)]
    assert marks(project, cases)["score"].to_list() == [each["right"] for each in cases]


def test_answers_that_could_count_from_0_or_from_1_are_asked_about(project, shared):
    lines = (shared / "golden" / "counted_from_one.jsonl").read_text().splitlines()
    rows = list(map(json.loads, lines))
    project.run(project.write("a.json", rows), "--fractions=0/0/1")
    replies = [
        {"id": id_, "prediction": rows[row - 1]["options"][rows[row - 1]["answer"] - 1]}
        for id_, row in load("a").test["id", "row"].rows()
    ]
    with pytest.raises(DataError, match=r"from 0 or from 1.*letter"):
        load("a").score(replies)
    lettered = [row | {"answer": "ABCD"[row["answer"] - 1]} for row in rows]
    project.run(project.write("a.json", lettered), "--fractions=0/0/1", "--accept")
    assert load("a").score(replies).results[0].mean == 1


def test_real_replies_to_gsm8k_get_their_published_marks(project, shared):
    path = shared / "replies" / "gsm8k_model_solutions.jsonl"
    rows = list(map(json.loads, path.read_text(encoding="utf-8").splitlines()))
    project.run(path, "--name=g", "--input=question", "--output=ground_truth", "--fractions=0/0/1")
    data, models = load("g"), [name for name in rows[0] if "b_" in name]
    by_id = {id_: rows[row - 1] for id_, row in data.test["id", "row"].rows()}
    scores = data.score(
        {
            m: [{"id": id_, "prediction": e[m]["solution"]} for id_, e in by_id.items()]
            for m in models
        }
    )
    agreeing = [
        score == by_id[id_][model]["is_correct"]
        for id_, model, score in scores.cases["id", "variant", "score"].rows()
    ]
    assert (scores.grader, len(agreeing)) == ("number", 1600)
    assert sum(agreeing) == 1600


@pytest.mark.parametrize("table", [name for name in vars(wordings) if name.isupper()])
def test_the_wordings_of_chatty_models(project, table):
    cases = [
        {"expected": expected, "prediction": reply, "score": score}
        | ({"choices": options} if options else {})
        for expected, options, right, wrong in getattr(wordings, table)
        for score, replies in ((1, right), (0, wrong))
        for reply in replies
    ]
    scores = marks(project, cases)["score"]
    assert [e for e, score in zip(cases, scores, strict=True) if e["score"] != score] == []


def test_numbers(project):
    right = [
        12500, "$12,500.00", r"so \boxed{12{,}500}.", r"$\boxed{\$12,500}$", "3 steps\n#### 12500",
        "The answer is 12500. I checked it 2 times.", "**Final answer:** 12 500 ₽", "1.25e4",
        "Ответ: 12500", "The answer is 12000 + 500 = 12500", "She earns $12,500 in all.",
        "Answer: 3. Wait, no. The answer is 12,500.", "It is 12500, not 13000.", "12.5 thousand",
        "#### Step 1\nAdd 2 and get 12500", "The answer is:\n\n**12500**", "答案是12500元",
    ]  # fmt: skip
    wrong = [
        "512500", "125000", "-12500", "12.500", "12500.5", "Either 12000 or 12500.",
        "12500 million",
        "The answer is 12500 or 13000", "12500 was the start, so the answer is 9.", "not 12500",
        "1/12500", "12000-12500", "I cannot tell.", "v1.12500", None,
    ]  # fmt: skip
    assert_marked(project, "She saves 2 * 6250 = 12500.\n#### 12,500", right, wrong)


def test_choices(project):
    right = [
        "d", "(d)", "D) New York", "new york.", "**Answer:** D", r"\boxed{\text{D}}", "Option D",
        "The answer is New York, since copper is a metal.", "I would pick D.",
        "It must be New York",
        "A is tempting. The correct answer is (D).", "Answer: B. No wait, the answer is D.",
        "A. copper: no\nB. granite: no\nD. New York: yes\nSo D is correct.", "Ответ: D",
        "<answer>D</answer>", "The answer is option D", "D. It is the only city.",
    ]  # fmt: skip
    wrong = [
        "A", "C or D", "The answer is D or B.", "Answer: D, B", "It is not D.", "D. copper", "York",
        "D is wrong. The answer is A.", "A. copper\nB. granite\nC. helium\nD. New York", "Done", "",
        "D. New York\nA. copper", "Either helium or New York", "The answer is not D",
    ]  # fmt: skip
    assert_marked(project, "D", right, wrong, choices=OPTIONS)


def test_an_article_is_no_choice(project):
    right = ["A", "Answer: A because it conducts.", "The answer is A copper", "a) copper"]
    wrong = ["A hard question.", "The answer is a gas.", "A gas fits, so helium."]
    assert_marked(project, 0, right, wrong, choices=OPTIONS)


def test_json_values(project):
    value = {"n": 1, "tags": ["a", "b"]}
    text = json.dumps(value)
    right = [
        value,
        f"Here it is:\n```json\n{text}\n```\nDone.",
        f"Sure: {text}",
        text.replace("1", "1.0"),
    ]
    wrong = [
        text.replace("1", "true"),
        value | {"more": 1},
        f'{text} or {{"n": 2}}',
        text[:-1],
        "none",
    ]
    assert_marked(project, value, right, wrong)


def test_labels_in_a_list_are_a_set_and_answers_are_alternatives(project):
    said = [["b", "a"], '["a", "b"]', "a, b", "a", ["a", "b", "c"]]
    found = marks(project, [{"expected": ["a", "b"], "prediction": each} for each in said])
    assert found["score"].to_list() == [1, 1, 1, 0, 0]
    assert found["reason"][3] == "it lacks b"
    rows = [{"id": n, "q": sentence(n), "a": [f"city {n}", f"town {n}"]} for n in range(20)]
    project.run(project.write("a.json", rows), "--id-column=id")
    replies = [{"id": n, "prediction": f"Town {n}."} for n in range(20)]
    assert load("a").score(replies).results[0].mean == 1


@pytest.mark.parametrize(
    ("labels", "said", "scores"),
    [
        (["Polish", "polish", "Dutch"], ["Polish.", "Polish", "dutch"], [1, 0, 1]),
        (["007", "7", "12"], ["7", "007", "12"], [0, 0, 1]),
        (["1.1", "1.10", "2.0"], ["1.10", "1.10", "2.0"], [0, 1, 1]),
    ],
)
def test_labels_that_differ_only_a_little_stay_distinct(project, labels, said, scores):
    cases = [{"expected": a, "prediction": b} for a, b in zip(labels, said, strict=True)]
    assert marks(project, cases)["score"].to_list() == scores


def test_exact_is_to_the_character(project):
    cases = [{"expected": "Vienna", "prediction": each} for each in ("Vienna", "vienna.")]
    assert marks(project, cases, grader="exact")["score"].to_list() == [1, 0]


SCHEMA = {"type": "object", "required": ["topic"], "properties": {"topic": {"enum": ["a", "b"]}}}
CRITERIA = [
    {"expectedAnswers": ["Yes", "Of course"]},
    {"jsonSchema": SCHEMA},
    {"expectedToolCalls": [{"name": "orders.get"}]},
    {"expectedAnswers": ["Done"], "expectedToolCalls": [{"name": "orders.get"}]},
]
CALL = [{"type": "function", "function": {"name": "orders.get", "arguments": '{"id": 4}'}}]


def ap_dataset(project, criteria):
    cases = [{"question": sentence(n)} | criteria[n % len(criteria)] for n in range(60)]
    project.write("a.json", {"format": "ap-evaluation-dataset", "version": 1, "cases": cases})
    project.run("a.json", "--fractions=0/0/1")
    return {row - 1: id_ for id_, row in load("a").test["id", "row"].rows()}


def test_an_ap_case_passes_when_all_of_its_criteria_do(project):
    ids = ap_dataset(project, CRITERIA)
    good = [
        {"prediction": "Of course."},
        {"prediction": '```json\n{"topic": "a"}\n```'},
        {"prediction": None, "tool_calls": CALL},
        {"prediction": "Done.", "tool_calls": CALL},
    ]
    bad = [
        {"prediction": "No"},
        {"prediction": '{"topic": "c"}'},
        {"prediction": "Ok"},
        good[3] | {"tool_calls": CALL * 2},
    ]
    for name, right in (("a", 37), ("b", 58)):
        rows = [{"id": id_} | (good if n < right else bad)[n % 4] for n, id_ in ids.items()]
        project.write(f"{name}.jsonl", "\n".join(map(json.dumps, rows)))
    (report,) = project.lines("score", "a", "A=a.jsonl", "B=b.jsonl", "--json", "--details=d.csv")
    assert [round(each["mean"] * 60) for each in report["results"]] == [37, 58]
    assert (report["grader"], report["comparisons"][0]["verdict"]) == (
        "schema, text, tool_calls",
        "better",
    )
    assert set(pl.read_csv("d.csv").filter(variant="A", score=0)["reason"]) == {
        "it settles on another label",
        "it breaks the schema at $.topic: 'c' is not one of ['a', 'b']",
        "it calls no tool",
        "it also calls orders.get",
    }


@pytest.mark.parametrize(
    "hard",
    [
        {"expectedMode": "INSTRUCTION", "expectedAnswers": ["Be kind."]},
        {"expectedAnswers": [" ".join(map(sentence, range(4)))]},
        {"jsonSchema": {"$ref": "https://schemas.invalid/a.json"}},
    ],
)
def test_what_no_rule_can_judge_needs_a_score_or_a_function(project, hard):
    ids = ap_dataset(project, [CRITERIA[0], hard])
    rows = [{"id": ids[n], "prediction": "Yes"} for n in sorted(ids)]
    (result,) = load("a").score(rows).results
    assert (result.mean, result.unsure, result.at_best) == (0.5, 30, 1)
    said = project.refusal("score", "a", project.write("r.json", rows[1::2]), "--partial")
    assert ("no rule can judge 30 results" in said, "--partial" in said) == (True, False)
    judged = [
        {"id": id_, "prediction": "Yes"} | ({"score": n % 4 // 2} if n % 2 else {})
        for n, id_ in ids.items()
    ]
    assert load("a").score(judged).results[0].mean == 0.75
    own = load("a").score(rows, grader=lambda input, prediction: (len(prediction) / 10, "short"))
    assert (own.results[0].mean, set(own.cases["reason"])) == (pytest.approx(0.3), {"short"})
    with pytest.raises(DataError, match="Return a number"):
        load("a").score(rows, grader=lambda wanted, said: "good")


def test_a_chat_log_shows_where_no_call_is_needed(project):
    said = [
        {"role": "assistant", "content": '{"name": "Ann"}'},
        {"role": "assistant", "content": "Done"},
        {"role": "assistant", "content": None, "tool_calls": CALL},
    ]
    talks = [
        {"id": n, "messages": [{"role": "user", "content": sentence(n)}, said[n % 3]]}
        for n in range(30)
    ]
    project.run(project.write("a.json", talks), "--id-column=id", "--fractions=0/0/1")
    texts = [{"id": n, "prediction": said[n % 3]["content"]} for n in range(30)]
    variants = {
        "messages": [{"id": n, "prediction": said[n % 3]} for n in range(30)],
        "never": texts,
        "always": [each | {"tool_calls": CALL} for each in texts],
    }
    assert [round(each.mean * 30) for each in load("a").score(variants).results] == [30, 20, 10]


def test_one_call_in_a_list_may_leave_its_arguments_open(project):
    one, two = ({"name": "get", "arguments": {"c": n}} for n in (1, 2))
    assert_marked(project, [{"name": "get"}, one], [[one, two]], [[one], [two, two]])
