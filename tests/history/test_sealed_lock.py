"""What a lock tells someone who has the repository but not the data."""

import base64
import hashlib
import random
import shutil
import string
import zlib
from pathlib import Path

import pytest

from skynet_pipeline.store import files
from tests.history.team import Checkout
from tests.project import pairs

VARIABLE = "SKYNET_PIPELINE_LOCK_SECRET"
FIXTURES = Path(__file__).parent / "fixtures"
DIGITS = f"+{string.digits}{string.ascii_uppercase}_{string.ascii_lowercase}"


@pytest.fixture(autouse=True)
def no_secret(monkeypatch):
    monkeypatch.delenv(VARIABLE, raising=False)


@pytest.fixture
def owner(project):
    """A checkout whose data git ignores, and that has grown since its first run."""
    return grown(private_checkout(project.folder / "owner"))


def private_checkout(folder):
    checkout = Checkout(folder)
    checkout.write(".gitignore", "*.csv\n")
    checkout.git("init", "--initial-branch=main")
    checkout.configure()
    return checkout


def grown(checkout):
    for size in (60, 100):
        checkout.save(pairs(size))
        checkout.run()
    return checkout


def clone_with_data(checkout, rows, name="teammate"):
    clone = checkout.clone(checkout.folder.parent / name)
    clone.save(rows)
    return clone


def secret_of(checkout):
    return (checkout.store / ".secrets" / "lock").read_text()


def seal_of(checkout):
    lines = checkout.lock.read_text().splitlines()
    return "plain" if lines[1] == "format 1" else lines[2].split()[2]


def number_of(word):
    return sum(DIGITS.index(letter) << 6 * at for at, letter in enumerate(reversed(word)))


def rebuilt_numbers(text):
    """An attack that joins a sketch's four-character pieces into ten digits."""

    def gram_hash(gram):
        factors = (0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D, 0x27D4EB2F)
        return sum(ord(c) * factor for c, factor in zip(gram, factors, strict=True)) % 2**32 >> 14

    found = set()
    for line in text.splitlines():
        sketch = max(line.split() or [""], key=len).translate({ord("/"): "_"})
        if len(sketch) < 72 or not set(sketch) <= set(DIGITS):
            continue
        hashes = {number_of(sketch[-72:][at : at + 3]) for at in range(0, 72, 3)}
        texts = [each for n in range(1000) if gram_hash(each := f" {n:03}") in hashes]
        for _ in range(7):
            texts = [t + d for t in texts for d in string.digits if gram_hash(t[-3:] + d) in hashes]
        found |= {each[1:] for each in texts if gram_hash(f"{each[-3:]} ") in hashes}
    return found


PHONES = [str(random.Random(n).randrange(10**9, 10**10)) for n in range(40)]


@pytest.mark.parametrize(
    "steps",
    [
        "repository ignore run",
        "repository run ignore",
        "run repository ignore",
        "repository run",
        "repository add run",
    ],
)
def test_no_phone_number_can_be_rebuilt_from_a_repository_that_lacks_them(project, steps):
    checkout = Checkout(project.folder)
    checkout.write("calls.csv", [{"phone": n, "label": "ab"[int(n) % 2]} for n in PHONES])
    checkout.cli("init", "calls.csv")
    actions = {
        "repository": lambda: checkout.git("init"),
        "ignore": lambda: checkout.write(".gitignore", "calls.csv\n"),
        "add": lambda: checkout.git("add", "calls.csv"),
        "run": lambda: checkout.cli("run"),
    }
    for step in steps.split():
        actions[step]()
    checkout.git("add", "--all" if "ignore" in steps else "datasets")

    others = set(checkout.git("ls-files").stdout.split()) - {".gitignore", "calls.csv"}
    assert others == {"datasets/calls.lock", "datasets/calls.yaml"}
    rebuilt = rebuilt_numbers(checkout.git("show", ":datasets/calls.lock").stdout)
    # Where the data is committed too, the lock is plain, which shows that the attack works.
    assert rebuilt & set(PHONES) == (set(PHONES) if "add" in steps else set())


