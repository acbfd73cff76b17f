"""A dataset that is edited and run every day for months, with nobody there to answer a stop.

`python -m benchmarks.months [LIFE…] [--days N]` runs some lives alone. Only `Life.published` calls
the product. The sheet and the oracle are plain Python.
"""

import argparse
import csv
import json
import random
import string
import tempfile
import warnings
from dataclasses import dataclass, field, replace
from itertools import count, product
from pathlib import Path

from benchmarks.inputs import CLINC150, banking77
from benchmarks.measuring import judge
from benchmarks.suites import Bench
from skynet_pipeline import split
from skynet_pipeline.errors import PipelineError, PipelineWarning

DAYS = 250
FIRST_ROWS = 1000
#: Rows a day. A sheet of steady size loses as many as it gains.
ADDED, DELETED_WHILE_GROWING, MISTYPED, RELABELLED = 10, 3, 2, 1
#: In repeated traffic, this share of the new rows has the text of an earlier one.
REPEATS = 0.3

#: A text and its label.
Example = tuple[str, str]


def examples_of(corpus: str) -> list[Example]:
    if corpus == "banking77":
        return [(row["text"], row["category"]) for row in banking77()]
    parts = json.loads(CLINC150.read_text(encoding="utf-8"))
    return [(text, label) for text, label in parts["train"]]


@dataclass(frozen=True)
class Row:
    id: str
    text: str
    label: str


class Sheet:
    """The rows that a team keeps. No edit depends on the split that a row is in."""

    def __init__(self, examples: list[Example], repeats: float, dice: random.Random) -> None:
        self._dice, self._repeats, self._numbers = dice, repeats, count(1)
        self._unseen = dice.sample(examples, len(examples))
        self._labels = sorted({label for _, label in examples})
        self._arrived: list[Example] = []
        self.rows: list[Row] = []

    def add(self) -> None:
        """A text that has come often is the likeliest to come again, even if it was deleted."""
        if self._arrived and self._dice.random() < self._repeats:
            example = self._dice.choice(self._arrived)
        else:
            example = self._unseen.pop()
        self._arrived.append(example)
        self.rows.append(Row(f"ticket-{next(self._numbers)}", *example))

    def delete(self) -> None:
        del self.rows[self._dice.randrange(len(self.rows))]

    def mistype(self) -> None:
        at = self._dice.randrange(len(self.rows))
        letters = list(self.rows[at].text)
        letters[self._dice.randrange(len(letters))] = self._dice.choice(string.ascii_lowercase)
        self.rows[at] = replace(self.rows[at], text="".join(letters))

    def relabel(self) -> None:
        at = self._dice.randrange(len(self.rows))
        self.rows[at] = replace(self.rows[at], label=self._dice.choice(self._labels))

    def save(self, path: Path) -> None:
        with path.open("w", newline="", encoding="utf-8") as file:
            cells = ([row.id, row.text, row.label] for row in self.rows)
            csv.writer(file).writerows([["id", "text", "label"], *cells])


def _words(text: str) -> str:
    """The text without its case, punctuation and spacing."""
    return " ".join("".join(c if c.isalnum() else " " for c in text.casefold()).split())


@dataclass
class Oracle:
    """Remembers all that was ever in train or val. Each fault is kept with its first day."""

    trained_ids: set[str] = field(default_factory=set)
    trained_texts: set[str] = field(default_factory=set)
    ever_tested: set[str] = field(default_factory=set)
    test: set[str] = field(default_factory=set)
    #: The ids that left test for train or val.
    retired: set[str] = field(default_factory=set)
    ids_that_entered_test: dict[str, int] = field(default_factory=dict)
    trained_texts_in_test: dict[str, int] = field(default_factory=dict)

    def see(self, day: int, trained: list[Row], test: list[Row]) -> None:
        self.retired |= self.test & {row.id for row in trained}
        self.trained_ids |= {row.id for row in trained}
        self.trained_texts |= {_words(row.text) for row in trained}
        self.test = {row.id for row in test}
        self.ever_tested |= self.test
        for row in test:
            if row.id in self.trained_ids:
                self.ids_that_entered_test.setdefault(row.id, day)
            if _words(row.text) in self.trained_texts:
                self.trained_texts_in_test.setdefault(row.text, day)


