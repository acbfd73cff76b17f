"""The public files of ../shared/data/shapes, each with the result that its manifest gives."""

import json


def test_every_shape_gives_its_result(project, shared, subtests):
    for entry in json.loads((shared / "shapes" / "manifest.json").read_text()):
        with subtests.test(entry["file"]):
            args = ("cases", shared / "shapes" / entry["file"], *entry["args"])
            result = project.cli(*args, code=None if "says" in entry else int("refused" in entry))
            for words in (*entry.get("says", ()), *entry.get("refused", ())):
                assert words in result.stderr.lower()
            if result.exit_code and "says" in entry:
                assert project.doubts(*args[1:])
                continue
            cases = [json.loads(line) for line in result.stdout.splitlines()]
            if "cases" in entry:
                found = [{"input": each["input"], "expected": each["expected"]} for each in cases]
                assert json.dumps(found) == json.dumps(entry["cases"])
            if "outputs" in entry:
                assert list(cases[0]["expected"]) == entry["outputs"]