def test_its_lines_show_no_split_label_or_order(owner):
    _, _, _, *lines, _ = owner.lock.read_text().splitlines()
    assert (len(lines), len(set(map(len, lines)))) == (101, 1)
    assert lines[1:] == sorted(lines[1:])
    content = b"".join(map(base64.b64decode, lines))
    assert len(zlib.compress(content, 9)) >= len(content)


def test_it_is_sealed_as_the_manual_says(owner):
    made = hashlib.scrypt(
        secret_of(owner).strip().encode(),
        salt=b"skynet-pipeline lock secret",
        n=2**14,
        r=8,
        p=1,
        dklen=72,
    )
    _, _, key, *lines, _ = owner.lock.read_text().splitlines()
    assert key == f"sealed with secret {made[:8].hex()}"
    opened = set()
    for line in map(base64.b64decode, lines):
        mask = hashlib.shake_256(made[40:] + line[:12]).digest(len(line) - 12)
        text = bytes(a ^ b for a, b in zip(line[12:], mask, strict=True))
        assert hashlib.blake2b(text, key=made[8:40], digest_size=12).digest() == line[:12]
        opened.add(text.decode().rstrip())
    owner.git("add", "--force", "datasets/d.csv")
    owner.run()
    assert opened == set(owner.lock.read_text().splitlines()[2:-1])


def test_a_new_case_adds_one_line(owner):
    before = set(owner.lock.read_text().splitlines())
    owner.save(pairs(101))
    owner.run()
    after = set(owner.lock.read_text().splitlines())
    assert (len(before - after), len(after - before)) == (0, 1)


def outside(checkout):
    checkout.write("../outside.csv", pairs(30))
    return {"source": "../../outside.csv"}


def linked(checkout):
    (checkout.folder / "datasets/link.csv").symlink_to(checkout.write("../far.csv", pairs(30)))
    checkout.git("add", "--force", "datasets/link.csv")
    return {"source": "link.csv"}


def url(checkout):
    files.write(files.locate(at := f"memory://{checkout.folder.parent.name}/d.csv"), b"text\na\n")
    return {"source": at}


def saved(checkout):
    checkout.run(checkout.write("parent.csv", pairs(30)))
    return {"source": "library:parent"}


def one_of_a_glob(checkout):
    checkout.write("datasets/d2.csv", pairs(30, 100))
    return {"source": "d*.csv"}


def held_out(checkout):
    checkout.write("datasets/held.csv", pairs(30, 100))
    return {"test_source": "held.csv"}


def encrypted(checkout):
    checkout.write(".gitattributes", "*.csv filter=git-crypt\n")
    return {}


def inner_repository(checkout):
    checkout.write("datasets/inner/d.csv", pairs(30))
    checkout.git("init", "datasets/inner")
    checkout.git("-C", "datasets/inner", "add", "d.csv")
    return {"source": "inner/d.csv"}


@pytest.mark.parametrize(
    "source", [outside, linked, url, saved, one_of_a_glob, held_out, encrypted, inner_repository]
)
def test_one_source_that_git_does_not_hold_calls_for_the_secret(project, source):
    checkout = private_checkout(project.folder / "owner")
    checkout.save(pairs(30))
    checkout.git("add", "--force", "datasets/d.csv")
    checkout.configure(**source(checkout))
    assert VARIABLE in checkout.cli("run").stderr
    assert seal_of(checkout) == "secret"


def test_a_file_that_is_ignored_but_tracked_needs_no_secret(project):
    checkout = private_checkout(project.folder)
    checkout.save(pairs(30))
    checkout.git("add", "--force", "datasets/d.csv")
    checkout.run()
    checkout.run("library:d", "--export=jsonl")
    assert seal_of(checkout) == "plain"
    assert not (checkout.store / ".secrets").exists()


