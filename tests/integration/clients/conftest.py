import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.exports.examples import ALL_TRAIN, AWKWARD, PNG, RICH, ap_document, export
from tests.project import REPOSITORY, Project

CLIENTS = REPOSITORY / ".tools" / "clients"
# promptfoo calls home even when told not to, so no client gets a network.
NO_NETWORK = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
QUIET = {
    "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "INSPECT_DISPLAY": "none",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
}


@dataclass
class Client:
    folder: Path

    def documented(self, heading):
        """The code blocks under a heading of the docs page."""
        page = (REPOSITORY / "docs" / "exports.md").read_text(encoding="utf-8")
        section = re.split(r"\n##+ ", page.split(f"\n### {heading}\n")[1])[0]
        return re.findall(r"(?s)```\w+\n(.*?)```", section)

    def means_in(self, pattern):
        """Each system's score in the one result file that matches, as `score` gives it."""
        [path] = self.folder.glob(pattern)
        [report] = Project(self.folder).lines("score", "quiz", path, "--json")
        return [each["mean"] for each in report["results"]]

    def shell(self, command, codes=(0,)):
        programs = [CLIENTS / "node/bin", CLIENTS / "promptfoo/node_modules/.bin"]
        path = os.pathsep.join(map(str, [*programs, os.environ["PATH"]]))
        result = subprocess.run(
            [*NO_NETWORK, "sh", "-c", command],
            cwd=self.folder,
            env=QUIET | {"PATH": path, "HOME": str(self.folder), "LANG": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert result.returncode in codes, result.stdout[-3000:] + result.stderr[-3000:]

    def python(self, code, then, environment="tools"):
        """Run the code in a client's environment, and give the value of the expression `then`."""
        report = f"import json\nwith open('seen.json', 'w') as seen:\n    json.dump(({then}), seen)"
        (self.folder / "example.py").write_text(f"{code}\n{report}\n", encoding="utf-8")
        self.shell(f"'{CLIENTS / environment}/bin/python' example.py")
        return json.loads((self.folder / "seen.json").read_text())


@pytest.fixture
def client(project):
    skip_or_fail = pytest.fail if os.environ.get("CI") else pytest.skip
    if not (CLIENTS / "promptfoo" / "installed").exists():
        skip_or_fail("the evaluation tools are not installed: run .ci/install-clients")
    if not shutil.which("unshare") or subprocess.run([*NO_NETWORK, "true"]).returncode:
        skip_or_fail("`unshare` cannot cut the evaluation tools off from the network")
    return Client(project.folder)


@dataclass
class Quiz:
    """The docs page's dataset, with the questions and answers of its test split."""

    report: dict
    cases: list

    @property
    def pairs(self):
        return [[*case["input"].values(), *case["expected"].values()] for case in self.cases]

    @property
    def share_of_fives(self):
        """The score of a model that always says 5."""
        share = sum(answer == "5" for _, answer in self.pairs) / len(self.cases)
        assert 0 < share < 1
        return share


@pytest.fixture(params=["awkward", "real"])
def quiz(request, project):
    if request.param == "real":
        source = request.getfixturevalue("shared") / "real" / "mgsm_ru.tsv"
        flags = [source, "--header-row", 0, "--fractions", "0.3/0.2/0.5", "--seed", 1]
    else:
        held_out = [{"question": text, "answer": text} for text in AWKWARD]
        project.write("test.json", [*held_out, {"question": "2 + 3", "answer": "5"}])
        project.write("rest.json", [{"question": f"{n} + 0", "answer": str(n)} for n in range(8)])
        flags = ["rest.json", "--test-source", "test.json"]
    report = project.run(*flags, "--name", "quiz")
    cases = project.cases("library:quiz", "--split", "test")
    if request.param == "awkward":
        assert {case["input"]["question"] for case in cases} > set(AWKWARD)
    return Quiz(report, cases)


@pytest.fixture
def rich(project):
    """Exports `rich-train`, which has every kind of criterion, and `photos-train`."""
    project.write("rich.json", ap_document(RICH.values()))
    project.run("rich.json", *ALL_TRAIN)
    photos = {"embedded": PNG, "linked": "https://example.com/a.png"}
    project.write("photos.csv", [{"q": q, "photo": url, "a": "5"} for q, url in photos.items()])
    project.run("photos.csv", "--input", "q", "--image", "photo", "--output", "a", *ALL_TRAIN)
    return lambda format_: [export(project, name, format_) for name in ("rich", "photos")]
