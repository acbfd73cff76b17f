"""Leaks in chat and retrieval data, with no setting. Each test knows what belongs together."""

import json
import random

import pytest

from skynet_pipeline import load
from tests.history.team import SPLITS
from tests.project import check, pairs, sentence


def short(number):
    return " ".join(sentence(number).split()[:3])


def passage(number):
    return " ".join(sentence(f"{number} {part}") for part in range(10))


def homes(name="a"):
    """The split of each row."""
    data = load(name)
    found = {row: split for split in SPLITS for row in getattr(data, split)["row"]}
    return [found[row] for row in sorted(found)]


def assert_whole(units, counts=None):
    """Each unit is in one split, and the splits are near their sizes."""
    splits = homes()
    assert len(set(zip(units, splits, strict=True))) == len(set(units))
    for split, share in zip(SPLITS, (0.7, 0.15, 0.15), strict=True):
        assert abs(splits.count(split) - share * len(splits)) <= 2


def assert_split_as_skynet(project, path, *flags):
    project.run(path, *flags)
    project.run(path, *flags, "--name=plain", "--leakage=off", "--no-stable")
    assert homes() == homes("plain")


def request_log(conversations, opening=(), closing=(), window=100):
    rows, units = [], []
    for number in range(conversations):
        own = [(f"{short(f'{number} {n}')}?", short(f"reply {number} {n}")) for n in range(3)]
        messages = []
        for question, answer in [*opening, *own, *closing]:
            messages += [
                {"role": "user", "content": question},
                {"role": "assistant", "content": answer},
            ]
            rows.append({"messages": messages[-window:]})
            units.append("opening" if (question, answer) in opening else number)
    return rows, units


@pytest.mark.parametrize(
    "shape",
    [
        {},
        {"closing": [("thanks", "You are welcome.")]},
        {"closing": [("thank you very much", "You are welcome.")]},
        {"opening": [("hi", "Hello! How can I help?")]},
        {"window": 4},
    ],
    ids=str,
)
def test_a_conversation_of_a_request_log_is_in_one_split(project, shape):
    rows, units = request_log(100, **shape)
    project.run(project.write("a.json", rows))
    assert_whole(units)


@pytest.mark.parametrize("form", ["transcript", "texts", "pairs"])
def test_earlier_turns_are_read_as_people_write_them(project, form):
    rows, units = [], []
    for number in range(60):
        said = [(short(f"{number} {n}"), short(f"reply {number} {n}")) for n in range(3)]
        for at, (question, answer) in enumerate(said):
            history = {
                "transcript": "\n".join(f"User: {q}\nAssistant: {a}" for q, a in said[:at]),
                "texts": json.dumps([text for pair in said[:at] for text in pair]),
                "pairs": json.dumps(said[:at]),
            }[form]
            rows.append({"history": history, "question": question, "answer": answer})
            units.append(number)
    project.run(project.write("a.csv", rows), "--export=jsonl")
    assert_whole(units)


def test_a_long_question_is_no_quotation_in_its_own_conversation(project):
    rows, units = [], []
    for number in range(100):
        messages = []
        for n in range(3):
            question = f"{sentence(f'{number} {n}')} {sentence(f'and {number} {n}')}"
            # Every tenth conversation quotes the first question of the one before it.
            quoted = rows[-1]["messages"][0]["content"] if number % 10 == 9 and n == 0 else ""
            messages += [
                {"role": "user", "content": question},
                {"role": "assistant", "content": f"{sentence(question)} {quoted}"},
            ]
            rows.append({"messages": messages[:]})
            units.append(number)
    project.run(project.write("a.json", rows))
    assert_whole(units)
    assert not [n for n in range(24, 300, 30) if homes()[n] == "test" != homes()[n + 3]]


def test_conversations_made_of_the_same_turns_are_not_chained_together(project):
    dice, rows, units = random.Random(0), [], []
    for number in range(100):
        messages = []
        for text in [short(f"first {number}"), *map(short, dice.sample(range(60), 2))]:
            messages += [{"role": "user", "content": text}, {"role": "assistant", "content": "ok"}]
            rows.append({"messages": messages[:]})
            units.append(number)
    project.run(project.write("a.json", rows))
    assert_whole(units)