@pytest.mark.parametrize("place", ["variable", "store"])
def test_a_clone_stops_until_it_is_given_the_secret(owner, monkeypatch, place):
    clone, locked = clone_with_data(owner, pairs(100)), owner.lock.read_bytes()
    for command in (["run"], ["run", "--frozen"], ["preview", "datasets/d.yaml"]):
        said = clone.refusal(*command)
        assert all(each in said for each in (VARIABLE, ".secrets/lock", "--resplit"))
    for wrong, cause in (("f" * 64, "is neither the one in"), ("short", "too short")):
        monkeypatch.setenv(VARIABLE, wrong)
        assert cause in clone.refusal("run")
    assert (clone.lock.read_bytes(), clone.store.exists()) == (locked, False)

    monkeypatch.setenv(VARIABLE, secret_of(owner) if place == "variable" else "")
    if place == "store":
        clone.write("skynet_store/.secrets/lock", secret_of(owner))
    clone.run("--frozen")
    assert clone.rows_by_split() == owner.rows_by_split()
    assert clone.git("status", "--porcelain").stdout == ""
    assert (clone.store / ".secrets").exists() == (place == "store")


def test_a_resplit_does_without_the_secret(owner):
    clone = clone_with_data(owner, pairs(100))
    assert clone.run("--resplit")["history"] == "new"
    assert (seal_of(clone), secret_of(clone) == secret_of(owner)) == ("secret", False)
    clone.assert_quiet()


def test_the_secret_stays_out_of_git_in_any_store_and_out_of_what_is_printed(project):
    checkout = private_checkout(project.folder)
    checkout.save(pairs(30))
    printed = checkout.cli("run", "--store=mine").output
    secret = (project.folder / "mine/.secrets/lock").read_text().strip()
    checkout.commit()
    assert secret not in printed
    assert checkout.git("grep", secret, check=False).returncode == 1


def test_the_secret_outlasts_renaming_and_deleting(owner):
    before = owner.rows_by_split()
    owner.configure(name="e")
    owner.cli("library", "rename", "d", "e")
    owner.assert_quiet()
    owner.cli("library", "delete", "e", "--yes")
    owner.run("--frozen")
    assert owner.rows_by_split("e") == before


def test_a_preview_and_a_refused_run_make_no_secret(project):
    checkout = private_checkout(project.folder)
    checkout.save(pairs(30))
    before = set(project.folder.rglob("*"))
    checkout.preview("datasets/d.yaml")
    checkout.run("--frozen", code=1)
    assert set(project.folder.rglob("*")) == before


@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize("secrets", ["one", "two"])
def test_branches_merge_with_no_case_moving(owner, monkeypatch, style, secrets):
    clone = clone_with_data(owner, pairs(100))
    with monkeypatch.context() as patch:
        patch.setenv(VARIABLE, secret_of(owner))
        clone.run()
    if secrets == "two":
        clone.lock.unlink()
    else:
        clone.write("skynet_store/.secrets/lock", secret_of(owner))
    for checkout, start in ((owner, 1000), (clone, 2000)):
        checkout.save(pairs(100) + pairs(60, start))
        checkout.run()
        checkout.commit()
    expected = owner.splits() + clone.splits()[100:]
    owner.git("config", "merge.conflictStyle", style)
    owner.git("pull", "--no-rebase", clone.folder, check=False)
    assert "<<<<<<<" in owner.lock.read_text()
    owner.save(pairs(100) + pairs(60, 1000) + pairs(60, 2000))
    if secrets == "two":
        assert VARIABLE in owner.refusal("run")
        monkeypatch.setenv(VARIABLE, secret_of(clone))
    owner.run()
    assert owner.splits() == expected
    assert owner.lock.read_text().count("sealed with") == 1
    owner.assert_quiet()


def test_a_run_that_loses_the_race_for_the_secret_uses_the_winners(project, monkeypatch):
    checkout = private_checkout(project.folder)

    def create(path, data, original=files.create):
        if path.name == "lock":
            original(path, b"a" * 64)
        return original(path, data)

    monkeypatch.setattr(files, "create", create)
    before = grown(checkout).rows_by_split()
    checkout.lose_store()
    monkeypatch.setenv(VARIABLE, "a" * 64)
    checkout.run("--frozen")
    assert checkout.rows_by_split() == before


def test_a_changed_line_is_damage(owner):
    lines = owner.lock.read_text().splitlines()
    lines[9] = lines[9][:50] + "AB"[lines[9][50] == "A"] + lines[9][51:]
    owner.lock.write_text("\n".join(lines))
    assert "d.lock is damaged at line 10:" in owner.refusal("run")


