"""The files of ../shared/data/golden, each with the result that its manifest gives."""

import csv
import json

from skynet_pipeline import load
from tests.test_doubts import published


def by_first_options(project, args):
    """The arguments with which the file is published, and whether a question was asked."""
    for count in range(3):
        report = json.loads(project.cli("run", "--json", *args, code=None).stdout)
        if report["version"]:
            return count > 0
        assert report["doubts"], report
        args = [*args, *report["doubts"][0]["options"][0]["flags"]]
    return None


def marks(project, name, replies):
    """Whether `score` takes each reply for right, by its question."""
    found = {}
    for split in ("train", "val", "test"):
        asked = {
            case["id"]: reply
            for case in load(name).cases(split)
            for reply in replies
            if json.dumps(reply["question"]) in json.dumps(case["input"])
        }
        rows = [{"id": id_, "prediction": reply["prediction"]} for id_, reply in asked.items()]
        file = project.write("replies.json", rows)
        project.cli("score", name, file, "--split", split, "--details", "marks.csv", "--show-test")
        with (project.folder / "marks.csv").open(encoding="utf-8-sig") as stream:
            for row in csv.DictReader(stream):
                found[asked[row["id"]]["question"]] = row["status"] == "right"
    return found


def test_every_file_meets_its_manifest(project, shared, subtests):
    folder = shared / "golden"
    for entry in json.loads((folder / "manifest.json").read_text(encoding="utf-8")):
        with subtests.test(entry["file"]):
            name = entry["file"].partition(".")[0]
            args = [folder / entry["file"], *entry["args"]]
            if entry["may"] == ["stop"]:
                assert project.run(*args, code=1)["doubts"]
                continue
            was_asked = by_first_options(project, args)
            assert {False: "publish", True: "stop"}[was_asked] in entry["may"]
            found = published(name)
            if "cases" in entry:
                assert [case for _, case in found] == entry["cases"]
            texts = {
                split: [v for at, case in found if at == split for v in case["input"].values()]
                for split in ("train", "test")
            }
            assert all(text in texts["test"] for text in entry.get("test", ()))
            for group in entry.get("together", ()):
                assert not all(any(text in own for text in group) for own in texts.values())
            # Options that may be counted from 0 or from 1 stop `score`, and have their own test.
            if "replies" in entry and "stop" not in entry["may"]:
                wanted = {reply["question"]: reply["right"] for reply in entry["replies"]}
                assert marks(project, name, entry["replies"]) == wanted
