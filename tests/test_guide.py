"""The guide's commands, run as a reader types them, print what the guide and the README show."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.project import REPOSITORY, Project, without_random_suffixes

END_OF_STEP = "--- end of step ---"
#: A `sh` block, and the `text` block of its output if one follows at once.
STEP = re.compile(r"(?ms)^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?")
#: A run prints these lines only once it has taken a few seconds, as it may on a busy machine.
PROGRESS = re.compile(
    r"(?m)^tickets: (reading|making \d+ cases|splitting|checking the splits|publishing"
    r"|exporting \w+)\n"
)
GUIDE = (REPOSITORY / "docs" / "guide.md").read_text(encoding="utf-8")
STEPS = STEP.findall(GUIDE)


def follow_guide(folder):
    """What each step prints. They share one shell, which starts in a stand-in for the clone."""
    clone = Project(folder / "skynet-pipeline")
    clone.write("datasets/tickets.csv", (REPOSITORY / "datasets" / "tickets.csv").read_bytes())
    settings = Project(folder).write("gitconfig", "[user]\nname = test\nemail = test@example.com\n")
    foreign = ("SKYNET_PIPELINE_", "DAGSTER_", "GIT_")
    variables = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    variables |= {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "GIT_CONFIG_GLOBAL": str(settings),
        "GIT_CONFIG_NOSYSTEM": "1",
    }
    done = subprocess.run(
        ["sh", "-ec", "".join(f"{commands}echo '{END_OF_STEP}'\n" for commands, _ in STEPS)],
        cwd=clone.folder,
        env=variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout
    return PROGRESS.sub("", done.stdout).split(f"{END_OF_STEP}\n")[:-1]


@pytest.mark.skipif(not shutil.which("sh"), reason="the guide is written for a POSIX shell")
def test_the_guide_shows_what_its_commands_print(project):
    printed = follow_guide(project.folder)
    for (commands, shown), output in zip(STEPS, printed, strict=True):
        assert without_random_suffixes(output) == without_random_suffixes(shown), commands
    status = ["git", "-C", "evals", "status", "--porcelain", "--", "datasets", "tickets.csv"]
    assert subprocess.check_output(status) == b"", "the guide leaves a change uncommitted"


def test_every_block_of_the_guide_is_run_or_compared():
    assert "```" not in STEP.sub("", GUIDE)


def test_the_readme_is_a_shortened_guide():
    """Its commands are in the guide's order, with lines of their output. `…` ends a cut line."""
    readme = (REPOSITORY / "README.md").read_text(encoding="utf-8")
    session = re.search(r"(?s)```console\n(.*?)```", readme)[1]
    steps = iter(STEPS)

    def has(text, line):
        start, cut, _ = line.partition("…")
        return any(each.startswith(start) if cut else each == line for each in text.splitlines())

    for entry in re.split(r"(?m)^\$ ", session)[1:]:
        typed, *lines = entry.strip().splitlines()
        command = typed.partition("#")[0].strip()
        output = next((shown for commands, shown in steps if has(commands, command)), None)
        assert output is not None, command
        assert [line for line in lines if not has(output, line)] == []
