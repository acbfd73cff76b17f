import base64

import pytest

from skynet_pipeline import load
from skynet_pipeline.store import files
from tests.project import REPOSITORY, check, pairs, sentence
from tests.store.saved import assert_whole, build_and_export, contents, leftovers, publish, spec_for

RUN_ID = "0b0e3c9e-5a55-4c56-9d0e-0123456789ab"


def library(project, *args):
    return project.lines("library", *args, "--json")


def test_list_gives_each_dataset_with_its_latest_version(project, store):
    assert "has no datasets yet" in project.cli("library", "list").stdout
    publish(project, 10, 20)
    publish(project, 10, name="Відгуки [2024]")
    assert [(row["dataset"], row["key"], row["versions"]) for row in library(project, "list")] == [
        ("qa", "qa", [1, 2]),
        ("Відгуки [2024]", "vidguki_2024", [1]),
    ]
    rows = project.cli("library", "list").stdout.splitlines()
    assert rows[1].split()[:6] == ["qa", "qa", "2", "14", "3", "3"]
    assert "Відгуки [2024]" in rows[2]


def test_show_gives_the_latest_version_or_the_one_named(project, store):
    first = publish(project, 20, name="My Set")
    publish(project, 40, name="My Set")
    for name in ("My Set", "my  set", "my_set", "library:My Set"):
        assert library(project, "show", name)[0]["version"] == 2
    (shown,) = library(project, "show", "my_set@1")
    assert shown["counts"] == {"train": 14, "val": 3, "test": 3}
    assert (shown["versions"], shown["splits_path"]) == ([1, 2], str(first.splits_path))
    assert check(shown, "test_isolation")["passed"]
    assert "My Set: version 1" in project.cli("library", "show", "My Set@1").stdout


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("nope", "It holds 'qa'"),
        ("../qa/data", "has no dataset"),
        ("qa@3", "does not exist"),
        ("qa@0", "does not exist"),
    ],
)
def test_what_is_not_there_is_refused_with_what_is(project, store, name, message):
    publish(project, 10)
    assert message in project.refusal("library", "show", name)


def test_rename_takes_the_versions_and_the_history_along(project, store):
    publish(project, 20, 30)
    assert library(project, "rename", "qa", "New Name") == [
        {"dataset": "New Name", "key": "new_name"}
    ]
    assert [row["dataset"] for row in library(project, "list")] == ["New Name"]
    assert publish(project, 60, name="New Name").number == 3
    assert list(assert_whole("new_name")) == [1, 2, 3]
    assert [load("New Name", number).name for number in (1, 2, 3)] == ["New Name"] * 3
    assert files.files_under(store / "qa") == []


def test_rename_can_change_only_the_spelling(project, store):
    publish(project, 10)
    project.cli("library", "rename", "qa", "QA!")
    assert (load("qa").name, list(assert_whole())) == ("QA!", [1])


def test_rename_refuses_a_name_that_is_taken_or_blank(project, store):
    publish(project, 10)
    publish(project, 12, name="other")
    before = contents(store)
    assert "belongs to 'other'" in project.refusal("library", "rename", "qa", "Other")
    assert "blank" in project.refusal("library", "rename", "qa", " ", code=2)
    assert contents(store) == before


@pytest.mark.parametrize(
    ("stem", "keys"),
    [
        ("qa", {"source": "qa.csv"}),
        ("qa", {"broken": True}),
        ("user", {"source": "qa.csv", "key": "QA"}),
        ("user", {"source": "library:qa@1"}),
        ("user", {"source": "qa.csv", "test_source": "library:QA"}),
    ],
)
def test_rename_refuses_while_a_spec_uses_the_name(project, store, stem, keys):
    publish(project, 10)
    project.spec(stem, **keys)
    assert f"{stem}.yaml uses 'qa'" in project.refusal("library", "rename", "qa", "new")


@pytest.mark.parametrize("command", [["delete", "qa"], ["prune", "--keep", 1]])
def test_what_destroys_data_asks_first(project, store, command):
    publish(project, 10, 12)
    before = contents(store)
    for answer in ("n\n", "\n", ""):
        assert (
            "nothing was removed" in project.cli("library", *command, stdin=answer, code=1).stderr
        )
    assert contents(store) == before
    project.cli("library", *command, stdin="y\n")
    assert 1 not in assert_whole()


def test_delete_removes_one_dataset_and_its_history(project, store):
    publish(project, 10, 12)
    publish(project, 10, name="qa2")
    assert library(project, "delete", "qa", "--yes") == [{"dataset": "qa", "versions": [1, 2]}]
    assert files.files_under(store / "qa") == []
    assert list(assert_whole("qa2")) == [1]
    assert publish(project, 10).number == 1


@pytest.mark.parametrize(
    "command", [["delete", "qa@1", "-y"], ["rename", "qa@1", "x"], ["prune", "qa@1"]]
)
def test_one_version_is_not_taken_for_its_dataset(project, store, command):
    publish(project, 10)
    assert "names one version" in project.refusal("library", *command, code=2)
    assert list(assert_whole()) == [1]