@pytest.mark.parametrize("same_answer", [True, False])
def test_a_short_question_under_two_contexts_is_in_one_split(project, same_answer):
    rows = [
        {
            "question": short(n // 2),
            "context": passage(n),
            "answer": short(-(n // 2 if same_answer else n) - 1),
        }
        for n in range(400)
    ]
    project.run(project.write("a.csv", rows))
    assert_whole([n // 2 for n in range(400)])


@pytest.mark.parametrize("replies", [2, 10])
def test_the_judged_replies_to_one_query_are_in_one_split(project, replies):
    rows = [
        {"query": short(n // replies), "response": sentence(-n - 1), "label": "PF"[n % 3 == 0]}
        for n in range(200)
    ]
    project.run(project.write("a.csv", rows), "--input=query", "--input=response", "--output=label")
    assert_whole([n // replies for n in range(200)])


@pytest.mark.parametrize(
    "tie",
    [
        lambda n: {"conversation_id": f"c{n // 4}"},
        lambda n: {"Session ID": n // 4},
        lambda n: {"id": f"m{n}", "parent_id": f"m{n - 1}" if n % 4 else ""},
        lambda n: {"id": n + 1, "parent_id": float(n) if n % 4 else 0},
        lambda n: {"metadata": json.dumps({"thread_id": n // 4})},
    ],
)
def test_turns_that_a_column_ties_are_in_one_split_and_count_as_one(project, tie):
    rows = [tie(n) | row for n, row in enumerate(pairs(240))]
    project.run(project.write("a.csv", rows))
    assert_whole([n // 4 for n in range(240)])
    data = load("a")
    assert data.score([{"id": id_, "score": 1} for id_ in data.test["id"]]).units == 9


def test_a_session_that_holds_most_rows_ties_nothing(project):
    rows = [{"session_id": n % 2} | row for n, row in enumerate(pairs(100))]
    assert_split_as_skynet(project, project.write("a.csv", rows))


def test_many_questions_about_a_few_passages_are_no_leak(project):
    rows = [
        {"question": f"{short(n)}?", "context": passage(n % 5), "answer": ["yes", "no"][n % 2]}
        for n in range(200)
    ]
    assert_split_as_skynet(project, project.write("a.csv", rows))


@pytest.mark.parametrize("length", [1, 5])
def test_under_a_stock_question_the_passage_is_what_is_asked(project, length):
    stock = ["What is the passage about?", "Who wrote the passage?"]
    texts = [" ".join(passage(f"{n} {part}") for part in range(length)) for n in range(100)]
    rows = [
        {"question": question, "context": text, "answer": short(f"{question} {n}")}
        for n, text in enumerate(texts)
        for question in stock
    ]
    assert_split_as_skynet(project, project.write("a.csv", rows))
    copies = [row | {"context": f"{row['context']} (copy)"} for row in rows[:100]]
    project.run(project.write("a.csv", rows + copies))
    assert homes()[:100] == homes()[200:]


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("yes, that is right", "yes that is right", True),
        ("that’s it", "that's it!", True),
        ("bye-bye", "Bye bye", True),
        ("add 1, 2", "add 1 2", True),
        ("is it 1.5", "is it 15", False),
        ("add -2", "add 2", False),
        ("2+2", "2-2", False),
        ("c++", "c", False),
        ("?", "!", False),
    ],
)
def test_texts_that_differ_only_in_punctuation_are_equal(project, one, other, is_same):
    project.write("test.csv", [{"text": other, "label": "a"}])
    path = project.write("a.csv", [{"text": one, "label": "a"}, *pairs(20)])
    report = project.preview(path, "--test-source=test.csv", "--leakage=warn")
    assert check(report, "leakage")["passed"] != is_same


def test_a_near_duplicate_with_a_wrong_label_stays_beside_it_and_is_listed(project):
    rows = pairs(200)
    copies = [
        {"text": f"{row['text']} please", "label": "abc"[(n + 1) % 3]}
        for n, row in enumerate(rows[:40])
    ]
    report = project.run(project.write("a.csv", rows + copies))
    assert homes()[:40] == homes()[200:]
    assert check(report, "conflicting_outputs")["count"] == 80
    assert "row 2, row 202" in check(report, "conflicting_outputs")["message"]


def test_a_unit_that_already_spans_train_and_val_stops_nothing(project):
    rows = [row | {"split": ["train", "val", "test"][n % 3]} for n, row in enumerate(pairs(60))]
    rows += [rows[0] | {"split": "val"}, rows[0] | {"split": ""}]
    project.run(project.write("a.csv", rows), "--split-column=split")
    assert (homes()[0], *homes()[60:]) == ("train", "val", "train")


def test_the_run_the_score_and_the_page_say_that_many_repeats_are_not_tested_on(project):
    dice = random.Random(0)
    rows = pairs(300) + dice.choices(pairs(20), k=300)
    said = project.cli("run", project.write("a.csv", rows)).stdout
    count = json.loads((project.store / "a/versions/000001.json").read_text())["repeats_kept_out"]
    project.run("a.csv", "--name=plain", "--leakage=off")
    kept_out = [
        n
        for n, ends in enumerate(zip(homes("plain"), homes(), strict=True))
        if ends[0] == "test" != ends[1]
    ]
    assert count == len([n for n in kept_out if rows.count(rows[n]) > 1])
    words = f"{count} rows were kept out of test"
    results = project.write("r.csv", [{"id": id_, "score": 1} for id_ in load("a").test["id"]])
    project.cli("report", "a", results, "--to=page.html")
    assert words in said
    assert words in project.cli("score", "a", results).output
    assert words in (project.folder / "page.html").read_text()
    assert "kept out" not in project.cli("run", project.write("b.csv", pairs(300))).stdout


def test_the_groups_of_the_golden_files_stay_together(project, shared, subtests):
    for entry in json.loads((shared / "golden" / "manifest.json").read_text(encoding="utf-8")):
        for seed in range(4) if "together" in entry else ():
            with subtests.test(entry["file"], seed=seed):
                name = f"{entry['file'][:6]}{seed}"
                path = shared / "golden" / entry["file"]
                project.run(path, *entry["args"], f"--name={name}", f"--seed={seed}")
                texts = {s: json.dumps(list(load(name).cases(s))) for s in SPLITS}
                for group in entry["together"]:
                    assert sum(any(text in texts[s] for text in group) for s in SPLITS) == 1
