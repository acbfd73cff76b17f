import io
import json
import random
import subprocess
import sys
from base64 import b64encode
from collections import Counter
from statistics import median

import pytest
from PIL import Image

from skynet_pipeline.dataset import load
from skynet_pipeline.display.page import page_of
from skynet_pipeline.display.page.subject import Subject
from skynet_pipeline.display.page.trust import trust_in
from skynet_pipeline.errors import SpecError
from skynet_pipeline.store.library import Store
from tests.project import pairs, sentence
from tests.report.pages import PICTURE, label, publish, report, results, two_variants


def percent(value):
    return f"{100 * value:.1f}%"


def ids_on(page):
    return {each.one("header").one("code").text for each in page.all("case")}


def source(project):
    return (project.folder / "page.html").read_text("utf-8")


def pinned(project, *more):
    """Twenty cases in each split, and some more that say where they go."""
    rows = [e | {"split": ("train", "val", "test")[at // 20]} for at, e in enumerate(pairs(60))]
    return publish(project, [*rows, *more], "--split-column", "split", "--leakage", "warn")


def test_the_figures_are_those_of_score(project):
    splits = publish(project, pairs(300))
    variants = two_variants(project, splits["val"] + splits["test"])
    (scores,) = project.lines("score", "data", *variants, "--json")
    page = report(project, *variants)

    verdict = page.all("section")[0]
    assert verdict.one("verdict").text == "new is better than old. Use new."
    assert [each.text for each in verdict.all("figures")] == [
        f"{percent(each['mean'])} {percent(each['low'])} to {percent(each['high'])}"
        for each in (*scores["results"][::-1], scores["baseline"])
    ]
    old, new = scores["results"]
    before = {each["value"]: each["mean"] for each in old["by"]}
    assert page.one("parts").rows() == [
        [
            part["value"],
            f"{100 * (part['mean'] - before[part['value']]):+.1f}",
            f"{part['cases']}" + "*" * part["small"],
            percent(before[part["value"]]),
            percent(part["mean"]),
        ]
        for part in sorted(new["by"], key=lambda part: part["mean"] - before[part["value"]])
    ]
    assert page.one("confusions").rows() == [
        [e["expected"], e["predicted"], str(e["count"])]
        for e in old["confusions"] + new["confusions"]
    ]


def test_each_dot_lies_at_its_score_on_the_axis(project):
    splits = publish(project, pairs(300))
    variants = two_variants(project, splits["test"])
    (scores,) = project.lines("score", "data", *variants, "--json")
    verdict = report(project, *variants).all("section")[0]

    ticks = [float(each.text.removesuffix("%")) / 100 for each in verdict.one("axis").all("span")]
    width = float(verdict.one("svg").attributes["viewbox"].split()[2])
    along = [float(each.attributes["d"].split()[1]) / width for each in verdict.all("dot")]
    assert [ticks[0] + each * (ticks[-1] - ticks[0]) for each in along] == pytest.approx(
        [each["mean"] for each in (*scores["results"][::-1], scores["baseline"])], abs=1e-4
    )


def test_the_cases_come_from_val_and_no_test_case_is_in_the_source(project):
    splits = publish(project, pairs(200))
    page = report(project, *two_variants(project, splits["val"] + splits["test"]))

    outcomes = {
        (True, True): "Failed by all",
        (True, False): "Fixed",
        (False, True): "Broken",
        (False, False): "Passed by all",
    }
    assert {
        each.one("header").one("code").text: each.one("tag").text for each in page.all("case")
    } == {case["id"]: outcomes[at % 2 == 0, at % 5 == 0] for at, case in enumerate(splits["val"])}
    for case in splits["test"]:
        assert case["input"]["text"] not in source(project)
        assert case["id"] not in source(project)


def test_results_for_test_alone_give_totals_and_advice_that_works(project):
    splits = publish(project, pairs(100))
    variants = two_variants(project, splits["test"])
    page = report(project, *variants)
    assert not page.all("case")
    assert "add a result for every val case" in page.text
    assert "pass --show-test" in page.text

    page = report(project, *variants, "--show-test")
    assert ids_on(page) == {each["id"] for each in splits["test"]}
    assert "These are test cases" in page.text


def test_a_val_case_that_gives_a_test_case_away_is_left_out(project):
    secret = sentence(50)
    splits = pinned(project, {"text": f"{secret}!", "label": "c", "split": "val"})
    cases = splits["val"] + splits["test"]
    quoting = next(each for each in cases if each["input"]["text"] == sentence(25))
    replies = [
        {"id": e["id"], "prediction": f"As in {sentence(51)}" if e is quoting else label(e)}
        for e in cases
    ]
    page = report(project, project.write("replies.json", replies))

    assert len(page.all("case")) == 19
    assert secret not in source(project)
    assert sentence(51) not in source(project)
    assert "2 cases are left out for being too like a test case" in page.text
    assert "1 test case leaks" in page.one("trust").text
    assert "Take care: 1 test case leaks" in page.all("section")[0].text


def test_a_class_that_only_test_has_is_not_named(project):
    rare = [{"text": sentence(n), "label": "embezzlement", "split": "test"} for n in (70, 71)]
    variants = two_variants(project, pinned(project, *rare)["test"])
    page = report(project, *variants)
    assert "embezzlement" not in source(project)
    assert ["(not shown)", "0", "0", "2"] in page.one("balance").rows()

    page = report(project, *variants, "--show-test")
    assert ["embezzlement", "0", "0", "2"] in page.one("balance").rows()


def test_without_results_it_shows_the_dataset_and_its_versions(project):
    rows = [each | {"text": each["text"] + " x" * (at % 9)} for at, each in enumerate(pairs(120))]
    publish(project, rows[:100])
    splits = publish(project, rows)
    page = report(project)

    assert [each.attributes["id"] for each in page.all("section")] == ["trust", "dataset"]
    counts = [Counter(map(label, each)) for each in splits.values()]
    assert page.one("balance").rows() == [[e, *(str(n[e]) for n in counts)] for e in "abc"]
    lengths = [[len(case["input"]["text"]) for case in each] for each in splits.values()]
    assert [each.text for each in page.one("lengths").all("figures")] == [
        f"median {round(median(each))} {min(each)} to {max(each)}" for each in lengths
    ]
    newest, oldest = page.all("versions")[0].rows()
    assert (newest[0], oldest[0]) == ("2", "1")
    assert newest[-1].startswith("20 added since version 1")
    (shown,) = project.lines("library", "show", "data", "--json")
    assert f"±{100 * shown['margin_of_error']:.1f} points" in page.one("trust").text
    assert str(project.folder) not in source(project)


def test_a_split_by_time_shows_its_periods(project):
    rows = [
        e | {"day": f"2026-{1 + at // 25:02}-{1 + at % 25:02}"} for at, e in enumerate(pairs(100))
    ]
    publish(project, rows, "--time-column=day", "--input=text", "--output=label")
    splits = report(project).all("splits")[0].text
    assert "2026-01-01 to " in splits
    assert " to 2026-04-25" in splits


@pytest.mark.parametrize(
    ("rows", "flags", "says"),
    [
        (40, ("--fractions", "0.8/0.2/0"), "Not held out"),
        (120, ("--leakage", "off"), "Leaks were not looked for"),
        (40, (), "Too few cases to be precise"),
    ],
)
def test_it_says_when_a_score_cannot_be_trusted(project, rows, flags, says):
    publish(project, pairs(rows), *flags)
    answers = report(project).all("answer")
    assert [e.one("h3").text for e in answers if "warning" in e.attributes["class"]] == [f"!{says}"]


def test_it_counts_the_retired_cases(project):
    rows = [e | {"split": ("train", "val", "test")[at // 20]} for at, e in enumerate(pairs(60))]
    publish(project, rows, "--split-column", "split")
    rows[-1]["split"] = "train"
    publish(project, rows, "--split-column", "split", "--retire")
    assert "1 case retired" in report(project).one("trust").text


def test_values_show_as_what_they_are(project):
    call = {"name": "refund", "arguments": {"order": 7}}
    turns = [
        {"role": "user", "content": "Привет"},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "function": call}]},
    ]
    tool = {"name": "refund", "description": "Pays back", "parameters": {"type": "object"}}
    rows = [
        each
        | {"earlier": turns, "tool": tool, "photo": PICTURE, "link": "https://example.com/a.png"}
        for each in pairs(40)
    ]
    inputs = [f"--input={each}" for each in ("text", "earlier", "tool")]
    flags = "--image=photo", "--image=link", "--output=label", "--compare=text"
    splits = publish(project, rows, *inputs, *flags)
    case = report(project, *two_variants(project, splits["val"]), "--split=val").all("case")[0]

    assert [each.text for each in case.all("turn")] == [
        "userПривет",
        'assistant calls refund{"order": 7}',
    ]
    assert json.loads(case.all("pre")[-1].raw) == tool
    assert [each.attributes["src"] for each in case.all("img")] == [PICTURE]
    assert "https://example.com/a.png The page does not fetch this image." in case.text


def test_large_images_are_shrunk(project):
    def photo(seed):
        pixels = random.Random(seed).randbytes(3 * 700 * 100)
        Image.frombytes("RGB", (700, 100), pixels).save(file := io.BytesIO(), "PNG")
        return "data:image/png;base64," + b64encode(file.getvalue()).decode()

    rows = [each | {"photo": photo(at)} for at, each in enumerate(pairs(4))]
    splits = publish(project, rows, "--input=text", "--image=photo", "--output=label")
    page = report(project, *two_variants(project, splits["train"]), "--split=train")
    sizes = [len(each.attributes["src"]) for each in page.all("img")]
    assert len(sizes) == len(splits["train"])
    assert max(sizes) < len(rows[0]["photo"]) / 4


def test_long_cases_are_left_out_to_keep_it_small_and_every_outcome_stays(project):
    splits = publish(project, pairs(900), "--fractions=0.1/0.8/0.1")
    cases = splits["val"]
    files = [
        project.write(
            f"{name}.json",
            [
                {"id": e["id"], "score": int(at != wrong), "prediction": "я<" * 2_000}
                for at, e in enumerate(cases)
            ],
        )
        for name, wrong in (("old", 0), ("new", len(cases) - 1))
    ]
    page = report(project, *files, "--split=val")

    assert len(source(project).encode()) < 5e6
    assert f"{len(cases) - len(page.all('case'))} cases are left out" in page.text
    assert [each.text for each in page.all("tag")[:2]] == ["Broken", "Fixed"]
    assert "я<" * 2_000 in page.all("case")[0].text


def test_a_very_long_reply_keeps_its_end(project):
    cases = publish(project, pairs(40))["val"]
    replies = [{"id": e["id"], "score": 1, "prediction": "x" * 31_000 + " 42"} for e in cases]
    case = report(project, project.write("a.json", replies), "--split=val").all("case")[0]
    assert "x 42" in case.text
    assert "1,003 characters left out" in case.text


def test_scores_that_are_not_right_or_wrong_are_higher_or_lower(project):
    cases = publish(project, pairs(100))["val"]
    files = [
        project.write(
            f"{n}.json", [{"id": e["id"], "score": rule(at)} for at, e in enumerate(cases)]
        )
        for n, rule in enumerate((lambda at: 3, lambda at: 2 + at % 3, lambda at: 3))
    ]
    page = report(project, *files, "--split=val")
    assert Counter(each.text for each in page.all("tag")) == {
        "Lower": 5,
        "Higher": 5,
        "Unchanged": 5,
    }
    assert "%" not in page.all("section")[0].one("axis").text


def test_a_plain_install_draws_the_plots(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    variant = results(project, "old", publish(project, pairs(100))["test"], lambda at: at % 2)
    assert report(project, variant).all("section")[0].all("dot")


def test_it_overwrites_no_input_and_refuses_flags_that_would_do_nothing(project):
    publish(project, pairs(40))
    assert ".html" in project.refusal("report", "data", "--to", "data.json", code=2)
    project.write("a.html", "id,score")
    assert "would be lost" in project.refusal("report", "data", "a.html", "--to=a.html", code=2)
    assert "--by" in project.refusal("report", "data", "--by=text", "--to=b.html", code=2)


def test_scores_of_another_version_are_refused(project):
    cases = publish(project, pairs(40))["test"]
    scores = load("data").score([{"id": each["id"], "score": 1} for each in cases])
    publish(project, pairs(50))
    with pytest.raises(SpecError, match="data@1, not of data@2"):
        page_of(Store.at().open("data"), scores)


def test_other_commands_load_neither_the_templates_nor_the_image_library():
    code = "from skynet_pipeline.cli.main import cli, sys; dict(cli.commands); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert "skynet_pipeline.cli.report" in loaded.stdout.split()
    assert not {"jinja2", "PIL"} & set(loaded.stdout.split())


def test_inputs_too_short_to_be_quoted_are_listed(project):
    splits = publish(project, [each | {"text": each["text"][:13]} for each in pairs(60)])
    page = report(project, *two_variants(project, splits["val"] + splits["test"]))
    assert ids_on(page) == {each["id"] for each in splits["val"]}


def test_only_what_was_audited_or_can_be_told_is_vouched_for(project):
    def answers():
        project.run(project.write("a.csv", pairs(40)))
        subject = Subject.of(Store.at(project.store).open("library:a"), shows_test=False)
        return {each.title: each for each in trust_in(subject, None).answers}

    first = answers()
    assert "Not audited" not in first["No leak found"].text
    assert first["No case had to leave test"].state == "note"
    assert answers()["No case had to leave test"].state == "good"
