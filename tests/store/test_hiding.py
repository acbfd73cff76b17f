"""`git add --all` takes the user's files and none of the store's."""

import stat
from pathlib import Path

import pytest
from upath import UPath

import skynet_pipeline as sp
from tests.history.team import Checkout
from tests.project import pairs

pytestmark = pytest.mark.filterwarnings("ignore::skynet_pipeline.errors.PipelineWarning")


@pytest.fixture
def checkout(project, monkeypatch):
    monkeypatch.delenv("SKYNET_PIPELINE_LOCK_SECRET", raising=False)
    checkout = Checkout(project.folder)
    checkout.git("init")
    checkout.write(".gitignore", "private.csv\n")
    checkout.write("private.csv", pairs(30))
    return checkout


def staged(checkout):
    checkout.git("add", "--all")
    return set(checkout.git("ls-files").stdout.split()) - {".gitignore"}


@pytest.mark.parametrize(
    "run",
    [
        lambda checkout: checkout.run("private.csv"),
        lambda checkout: checkout.run("private.csv", "--store=out/mine"),
        lambda checkout: sp.split(pairs(30), name="private"),
    ],
    ids=["command", "named store", "python"],
)
def test_a_new_store_is_not_staged(checkout, run):
    run(checkout)
    assert list(checkout.folder.rglob("table.parquet"))
    assert staged(checkout) == set()


@pytest.mark.parametrize("has_own_file", [False, True])
def test_an_older_store_is_hidden_by_a_run_that_changes_nothing(checkout, has_own_file):
    checkout.run("private.csv")
    checkout.run("private.csv", "--name=other")
    (checkout.store / ".gitignore").unlink()
    if has_own_file:
        checkout.write("skynet_store/notes.txt", "mine")
    assert checkout.run("private.csv")["status"] == "unchanged"
    assert staged(checkout) == ({"skynet_store/notes.txt"} if has_own_file else set())


@pytest.mark.parametrize("store", [".", "work"])
@pytest.mark.parametrize(
    "own", ["notes.txt", "private/notes.txt", "private/data/202601-mine.txt", "private/.gitignore"]
)
def test_a_store_among_the_users_files_hides_only_itself(checkout, store, own):
    path = checkout.write(f"{store}/{own}", "mine")
    checkout.run("private.csv", "--store", store)
    checkout.write(f"{store}/later.txt", "mine")
    expected = {Path(store, name).as_posix() for name in (own, "later.txt")}
    assert staged(checkout) == expected
    checkout.cli("library", "delete", "private", "--yes", "--store", store)
    assert path.read_text().splitlines()[0] == "mine"


def test_a_store_in_an_empty_working_folder_does_not_hide_what_comes_later(project):
    sp.split(pairs(30), name="d", store=".")
    checkout = Checkout(project.folder)
    checkout.git("init")
    checkout.write("train.py", "")
    assert staged(checkout) == {"train.py"}
    checkout.cli("library", "rename", "d", "e", "--store=.")
    assert staged(checkout) == {"train.py"}
    checkout.cli("library", "delete", "e", "--yes", "--store=.")
    assert {path.name for path in project.folder.iterdir()} == {".git", "train.py"}


def test_the_secret_is_for_its_owner_alone_and_an_older_one_becomes_so(checkout):
    checkout.spec("d", source="../private.csv", exports=[])
    secret = checkout.store / ".secrets/lock"
    for _ in range(3):
        checkout.run()
        assert stat.S_IMODE(secret.stat().st_mode) == 0o600
        secret.chmod(0o644)


def test_another_user_of_the_store_is_told_to_set_the_secret(checkout, monkeypatch):
    checkout.spec("d", source="../private.csv", exports=[])
    checkout.run()
    secret, kind = (checkout.store / ".secrets/lock").read_text(), type(UPath("."))

    def read_bytes(path, original=kind.read_bytes):
        if path.name == "lock":
            raise PermissionError
        return original(path)

    monkeypatch.setattr(kind, "read_bytes", read_bytes)
    checkout.write("private.csv", pairs(31))
    assert "set $SKYNET_PIPELINE_LOCK_SECRET" in checkout.refusal("run")
    monkeypatch.setenv("SKYNET_PIPELINE_LOCK_SECRET", secret)
    assert checkout.run()["version"] == 2
