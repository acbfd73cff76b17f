"""Rows that git never held leave no trace in a lock that its readers can open."""

import base64
import hashlib
import shutil

import pytest

from tests.history.team import Checkout
from tests.history.test_sealed_lock import VARIABLE, grown, private_checkout, seal_of
from tests.project import pairs

ROWS = pairs(40)


@pytest.fixture(autouse=True)
def no_secret(monkeypatch):
    monkeypatch.delenv(VARIABLE, raising=False)


def opened(checkout):
    """The lock's lines, as a reader gets them who has the data and the manual."""
    lines = checkout.lock.read_text().splitlines()
    if seal_of(checkout) == "plain":
        return lines[2:-1]
    data = (checkout.folder / "datasets/d.csv").read_bytes().replace(b"\r\n", b"\n")
    secret = hashlib.sha256(hashlib.sha256(b"skynet-pipeline lock" + data).digest()).hexdigest()
    salt = b"skynet-pipeline lock data"
    key = hashlib.scrypt(secret.encode(), salt=salt, n=2**14, r=8, p=1, dklen=72)[40:]
    plain = []
    for line in map(base64.b64decode, lines[3:-1]):
        mask = hashlib.shake_256(key + line[:12]).digest(len(line) - 12)
        plain.append(bytes(a ^ b for a, b in zip(line[12:], mask, strict=True)).decode().rstrip())
    return plain


def without_a_case_of_each_split(checkout, start=0):
    """Deletes them, and gives the rows that are left."""
    splits = checkout.splits()
    gone = {splits.index(name, start) for name in ("train", "test")}
    checkout.save(rows := [row for at, row in enumerate(pairs(len(splits))) if at not in gone])
    return rows


@pytest.mark.parametrize("before", ["no repository", "untracked", "staged", "committed", "stashed"])
def test_a_row_deleted_before_its_first_commit_leaves_no_line(project, before):
    author = Checkout(project.folder / "author")
    author.configure()
    author.save(ROWS)
    if before != "no repository":
        author.git("init")
    if before == "staged":
        author.git("add", "datasets/d.csv")
    if before in ("committed", "stashed"):
        author.commit()
        author.run()
        author.commit()
    author.save(pairs(80))
    author.run()
    if before == "stashed":
        author.git("stash")
        author.git("stash", "apply")
    splits = author.splits()
    rows = without_a_case_of_each_split(author, len(ROWS))
    author.run()
    header, *lines = opened(author)
    assert (len(lines), "lost" in header) == (len(rows), False)

    author.git("init")
    clone, locked = author.clone(project.folder / "clone"), author.lock.read_bytes()
    for checkout in (clone, author):
        checkout.run("--frozen")
        checkout.run("--export=jsonl")
        assert checkout.lock.read_bytes() == locked
    assert clone.rows_by_split() == author.rows_by_split()

    assert author.git("grep", "--cached", "private lines", check=False).returncode == 1

    # The store remembers the rows, and so does the folder beside the lock.
    shutil.rmtree(author.store if before == "staged" else author.lock.with_name(".lock-keys"))
    author.save(pairs(80)[::-1])
    author.run()
    assert author.splits() == splits[::-1]


def test_a_wording_that_git_never_held_leaves_no_line(project):
    author = Checkout.new(project.folder, [ROWS[0] | {"text": f"{ROWS[0]['text']} 555"}, *ROWS[1:]])
    author.git("add", "datasets/d.csv")
    author.run()
    author.save(ROWS)
    assert author.run()["changes"]["edited"] == 1
    assert len(opened(author)[1:]) == len(ROWS)


def test_a_lock_that_was_committed_with_other_data_is_no_sign_that_git_held_a_row(project):
    author = Checkout.new(project.folder, ROWS)
    author.run()
    rows = without_a_case_of_each_split(author)
    author.commit()
    author.run()
    assert (seal_of(author), len(opened(author)[1:])) == ("plain", len(rows))


@pytest.mark.parametrize("steps", ["run commit", "commit run", "add run commit"])
def test_a_deleted_row_that_git_held_keeps_its_split_in_a_clone(project, steps):
    author = Checkout.new(project.folder / "author", ROWS)
    actions = {"run": author.run, "commit": author.commit, "add": lambda: author.git("add", ".")}
    for step in steps.split():
        actions[step]()
    splits = author.splits()
    without_a_case_of_each_split(author)
    if steps != "commit run":
        author.lose_store()
    author.run()
    assert len(opened(author)[1:]) == len(ROWS)

    clone = author.clone(project.folder / "clone")
    shutil.rmtree(clone.folder / ".git")
    clone.run()
    assert clone.lock.read_bytes() == author.lock.read_bytes()
    clone.save(ROWS)
    clone.run()
    assert clone.splits() == splits


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
def test_rows_that_git_is_told_to_overlook_get_a_secret(project, flag):
    author = Checkout.new(project.folder, ROWS)
    author.commit()
    author.git("update-index", flag, "datasets/d.csv")
    author.run()
    assert seal_of(author) == "plain"
    author.save(pairs(100))
    author.run()
    assert seal_of(author) == "secret"


def test_a_file_that_is_only_announced_to_git_gets_no_plain_lock(project):
    author = Checkout.new(project.folder, ROWS)
    author.git("add", "--intent-to-add", "datasets/d.csv")
    author.run()
    assert seal_of(author) == "data"


def test_a_lock_that_this_store_wrote_can_be_deleted_when_its_secret_is_lost(project):
    owner = grown(private_checkout(project.folder))
    before = owner.rows_by_split()
    shutil.rmtree(owner.store / ".secrets")
    owner.save(pairs(101))
    said = owner.refusal("run")
    assert ("Delete it and run again" in said, "--resplit" in said) == (True, False)
    owner.lock.unlink()
    owner.save(pairs(100))
    owner.run()
    assert owner.rows_by_split() == before


def test_a_shallow_clone_is_told_to_fetch_the_history(project):
    author = Checkout.new(project.folder / "author", ROWS)
    author.run()
    author.commit()
    author.save(pairs(50))
    author.commit()
    author.git("clone", "--depth=1", author.folder.as_uri(), project.folder / "clone")
    clone = Checkout(project.folder / "clone")
    said = clone.refusal("run")
    assert said.index("git fetch --unshallow") < said.index("--resplit")
    clone.git("fetch", "--unshallow")
    clone.run()
    assert clone.splits()[:40] == author.splits()


def test_a_store_that_has_the_dataset_is_offered_in_place_of_a_resplit(project):
    owner = grown(private_checkout(project.folder / "owner"))
    before = owner.rows_by_split()
    shutil.copy(grown(private_checkout(project.folder / "other")).lock, owner.lock)
    said = owner.refusal("run")
    assert said.index(VARIABLE) < said.index("delete the lock and run again")
    owner.lock.unlink()
    owner.run()
    assert owner.rows_by_split() == before
