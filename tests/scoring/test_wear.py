"""The store remembers how many variants a test has seen."""

import random
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from skynet_pipeline import load, split
from skynet_pipeline.store import files
from tests.project import pairs

pytestmark = pytest.mark.filterwarnings("ignore::skynet_pipeline.errors.PipelineWarning")
WEAR = "could be chance. Tune on val, or add cases."
#: The seed of a first prompt that happens to do a little worse than it should.
UNLUCKY = 237


def published(rows, **keys):
    return split(rows, name="a", input="text", output="label", fractions="0.25/0.25/0.5", **keys)


def replies(seed, share=0.7, name="test"):
    dice = random.Random(seed)
    return [
        {"id": id_, "score": int(dice.random() < share)} for id_ in getattr(load("a"), name)["id"]
    ]


def tried(project, seed, *flags):
    path = project.write("r.json", replies(seed))
    return project.lines("score", "library:a", path, "--json", *flags)[0]["variants_tried"]


def listed(project, name="a"):
    return project.lines("library", "show", name, "--json")[0]["scorings"]


def test_a_lucky_win_among_19_equal_prompts_is_called_into_question(project):
    published(pairs(300))
    first, wins = project.write("first.json", replies(UNLUCKY)), []
    for number in range(1, 20):
        args = ("score", "library:a", first, project.write("new.json", replies(number)))
        (scores,) = project.lines(*args, "--json")
        assert scores["variants_tried"] == number + 1
        (comparison,) = scores["comparisons"]
        is_win = comparison["verdict"] == "better"
        is_lucky = is_win and number > 1 and comparison["p_value"] * (number + 1) >= 0.05
        assert (WEAR in " ".join(project.cli(*args).stdout.split())) == is_lucky
        wins += [(number, scores)] if is_lucky else []
    assert wins

    real = project.write("real.json", replies(99, share=0.98))
    said = " ".join(project.cli("score", "library:a", first, real).stdout.split())
    assert "is better than" in said
    assert WEAR not in said

    number, worn = wins[-1]
    shutil.rmtree(project.store / "a" / "scorings")
    project.write("new.json", replies(number))
    assert project.lines(*args, "--json") == [worn | {"variants_tried": 2}]


def test_the_same_replies_count_once_in_any_file_and_val_counts_for_nothing(project):
    data = published(pairs(60))
    rows = [{"id": id_, "prediction": "a secret reply"} for id_ in data.test["id"]]
    on_val = [{"id": id_, "prediction": "b"} for id_ in data.val["id"]]
    assert data.score(on_val, split="val").variants_tried is None
    assert data.score(rows).variants_tried == 1
    path = project.write("other.csv", on_val + rows[::-1])
    project.cli("report", "library:a", path, "--to=page.html")
    assert project.lines("score", "library:a", path, "--json")[0]["variants_tried"] == 1
    (record,) = listed(project)
    assert (record["cases"], record["test_digest"]) == (30, data.score(rows).digest)
    assert record["replies_digest"] in project.cli("library", "show", "a").stdout
    saved = "".join(path.read_text() for path in (project.store / "a" / "scorings").iterdir())
    assert not any(
        text in saved for text in ["secret", *data.test["id"], *(row["text"] for row in pairs(60))]
    )


@pytest.mark.parametrize("count", [100, 1500])
def test_wear_lasts_while_the_test_is_mostly_the_same(project, count):
    published(pairs(count))
    assert [tried(project, seed) for seed in (1, 2)] == [1, 2]
    published(pairs(count + count // 5), accept=True)
    project.cli("library", "prune", "--keep=1", "--yes")
    assert tried(project, 3) == 3
    published(pairs(count * 4), accept=True)
    assert (tried(project, 4), len(listed(project))) == (1, 4)
    project.cli("library", "prune", "--keep=1", "--yes")
    assert [record["version"] for record in listed(project)] == [3]


@pytest.mark.parametrize("place", ["folder", "memory://wear"])
def test_racing_scorers_lose_no_record_and_records_follow_their_dataset(
    project, monkeypatch, place
):
    monkeypatch.setenv("SKYNET_PIPELINE_STORE", place)
    data = published(pairs(60))
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(data.score, [replies(seed) for seed in range(6)]))
    assert tried(project, 0) == 6
    project.cli("library", "rename", "a", "b")
    assert len(listed(project, "b")) == 6
    project.cli("library", "delete", "b", "--yes")
    assert set(files.files_under(files.locate(place))) <= {".gitignore"}


def test_damaged_records_and_a_store_that_cannot_be_written_still_score(project, monkeypatch):
    published(pairs(60))
    tried(project, 1)
    for path in (project.store / "a" / "scorings").iterdir():
        path.write_bytes(b"\xff")

    def refuse(*args, **keys):
        raise PermissionError("read-only")

    monkeypatch.setattr(files, "write", refuse)
    assert [tried(project, seed) for seed in (2, 3)] == [2, 2]
    assert listed(project) == []


def test_git_ignores_the_records_in_a_shared_store_of_an_earlier_release(project):
    subprocess.run(["git", "init", "-q"], check=True)
    project.write("skynet_store/mine.txt", "mine")
    published(pairs(60))
    path = project.store / "a" / ".gitignore"
    path.write_text("".join(e for e in path.read_text().splitlines(True) if "scorings" not in e))
    tried(project, 1)
    seen = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard", "skynet_store"])
    assert seen.split() == [b"skynet_store/mine.txt"]
    project.cli("library", "delete", "a", "--yes")
    assert not path.parent.exists()