def test_a_plain_lock_is_sealed_once_its_data_leaves_git_though_nothing_else_changed(project):
    checkout = private_checkout(project.folder)
    checkout.save(pairs(60))
    checkout.git("add", "--force", "datasets/d.csv")
    checkout.run()
    checkout.commit()
    checkout.git("rm", "--cached", "datasets/d.csv")
    assert "would be sealed" in checkout.refusal("run", "--frozen")
    assert "still in git's history" in checkout.cli("run").stderr
    assert seal_of(checkout) == "secret"
    assert checkout.cli("run").stderr == ""
    checkout.assert_quiet()


def test_cases_that_were_never_committed_stay_sealed_when_the_rest_are(owner):
    owner.save(pairs(99))
    owner.git("add", "--force", "datasets/d.csv")
    owner.run()
    assert seal_of(owner) == "secret"


@pytest.mark.parametrize("size", [100, 110], ids=["as committed", "edited"])
@pytest.mark.parametrize("line_end", ["false", "true"])
def test_data_that_is_committed_after_the_run_needs_no_secret(project, size, line_end):
    author = Checkout(project.folder / "author")
    author.configure()
    before = grown(author).splits()
    author.git("init")
    author.git("config", "core.autocrlf", line_end)
    clone = author.clone(project.folder / "clone")
    if size == 100:
        clone.run()
        assert clone.git("status", "--porcelain").stdout == ""
    clone.save(pairs(size))
    clone.run()
    assert clone.splits()[:100] == before
    assert seal_of(clone) == ("data" if size == 100 else "plain")


def test_other_data_does_not_open_a_lock_that_was_committed_alone(project):
    author = Checkout(project.folder / "author")
    author.configure()
    before = grown(author).splits()
    author.git("init")
    author.write(".gitignore", "*.csv\n")
    clone = clone_with_data(author, pairs(110))
    assert "only with the source files as they were then" in clone.refusal("run")
    for size in (100, 110):
        clone.save(pairs(size))
        clone.run()
    assert (clone.splits()[:100], seal_of(clone)) == (before, "secret")


def test_without_git_installed_a_new_lock_is_sealed_and_a_plain_one_stays(project, monkeypatch):
    old, new = (private_checkout(project.folder / name) for name in ("old", "new"))
    old.save(pairs(60))
    old.git("add", "--force", "datasets/d.csv")
    old.run()
    monkeypatch.setenv("PATH", str(project.folder / "nothing"))
    assert (seal_of(grown(new)), old.run("--frozen")["status"]) == ("data", "unchanged")


@pytest.mark.parametrize("has_changed", [False, True])
def test_the_next_run_clears_a_killed_runs_draft(owner, has_changed):
    owner.run()
    draft, other = (owner.write(f"datasets/.draft-{end}", "") for end in ("0123456789ab", "mine"))
    owner.save(pairs(100 + has_changed))
    owner.run()
    assert (draft.exists(), other.exists()) == (False, True)


def test_a_live_run_whose_draft_is_cleared_writes_it_again(owner, monkeypatch):
    cleared = []

    def write(path, data, durable=True, original=files.write):
        original(path, data, durable)
        if path.parent.name == "datasets" and not cleared:
            cleared.append(path.unlink())

    monkeypatch.setattr(files, "write", write)
    owner.save(pairs(110))
    assert owner.cli("run").stderr == ""
    assert cleared
    owner.assert_quiet()


@pytest.mark.parametrize("is_tracked", [True, False])
@pytest.mark.parametrize("name", ["format-1", "format-2-secret", "format-2-data"])
def test_the_lock_of_each_format_is_continued(project, monkeypatch, name, is_tracked):
    """Releases wrote these. If one fails, mend the code and not the fixture."""
    monkeypatch.setenv(VARIABLE, "the-secret-of-the-fixture")
    checkout = private_checkout(project.folder)
    checkout.save(pairs(30))
    shutil.copy(FIXTURES / f"{name}.lock", checkout.lock)
    if is_tracked:
        checkout.git("add", "--force", "datasets/d.csv")
        checkout.run("--frozen")
    assert checkout.run()["history"] == "continued"
    checkout.save(pairs(40))
    checkout.run()
    assert checkout.splits()[:30] == (FIXTURES / "splits.txt").read_text().split()
    assert seal_of(checkout) == ("plain" if is_tracked else "secret")
