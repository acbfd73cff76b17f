"""The page, the terminal and Markdown open with one decision, and say what to do next."""

import re

import pytest

from skynet_pipeline import load
from tests.project import pairs
from tests.report.pages import label, publish, report, results


def every(count, start=0):
    return lambda at: at % count == start


def openings(project, *args):
    """The page's headline and next step, once the other forms are seen to agree."""
    page = report(project, *args)
    headline, step = page.all("section")[0].one("verdict").text, page.all("next")[0].text
    said = project.cli("score", "data", *args, code=None).stdout
    assert said.split("\n\n")[1].startswith(headline + "\n")
    markdown = project.cli("score", "data", *args, "--markdown", code=None).stdout
    assert re.sub(r"` (\w) `", r"\1", markdown).startswith(f"### {headline}\n")
    return headline, step


@pytest.mark.parametrize(
    ("wrong", "headline", "step"),
    [
        ((every(2), every(9)), "b is better than a. Use b.", "Switch to b"),
        ((every(9), every(2)), "b is worse than a. Keep a.", "Mend what b got worse in"),
        ((every(5), every(5, 1)), "This test cannot tell b from a. Keep a.", "cost or speed"),
        (
            (every(2), every(3), every(50), every(4)),
            "c is the best, and beats the runner-up, d. Use c.",
            "Switch to c",
        ),
        (
            (every(2), every(10), every(9, 1)),
            "b is better than a, and too close to call with the runner-up, c. Use b.",
            "If c is cheaper",
        ),
        (
            (every(50), every(2), every(3)),
            "a is the best, and beats the runner-up, c. Keep a.",
            "Mend what c got worse in",
        ),
    ],
)
def test_the_headline_says_what_to_ship(project, wrong, headline, step):
    cases = publish(project, pairs(600))["test"]
    variants = [results(project, "abcd"[at], cases, rule) for at, rule in enumerate(wrong)]
    found, next_step = openings(project, *variants)
    assert found == headline
    assert step in next_step


def test_the_plot_is_ranked_and_a_failed_gate_holds_the_winner_back(project):
    project.write("data.json", pairs(600))
    project.spec("data", source="../data.json", require=["score >= 0.99"])
    project.run()
    cases = list(load("data").cases("test"))
    wrong = {"a": every(2), "b": every(20), "c": every(4)}
    variants = [results(project, name, cases, rule) for name, rule in wrong.items()]
    assert openings(project, *variants)[0].endswith("But the gate fails, so keep a for now.")
    verdict = report(project, *variants).all("section")[0]
    assert [who.one("b").text for who in verdict.all("who")[:3]] == ["b", "c", "a"]
    assert ">= 0.99 is required" in verdict.one("gate").text


def test_the_size_to_grow_to_is_that_of_the_whole_dataset(project):
    cases = publish(project, pairs(400))["test"]
    variants = results(project, "a", cases, every(4)), results(project, "b", cases, every(7, 1))
    sizes = re.search(
        r"from 400 to about (\S+) cases.*about (\S+)\.", openings(project, *variants)[1]
    )
    in_all, in_test = (int(size.replace(",", "")) for size in sizes.groups())
    assert in_all * len(cases) / 400 == pytest.approx(in_test, rel=0.1)


def test_trust_covers_labels_partial_results_a_judge_and_checks_that_did_not_run(project):
    rows = pairs(200)
    cases = publish(project, [*rows, rows[0] | {"label": "b"}])["test"]
    judged = project.write("a.json", [{"id": case["id"], "score": 1} for case in cases[3:]])
    page = report(project, judged, "--partial")
    warned = [e.one("h3").text for e in page.all("answer") if "warning" in e.attributes["class"]]
    assert set(warned) >= {
        "!No person has checked the judge",
        "!3 cases are not scored",
        "!Some expected answers may be wrong",
    }
    passed, idle = page.all("checks")[0].all("details")
    assert "paraphrases" in idle.text
    assert "Not audited" not in passed.text


def test_a_table_by_another_column_has_its_name_and_leads_to_its_cases(project):
    rows = [row | {"channel": ("mail", "chat")[at % 2]} for at, row in enumerate(pairs(200))]
    splits = publish(project, rows, "--input=text", "--output=label")
    cases = splits["val"] + splits["test"]
    old = results(project, "old", cases, lambda at: False)
    new = results(project, "new", cases, lambda at: label(cases[at]) == "a")
    page = report(project, old, new, "--by=channel")
    assert page.one("parts").one("h3").text == "By channel, what got worse first"
    assert {case.attributes["data-class"] for case in page.all("case")} == {"mail", "chat"}
    assert report(project, old, new).one("parts").rows()[0][:2] == ["a", "-100.0 surely worse"]
