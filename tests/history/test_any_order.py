"""Edits, clones, merges, retirements and ageing in any order, judged by each case's true identity.

That identity is a key of `Person.cases`. It is in no file, so the product never sees it.
"""

import json
import os
import random
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

import pytest

from tests.history.team import SPLITS, Checkout
from tests.project import sentence

SEEDS = range(int(os.environ.get("HISTORY_SEEDS", "6")))
STEPS = 16
BY_TIME = {"time_column": "day", "windows": "2d"}


@dataclass
class Person:
    checkout: Checkout
    dice: random.Random
    cases: dict = field(default_factory=dict)
    deleted: dict = field(default_factory=dict)
    settings: dict = field(default_factory=dict)
    headers: tuple = ("text", "prompt", "label")
    prompt: str = "Say which team should answer this message."
    #: What this person, and everyone whose work they have, put in train or val.
    trained: set = field(default_factory=set)
    last_test: set = field(default_factory=set)
    #: The part of `trained` that was in train itself.
    in_train: set = field(default_factory=set)
    today: int = 6

    def some(self, most=6):
        return self.dice.sample(sorted(self.cases), min(most, len(self.cases) // 3))

    def append(self):
        # People draw from one small pool, so two branches often add the same case.
        for n in self.dice.sample(range(150), 20):
            if n not in self.cases | self.deleted:
                # The cases of a family are near-duplicates.
                family = " ".join(sentence(n // 2 * 9 + at) for at in range(10)) * (n % 10 < 2)
                text = f"{family} {sentence(10**6 + n)}".strip()
                self.cases[n] = {"text": text, "label": "abc"[n // 2 % 3], "id": n, "pin": ""}
                self.cases[n]["day"] = self.today - (0, 0, 0, 1, 2, 3, 5)[n % 7]

    def next_day(self):
        self.today += 1
        self.append()

    def roll_on(self):
        oldest = min(case["day"] for case in self.cases.values())
        self.deleted |= {
            n: self.cases.pop(n) for n, e in [*self.cases.items()] if e["day"] == oldest
        }
        self.next_day()

    def edit_times(self):
        self.change(self.some(), day=lambda _: self.today - self.dice.randrange(6))

    def delete(self):
        self.deleted |= {n: self.cases.pop(n) for n in self.some()}

    def restore(self):
        for n in sorted(self.deleted)[:5]:
            self.cases[n] = self.deleted.pop(n) | {"id": self.dice.randrange(10**9)}

    def change(self, which, **edits):
        for n in which:
            self.cases[n] = self.cases[n] | {
                key: edit(self.cases[n][key]) for key, edit in edits.items()
            }

    def typo(self, text):
        at = self.dice.randrange(len(text))
        return f"{text[:at]}q{text[at + 1 :]}"

    def relabel(self):
        self.change(self.some(), label=lambda _: self.dice.choice("abcd"))

    def edit_some(self):
        self.change(self.some(), text=self.typo)

    def edit_all(self):
        self.change(
            self.cases, text=self.dice.choice([self.typo, str.swapcase, "Message: {}".format])
        )

    def reword_prompt(self):
        self.prompt = self.dice.choice([self.prompt + " Be brief.", sentence(self.dice.random())])

    def rename_headers(self):
        self.headers = tuple(f"{name}_" for name in self.headers)

    def shuffle(self):
        self.cases = dict(self.dice.sample(sorted(self.cases.items()), len(self.cases)))

    def renumber(self):
        self.cases = {n: case | {"id": at} for at, (n, case) in enumerate(self.cases.items(), 1000)}

    def pin(self):
        self.change(self.some(), pin=lambda _: self.dice.choice(["train", "test"]))
        self.settings = self.settings | {"split_column": "pin"}

    def turn_on(self):
        choices = [("group_by", "group"), ("id_column", "id")]
        self.settings = self.settings | dict([self.dice.choice(choices)])

    def lose_store(self):
        self.checkout.lose_store()
        self.last_test = set()

    def merge(self, other):
        """The lock is left as git leaves it, and the sheet is merged by hand."""
        self.checkout.git("pull", "--no-rebase", other.checkout.folder, check=False)
        theirs = {n: case for n, case in other.cases.items() if n not in self.cases | self.deleted}
        self.cases |= {n: case | {"id": self.dice.randrange(10**9)} for n, case in theirs.items()}
        self.trained |= other.trained
        self.in_train |= other.in_train

    def run(self):
        text, prompt, label = self.headers
        self.checkout.save(
            [
                {text: case["text"], prompt: self.prompt, label: case["label"], "group": n // 3}
                | {"id": case["id"], "pin": case["pin"]}
                | {"day": date(2026, 3, 1) + timedelta(days=case["day"])}
                for n, case in self.cases.items()
            ]
        )
        columns = {text: "input", prompt: "input", label: "output"}
        self.checkout.configure(columns=columns, **self.settings)
        # A run that stops is repeated with the flags that it asks for.
        flags = []
        for _ in range(3):
            tried = self.checkout.cli("run", "--json", *flags, code=None)
            report = json.loads(tried.stdout)
            if not tried.exit_code:
                break
            flags += [flag for flag in ("--retire", "--accept") if flag in report["error"]]
        if "--retire" in flags:
            self.checkout.assert_quiet()
        assert report["error"] is None

        identities, rows = list(self.cases), self.checkout.rows_by_split()
        test = {identities[at] for at in rows["test"]}
        others = {identities[at] for at in rows["train"] + rows["val"]}
        retired = {identities[each["row"] - 1] for each in report["retired"]}
        assert test & self.trained == set()
        if "time_column" in self.settings:
            self.assert_aged({identities[at]: name for name in SPLITS for at in rows[name]})
        else:
            assert self.last_test & others <= retired
        twins = [(n, n ^ 1) for n in test if n % 10 < 2 and n ^ 1 in others]
        assert not [a for a, b in twins if self.cases[a]["label"] == self.cases[b]["label"]]
        self.trained, self.last_test = self.trained | others, test
        self.in_train |= {identities[at] for at in rows["train"]}
        self.checkout.commit()

    def assert_aged(self, homes):
        """A case is where its time says, unless it has been further, or is tied to another."""
        newest = max(case["day"] for case in self.cases.values())
        pinned = {n for n, case in self.cases.items() if case["pin"]}
        for n, case in self.cases.items():
            by_time = max(0, 2 - (newest - case["day"]) // 2)
            by_history = 0 if n in self.in_train else 1 if n in self.trained else 2
            is_tied = n % 10 < 2 or "group_by" in self.settings
            if not (n in pinned or is_tied):
                assert homes[n] == SPLITS[min(by_time, by_history)]
            elif not pinned:
                assert SPLITS.index(homes[n]) <= min(by_time, by_history)


ACTIONS = """append append delete restore relabel edit_some edit_all reword_prompt rename_headers
shuffle renumber pin turn_on lose_store clone merge merge merge"""
AGEING = "next_day next_day next_day roll_on roll_on edit_times"


@pytest.mark.parametrize("ages", [False, True], ids=["shuffled", "ageing"])
@pytest.mark.parametrize("seed", SEEDS)
def test_no_case_enters_test_from_train_or_val_and_none_leaves_unreported(project, seed, ages):
    dice, actions = random.Random(seed), ACTIONS.split() + AGEING.split() * ages
    checkout = Checkout.new(project.folder / "0", "empty")
    people = [Person(checkout, dice, settings=BY_TIME if ages else {})]
    people[0].append()
    people[0].append()
    people[0].run()
    for action in ["clone", *dice.choices(actions, k=STEPS)]:
        person, other = dice.sample(people, 2) if len(people) > 1 else people * 2
        if action == "clone":
            checkout = other.checkout.clone(project.folder / str(len(people)))
            own = ("cases", "deleted", "trained", "in_train")
            copies = {name: getattr(other, name).copy() for name in own}
            people.append(person := replace(other, checkout=checkout, last_test=set(), **copies))
            person.run()
            assert checkout.rows_by_split() == other.checkout.rows_by_split()
            person.append()
        elif action == "merge":
            person.merge(other)
        else:
            getattr(person, action)()
        person.run()
