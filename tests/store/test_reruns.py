"""What a run that publishes nothing changes, and versions that another release saved."""

import json
from hashlib import sha256
from pathlib import Path

import pytest
from openpyxl import load_workbook

from skynet_pipeline import load
from skynet_pipeline.errors import StoreError
from tests.project import check, pairs
from tests.store.releases import run_other_release


def test_the_library_shows_what_the_latest_run_found(project):
    path = project.write("a.csv", pairs(30) * 2)
    project.run(path, "--leakage=off")
    report = project.run(path, "--leakage=warn")
    assert report["status"] == "unchanged"
    (shown,) = project.lines("library", "show", "a", "--json")
    assert check(shown, "leakage") == check(report, "leakage")
    found = project.lines("library", "show", "a", "--leakage", "--json")
    assert len({pair["test_id"] for pair in found}) == check(report, "leakage")["count"] > 0

    project.run(project.write("a.csv", pairs(70)), "--accept", "--retire")
    assert project.lines("library", "show", "a@1", "--leakage", "--json") == found


def test_a_leaked_pair_has_the_same_rows_in_the_warning_and_in_the_library(project):
    rows = pairs(40)
    project.write("test.csv", rows[5:6])
    report = project.run(project.write("a.csv", rows), "--test-source=test.csv", "--leakage=warn")
    assert "test.csv row 2 and a.csv row 7" in check(report, "leakage")["message"]
    line = project.cli("library", "show", "a", "--leakage").stdout.splitlines()[1]
    assert "test.csv row 2" in line
    assert "a.csv row 7" in line


def test_a_mended_exporter_rewrites_its_files(project, tmp_path_factory):
    arguments = (project.write("a.csv", pairs(20)), "--export=jsonl")
    fault = ("exports/jsonl.py", "getvalue())", r'getvalue().replace(b"}\n", b"} \n"))')
    report = run_other_release(tmp_path_factory.mktemp("old"), *fault, *arguments, "--json")
    file = Path(json.loads(report)["exports"]["jsonl"][0])
    assert b"} \n" in file.read_bytes()
    assert project.run(*arguments)["status"] == "unchanged"
    assert b"} \n" not in file.read_bytes()
    written = file.stat().st_mtime_ns
    project.run(*arguments)
    assert file.stat().st_mtime_ns == written


def test_a_workbook_gains_a_steering_column_though_the_version_is_unchanged(project):
    rows = [row | {"team": f"team {at}"} for at, row in enumerate(pairs(20))]
    arguments = (project.write("a.csv", rows), "--skip=team", "--export=xlsx")
    project.run(*arguments)
    report = project.run(*arguments, "--group-by=team")
    assert report["status"] == "unchanged"
    train = load_workbook(report["exports"]["xlsx"][0])["train"]
    assert "team" in next(train.values)


def test_a_version_whose_spec_has_keys_of_a_later_release_opens(project):
    project.run(project.write("a.csv", pairs(20)), "--seed=3")
    path = project.store / "a/versions/000001.json"
    manifest = json.loads(path.read_text())
    del manifest["sha256"]
    manifest["spec"] |= {"novelty": 1, "exports": ["hologram"], "fail_on": ["new_check"]}
    manifest["sha256"] = sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()
    path.write_text(json.dumps(manifest))
    [path] = project.store.glob("a/exports/*/last-run.json")
    saved = {"spec": manifest["spec"], "rerun": {"of": "another shape"}}
    path.write_text(json.dumps(json.loads(path.read_text()) | saved))

    assert len(project.cases("library:a")) == 20
    project.cli("export", "a", "--format=jsonl", "--to=out")
    assert (
        "'novelty', which this release ignores"
        in project.cli("cases", "library:a", "--seed=1").stderr
    )
    assert project.run("a.csv", "--seed=3")["status"] == "unchanged"


def test_load_takes_a_version_as_text_and_explains_anything_else(project):
    project.run(project.write("a.csv", pairs(20)))
    assert load("a", version="1").version == 1
    for wrong in ("latest", 1.5, True):
        with pytest.raises(StoreError, match="Give a number"):
            load("a", version=wrong)


@pytest.mark.parametrize(
    "text", ["source: library:my-data@1", "source: library:My_Data@v1\nsead: ["]
)
def test_prune_keeps_a_version_that_a_spec_reads_under_any_spelling(project, text):
    for size in (10, 12, 14):
        project.run(project.write("my_data.csv", pairs(size)))
    project.write("datasets/reader.yaml", text)
    (report,) = project.lines("library", "prune", "--keep=1", "--yes", "--json")
    assert report["versions"] == [2]