@dataclass(frozen=True)
class Outcome:
    oracle: Oracle
    #: The last day, and the rows that the sheet had then. The first run is on day 0.
    day: int
    rows: int
    #: The message of the run that stopped, which ends a life.
    stop: str | None

    @property
    def faults(self) -> list[str]:
        entered, trained = self.oracle.ids_that_entered_test, self.oracle.trained_texts_in_test
        faults = [f"day {day}: {name} entered test" for name, day in entered.items()]
        faults += [
            f"day {day}: {text!r} is in test, but trained on" for text, day in trained.items()
        ]
        if self.stop is not None:
            faults.append(f"day {self.day}: stopped: {self.stop}")
        return faults


@dataclass(frozen=True)
class Life:
    corpus: str
    traffic: str
    size: str

    @property
    def name(self) -> str:
        return f"{self.corpus}-{self.traffic}-{self.size}"

    def lived(self, days: int, folder: Path, seed: int = 0) -> Outcome:
        """`folder` is empty. A short life is the start of a long one."""
        repeats = REPEATS if self.traffic == "repeated" else 0
        dice = random.Random(f"{self.name} {seed}")
        sheet, oracle = Sheet(examples_of(self.corpus), repeats, dice), Oracle()
        (folder / "d.yaml").write_text("source: d.csv\nid_column: id\n", encoding="utf-8")
        for day in range(days + 1):
            self._edit(sheet, day)
            try:
                oracle.see(day, *self.published(sheet, folder))
            except PipelineError as error:
                return Outcome(oracle, day, len(sheet.rows), str(error))
        return Outcome(oracle, days, len(sheet.rows), None)

    def _edit(self, sheet: Sheet, day: int) -> None:
        if day == 0:
            edits = [sheet.add] * FIRST_ROWS
        else:
            deleted = ADDED if self.size == "steady" else DELETED_WHILE_GROWING
            edits = [sheet.delete] * deleted + [sheet.mistype] * MISTYPED
            edits += [sheet.relabel] * RELABELLED + [sheet.add] * ADDED
        for edit in edits:
            edit()

    @staticmethod
    def published(sheet: Sheet, folder: Path) -> tuple[list[Row], list[Row]]:
        """The rows of train and val, and those of test, as a user reads them after a run."""
        sheet.save(folder / "d.csv")
        with warnings.catch_warnings(action="ignore", category=PipelineWarning):
            data = split(folder / "d.yaml", store=folder / "store")
        trained = [sheet.rows[number - 1] for number in (*data.train["row"], *data.val["row"])]
        test = [sheet.rows[number - 1] for number in data.test["row"]]
        if not test or sorted(row.id for row in trained + test) != sorted(r.id for r in sheet.rows):
            raise AssertionError("The splits must hold each row once, and test must hold some.")
        return trained, test


_KINDS = product(("banking77", "clinc150"), ("distinct", "repeated"), ("growing", "steady"))
LIVES = {life.name: life for life in (Life(*kind) for kind in _KINDS)}


def months(bench: Bench) -> list[bool]:
    """Stops, leaks and retired cases in 250 days of ordinary edits."""
    return [_judged(life, DAYS, bench.scratch, seed=0) for life in LIVES.values()]


def _judged(life: Life, days: int, scratch: Path, seed: int) -> bool:
    outcome = life.lived(days, Path(tempfile.mkdtemp(dir=scratch)), seed)
    oracle = outcome.oracle
    print(
        f"  {life.name}, day {outcome.day}: {outcome.rows:,} rows, {len(oracle.test):,} in test; "
        f"{len(oracle.retired):,} retired of {len(oracle.ever_tested):,} ever in test"
    )
    for fault in outcome.faults:
        print(f"    {fault}")
    return judge(f"{life.name}: stops and leaks", len(outcome.faults), 0, "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.months")
    parser.add_argument("lives", nargs="*", metavar="LIFE", help=f"Of {', '.join(LIVES)}.")
    parser.add_argument("--days", type=int, default=DAYS)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := set(options.lives) - set(LIVES):
        parser.error(f"there is no life {unknown.pop()!r}")
    with tempfile.TemporaryDirectory() as scratch:
        verdicts = [
            _judged(LIVES[name], options.days, Path(scratch), options.seed)
            for name in options.lives or LIVES
        ]
    raise SystemExit(not all(verdicts))