def test_pruning_keeps_the_split_of_a_case_that_has_left(project, store):
    def homes():
        splits = ("train", "val", "test")
        return {case["id"]: split for split in splits for case in load("qa").cases(split)}

    publish(project, 60)
    first = homes()
    publish(project, 20, 21)
    (pruned,) = library(project, "prune", "--keep", 1, "--yes")
    assert (pruned["versions"], leftovers()) == ([1, 2], [])
    assert "version 1 of 'qa' was pruned" in project.refusal("library", "show", "qa@1")
    project.cli("library", "verify")
    assert build_and_export(spec_for(project, pairs(60)[::-1])).version.number == 4
    assert homes() == first


def test_pruning_keeps_a_version_that_a_spec_reads(project, store):
    publish(project, 10, 11, 12)
    project.spec("frozen", source="library:qa@1")
    assert library(project, "prune", "--keep", 1, "--yes")[0]["versions"] == [2]


def test_the_scratch_files_of_a_run_go_once_they_are_old(project, store):
    publish(project, 10)
    files.write(store / f"qa/runs/{RUN_ID}/table.arrow", b"rows")
    files.write(store / f"qa/runs/{RUN_ID}.version", b"1")
    files.write(store / f"qa/runs/{RUN_ID}-source/upstream.parquet", b"rows")
    assert library(project, "prune")[0]["leftovers"] == 0
    assert library(project, "prune", "--older-than", 0)[0]["leftovers"] == 3
    assert (leftovers(), list(assert_whole())) == ([], [1])


def test_files_that_the_store_did_not_write_are_never_removed(project, store):
    names = [
        "data/2024-01/a.csv",
        "runs/best/model.bin",
        "exports/draft-report/a",
        "versions/a.json",
    ]
    theirs = {f"{folder}/{name}": b"mine" for folder in ("qa", "thesis") for name in names}
    for name, data in theirs.items():
        files.write(store / name, data)
    publish(project, 10)
    project.cli("library", "prune", "--older-than", 0)
    project.cli("library", "delete", "qa", "--yes")
    assert contents(store) == theirs


def test_a_store_whose_path_looks_like_a_glob_is_only_itself(project, store, monkeypatch):
    for name in ("v1", "v[1]"):
        monkeypatch.setenv("SKYNET_PIPELINE_STORE", f"{store}/{name}")
        publish(project, 10)
    project.cli("library", "delete", "qa", "--yes")
    assert files.files_under(store / "v[1]") in ([], [".gitignore"])
    project.cli("library", "verify", "--store", store / "v1")


def test_a_saved_dataset_is_a_source_after_its_file_is_gone(project, store):
    rows = [{"note": f"n{n}", "tags": [n, {"a": None}]} | row for n, row in enumerate(pairs(20))]
    source = project.write("qa.json", rows)
    project.run(source, "--input", "text", "--output", "label")
    expected = project.cases("library:qa")
    project.write("qa.json", rows[:10])
    project.run(source, "--input", "text", "--output", "label", "--accept")
    source.unlink()

    same = project.spec("same", source="library:qa@1")
    other = project.spec("other", source="library:qa", columns={"note": "input", "tags": "output"})
    project.run(same)
    project.run(other)
    assert project.cases("library:same") == expected
    assert [(case["input"], case["expected"]) for case in project.cases("library:other")] == [
        ({"note": row["note"]}, {"tags": row["tags"]}) for row in rows[:10]
    ]


def test_a_saved_dataset_can_be_appended_to(project, store):
    publish(project, 10)
    project.write("more.csv", pairs(5, start=10))
    cases = project.cases(project.spec("both", source=["library:qa", "../more.csv"]))
    assert [case["input"]["text"] for case in cases] == list(map(sentence, range(15)))


def test_a_saved_dataset_keeps_its_images_after_their_files_are_gone(project, store):
    images = [path.read_bytes() for path in sorted((REPOSITORY / "datasets/photos").iterdir())]
    paths = [project.write(f"photos/{n}.png", data) for n, data in enumerate(images)]
    rows = [{"photo": f"photos/{n}.png"} | row for n, row in enumerate(pairs(len(images)))]
    rows.insert(2, {"photo": "photos/none.png", "text": "lost", "label": "a"})
    paths.append(project.write("qa.csv", rows))
    project.run("qa.csv", "--image", "photo", "--output", "label")
    for path in paths:
        path.unlink()

    columns = {"photo": {"type": "image"}, "text": "output"}
    project.run(project.spec("copy", source="library:qa", columns=columns))
    project.cli("library", "delete", "qa", "--yes")
    report = project.run(project.spec("again", source="library:copy"))
    assert [each["case"] for each in report["skipped"]] == [3]
    uris = [case["input"]["photo"] for case in project.cases("library:again")]
    assert [base64.b64decode(uri.partition(",")[2]) for uri in uris] == images


def test_a_source_that_is_not_in_the_library_is_refused(project, store):
    publish(project, 10)
    assert "has no dataset 'gone'" in project.refusal(
        "run", project.spec("a", source="library:gone")
    )
    assert "does not exist" in project.refusal("run", project.spec("a", source="library:qa@2"))
