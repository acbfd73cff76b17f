import os
import re
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import dagster as dg
import polars as pl
import pytest
from markdown_it import MarkdownIt

from tests.history.team import Checkout
from tests.orchestration.host import Host
from tests.orchestration.test_upstream import giving
from tests.project import REPOSITORY, pairs

SPEC = "datasets/d.yaml"


@pytest.fixture
def author(project, tmp_path):
    author = Checkout.new(tmp_path / "author", pairs(90))
    author.run()
    return author


def test_it_shows_old_and_new_values_and_publishes_nothing(author):
    rows, lock = pairs(90), author.lock.read_bytes()
    rows[0]["text"] += " please"
    rows[1]["label"] = "a"
    rows = [row | {"label": row["label"].replace("c", "cancel")} for row in rows[:-1]]
    author.save(rows)
    shown = author.cli("diff", SPEC, "--show-test").stdout
    old = pairs(1)[0]["text"]
    assert f'"{old}" → "{old} please"' in shown
    assert f'"b" → "a" for "{rows[1]["text"]}"' in shown
    assert shown.count('"c" → "cancel"') == 1
    assert '"c" → "cancel" in 29 cases' in shown
    assert '"cancel" 0.0% → 32.6%' in shown
    assert (author.lock.read_bytes(), len(list(author.store.glob("d/versions/*")))) == (lock, 1)

    (found,) = author.lines("diff", SPEC, "--json", "--show-test")
    assert len(found["cases"]) == 32
    assert [found["cases"][0][side]["input"]["text"] for side in ("old", "new")] == [
        old,
        rows[0]["text"],
    ]
    assert found["changes"] == author.run("--accept")["changes"]
    (saved,) = author.lines("diff", "library:d@1", "library:d", "--json", "--show-test")
    assert saved["cases"] == found["cases"]


def test_a_data_file_is_read_and_split_as_the_other_side_is(author):
    author.configure(columns={"text": "input", "label": "output"})
    author.run()
    author.write("reworked.json", [row | {"note": "x"} for row in reversed(pairs(91))])
    for old in (SPEC, "library:d"):
        changes = author.lines("diff", old, "reworked.json", "--json")[0]["changes"]
        assert (changes["added"], changes["edited"], changes["moved"]) == (1, 0, 0)


def test_two_files_need_no_store_and_a_large_change_stays_short(project):
    project.write("a.csv", pairs(2000))
    project.write(
        "b.csv", [row | {"label": str(n)} for n, row in enumerate(pairs(2000, start=1000))]
    )
    shown = project.cli("diff", "a.csv", "b.csv", "--stable").stdout
    assert "1,000 added, 1,000 removed, 1,000 relabelled;" in shown
    assert len(shown.splitlines()) < 40
    assert "no case has changed" in project.cli("diff", "a.csv", "a.csv").stdout
    assert "Name the old side" in project.refusal("diff", "a.csv")
    assert not project.store.exists()


def test_the_gate_does_not_stop_a_diff(author):
    author.configure(fail_on=["large_change"])
    author.save(pairs(10))
    assert "80 removed" in author.cli("diff", SPEC).stdout


@pytest.mark.parametrize("source", ["in/a.csv", "in/*.csv"])
def test_a_name_alone_is_compared_with_its_sources_as_they_are_now(project, source):
    def save(rows):
        project.write("in/a.csv", [{"kind": "x", **row, "note": "n"} for row in rows])

    save(pairs(60))
    flags = ("--name=a", "--input=text", "--output=label", "--where=kind=x", "--store=kept")
    project.run(source, *flags)
    command = ("diff", "library:a", "--store", project.folder / "kept")
    assert "no case has changed" in project.cli(*command).stdout
    save(pairs(30))
    with chdir("in"):
        assert ": 30 removed;" in project.cli(*command).stdout
    assert "no case has changed" in project.cli("diff", "library:a@1", "--store=kept").stdout


def test_an_asset_is_compared_as_it_last_came(project):
    spec = project.spec("d", source="asset:raw/tickets", fail_on=["large_change"])
    with dg.DagsterInstance.ephemeral(settings={"telemetry": {"enabled": False}}) as instance:
        for count in (60, 30):
            upstream = giving(pl.DataFrame(pairs(count)))
            Host(project, instance).run("*", upstream, succeeds=count == 60)
    for targets in (["library:d"], ["library:d@1", spec]):
        assert ": 30 removed;" in project.cli("diff", *targets).stdout


def test_markdown_leaves_out_test_cases_unless_asked(author):
    rows, homes = pairs(90), author.rows_by_split()
    secret, open_ = (rows[homes[split][0]] for split in ("test", "train"))
    secret["label"], open_["label"] = "hush", "loud"
    gone = rows.pop(homes["test"][1])
    author.save(rows)
    comment = author.cli("diff", SPEC, "--markdown").stdout
    assert open_["text"] in comment
    assert not any(row["text"] in comment for row in (secret, gone))
    everything = author.cli("diff", SPEC, "--markdown", "--show-test").stdout
    assert all(row["text"] in everything for row in (secret, gone))


@pytest.mark.parametrize(
    "text", ["**b** <img src=x> [l](u) @all #1", "a ``` b ` | c \\", "`x`", "x\n\n# title\n- item"]
)
def test_cell_text_stays_text_in_markdown(author, text):
    author.save([*pairs(45), {"text": text, "label": text}, *pairs(45, start=45)])
    comment = author.cli("diff", SPEC, "--markdown", "--show-test").stdout
    blocks = MarkdownIt("commonmark").enable("table").parse(comment)
    spans = [span for block in blocks for span in block.children or ()]
    assert text.replace("\n", "\\n") in [s.content for s in spans if s.type == "code_inline"]
    assert {s.type for s in spans} <= {"text", "code_inline", "strong_open", "strong_close"}
    assert sum(block.type == "heading_open" for block in blocks) == 1


def test_the_pull_request_recipe_of_the_manual_works_without_a_store(project, tmp_path):
    manual = (REPOSITORY / "docs/changes.md").read_text().partition("## In a pull request")[2]
    recipe = re.search(r"(?s)```sh\n(.*?)```", manual)[1].replace("support", "d")
    main = Checkout.new(tmp_path / "main", pairs(90))
    main.run()
    branch = main.clone(tmp_path / "branch")
    branch.save(pairs(93)[1:])

    def ci(name):
        job = branch.clone(tmp_path / name / "job")
        job.git("fetch", main.folder, "+main:refs/remotes/origin/main")
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        command = ["sh", "-ec", recipe]
        done = subprocess.run(
            command, cwd=job.folder, env=os.environ | {"PATH": path}, capture_output=True
        )
        return done.returncode, job.folder / "comment.md"

    assert ci("stale")[0] == 1
    branch.run()
    code, comment = ci("locked")
    assert code == 0
    assert "3 added, 1 removed;" in comment.read_text()
