"""A user's folder, driven through the command line."""

import csv
import io
import json
import random
import re
from dataclasses import dataclass
from pathlib import Path

import yaml
from click.testing import CliRunner

from skynet_pipeline.cli.main import cli

REPOSITORY = Path(__file__).parents[1]


def sentence(number):
    """A text that is no near-duplicate of that of any other number."""
    letters = random.Random(number)
    return " ".join("".join(letters.choices("abcdefghijklmnopqrstuvwxyz", k=6)) for _ in range(6))


def pairs(count, start=0):
    return [{"text": sentence(n), "label": "abc"[n % 3]} for n in range(start, start + count)]


def csv_text(rows, **dialect):
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return buffer.getvalue()


def without_random_suffixes(text):
    """The name of a version's folder has a random part."""
    return re.sub(r"(?<=/\d{6}-)[0-9a-f]{8}\b", "RANDOM", text)


def check(report, name):
    """The result of one check in what `--json` printed."""
    return next(each for each in report["checks"] if each["name"] == name)


@dataclass
class Project:
    folder: Path

    @property
    def store(self):
        return self.folder / "skynet_store"

    def write(self, name, content):
        """Text and bytes are written as they are, and rows in the format that the name says."""
        if not isinstance(content, str | bytes):
            content = csv_text(content) if name.endswith(".csv") else json.dumps(content)
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def spec(self, stem, **keys):
        return self.write(f"datasets/{stem}.yaml", yaml.safe_dump(keys, sort_keys=False))

    def cli(self, *args, code=0, stdin=None):
        """With `code=None`, any exit code will do."""
        result = CliRunner().invoke(cli, list(map(str, args)), stdin, catch_exceptions=False)
        assert code in (result.exit_code, None), result.output
        return result

    def lines(self, *args, code=0):
        return [json.loads(line) for line in self.cli(*args, code=code).stdout.splitlines()]

    def run(self, *args, code=0):
        (report,) = self.lines("run", "--json", *args, code=code)
        return report

    def preview(self, *args, code=0):
        (report,) = self.lines("preview", "--json", *args, code=code)
        return report

    def cases(self, *args):
        return self.lines("cases", *args)

    def refusal(self, *args, code=1):
        """What a command that fails says."""
        return self.cli(*args, code=code).stderr

    def doubts(self, *args):
        """The doubts that stop `preview`, by name."""
        return {each["name"]: each for each in self.preview(*args, code=1)["doubts"]}

    def readings(self, *args, depth=3):
        """The cases, without their ids, that each way of following the offered options gives."""
        result = self.cli("cases", *args, code=None)
        if not result.exit_code:
            found = map(json.loads, result.stdout.splitlines())
            yield [{key: case[key] for key in ("input", "expected")} for case in found]
        elif depth and (doubts := self.preview(*args, code=1)["doubts"]):
            for option in doubts[0]["options"]:
                if option["flags"]:
                    yield from self.readings(*args, *option["flags"], depth=depth - 1)
