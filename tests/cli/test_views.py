"""`preview`, `cases`, `init` and `diff`."""

import yaml

from tests.project import REPOSITORY, pairs, sentence


def test_preview_and_cases_write_nothing(project):
    path = project.write("a.csv", pairs(20))
    shown = project.cli("preview", path).stdout
    project.cli("cases", path, "--split=test")
    assert list(project.folder.iterdir()) == [path]
    first = min(
        project.cases(path, "--split=train"),
        key=lambda case: pairs(20).index(case["input"] | case["expected"]),
    )
    for words in ("output (guessed)", "train 14", first["input"]["text"], "points at 95%"):
        assert words in shown


def test_preview_says_what_run_then_does(project):
    path = project.write("a.csv", pairs(20))
    preview, report = project.preview(path), project.run(path)
    assert report.keys() - preview.keys() == {"status", "version", "splits_path", "exports"}
    assert preview.pop("columns")[0] == {
        "name": "text",
        "role": "input",
        "type": "text",
        "guessed": True,
    }
    assert preview.pop("checks") == report["checks"][:-1]
    assert preview.items() <= report.items()


def test_cases_needs_no_minimum_unless_it_splits(project):
    path = project.write("a.csv", pairs(1))
    assert len(project.cases(path)) == 1
    assert "at least 2" in project.refusal("cases", path, "--split=train")


def test_a_header_alone_does_not_pass_in_silence(project):
    result = project.cli("cases", project.write("a.csv", "q,a\n"))
    assert (result.stdout, "no rows" in result.stderr) == ("", True)


def test_init_writes_a_spec_that_runs(project):
    project.write(
        "in/My cases.csv", [{"no": sentence(n), "007": "x", "a: b": "y"} for n in range(9)]
    )
    project.cli("init", "in/My cases.csv", "--metadata=007", "--seed=3")
    text = (project.folder / "datasets" / "My cases.yaml").read_text()
    assert yaml.safe_load(text) == {
        "name": "My cases",
        "source": "../in/My cases.csv",
        "seed": 3,
        "columns": {"no": "input", "007": "metadata", "a: b": "output"},
    }
    assert "# stratify_by" in text
    assert project.run()["dataset"] == "My cases"
    assert "File exists" in project.refusal("init", "in/My cases.csv")


def test_init_leaves_the_sheet_open_so_that_a_second_one_is_asked_about(project):
    project.cli("init", REPOSITORY / "datasets" / "shapes.xlsx", "--image=photo", "--output=answer")
    spec = yaml.safe_load((project.folder / "datasets" / "shapes.yaml").read_text())
    assert (spec.get("sheet"), spec["columns"]["photo"]) == (
        None,
        {"role": "input", "type": "image"},
    )


def test_diff_lists_cases_added_removed_changed_and_moved(project):
    project.run(project.write("a.csv", pairs(20)), "--stable")
    rows = pairs(20, start=1)
    rows[4]["label"] = "corrected"
    project.run(project.write("a.csv", rows), "--stable")
    (found,) = project.lines("diff", "library:a@1", "library:a@2", "--json", "--show-test")
    inputs = [(e["kinds"], (e["new"] or e["old"])["input"]["text"]) for e in found["cases"]]
    assert inputs == [
        (["relabelled"], sentence(5)),
        (["added"], sentence(20)),
        (["removed"], sentence(0)),
    ]

    project.run("a.csv", "--no-stable", "--fractions=1/0/0")
    shown = project.cli("diff", "library:a@2", "library:a@3").stdout
    assert "a@2 → a@3: 6 moved; test has changed (3 moved)" in shown
    assert "test → train" in shown
