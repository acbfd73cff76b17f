"""A person's checkout of a repository that holds one stable dataset, `d`."""

import shutil
import subprocess
from contextlib import chdir
from dataclasses import dataclass

from skynet_pipeline import load
from tests.project import Project, check

SPLITS = ("train", "val", "test")


@dataclass
class Checkout(Project):
    @classmethod
    def new(cls, folder, rows, **keys):
        checkout = cls(folder)
        checkout.write(".gitignore", "skynet_store/\n")
        checkout.git("init", "--initial-branch=main")
        checkout.save(rows)
        checkout.configure(**keys)
        return checkout

    @property
    def lock(self):
        return self.folder / "datasets" / "d.lock"

    def save(self, rows):
        self.write("datasets/d.csv", rows)

    def configure(self, **keys):
        self.spec("d", **{"source": "d.csv", "exports": []} | keys)

    def cli(self, *args, **options):
        with chdir(self.folder):
            return super().cli(*args, **options)

    def git(self, *args, check=True):
        settings = ("user.name=test", "user.email=test@example.com", "commit.gpgsign=false")
        command = ["git", *(word for each in settings for word in ("-c", each)), *map(str, args)]
        return subprocess.run(command, cwd=self.folder, check=check, capture_output=True, text=True)

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=work")

    def clone(self, folder):
        self.commit()
        self.git("clone", ".", folder)
        return Checkout(folder)

    def lose_store(self):
        shutil.rmtree(self.store)

    def rows_by_split(self, name="d"):
        """Each split's rows of the sheet, from 0, in the order of the split."""
        data = load(name, store=self.store)
        return {split: [row - 1 for row in getattr(data, split)["row"]] for split in SPLITS}

    def splits(self, name="d"):
        """The split of each row of the sheet."""
        homes = {row: split for split, rows in self.rows_by_split(name).items() for row in rows}
        return [homes.get(row) for row in range(max(homes) + 1)]

    def assert_still_warns_of_resplit(self):
        report = self.run("--frozen")
        assert (report["status"], report["retired"]) == ("unchanged", [])
        assert "A resplit exposes" in check(report, "test_history")["message"]

    def assert_quiet(self):
        report = self.run("--frozen")
        assert (report["status"], report["retired"]) == ("unchanged", [])
        assert check(report, "test_history")["passed"]
