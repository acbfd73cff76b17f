"""The lock as a file."""

import errno
import os
import shutil

import pytest

from skynet_pipeline.store import files
from tests.history.team import Checkout
from tests.project import REPOSITORY, pairs, sentence


@pytest.fixture
def author(author):
    """It commits its data, so its lock is plain. test_sealed_lock.py has the other kinds."""
    author.git("add", "datasets/d.csv")
    author.lock.unlink()
    shutil.rmtree(author.lock.with_name(".lock-keys"))
    author.run()
    return author


def lines_of(checkout):
    return checkout.lock.read_text().splitlines()


def test_it_has_a_short_line_for_each_case_and_no_text_of_any(project):
    rows = [
        {"n": f"ticket-{n}", "group": f"customer-{n // 2}", "passage": sentence(-n - 10**6)} | row
        for n, row in enumerate(pairs(300))
    ]
    checkout = Checkout.new(project.folder, rows, id_column="n", group_by="group")
    checkout.commit()
    checkout.run()
    text = checkout.lock.read_text()
    assert sum(line.startswith(("train ", "val ", "test ")) for line in text.splitlines()) == 300
    assert max(map(len, text.splitlines())) < 160
    words = {
        word for row in rows for cell in row.values() for word in cell.split() if len(word) > 5
    }
    assert [word for word in words if word in text] == []


@pytest.mark.parametrize(
    ("edit", "removed", "added"),
    [
        (lambda rows: [pairs(1, start=500)[0], *rows], 0, 1),
        (lambda rows: rows[1:], 1, 1),
        (lambda rows: [rows[0] | {"label": "other"}, *rows[1:]], 1, 1),
        (lambda rows: [rows[0] | {"text": rows[0]["text"] + "?"}, *rows[1:]], 1, 2),
    ],
    ids=["added", "removed", "relabelled", "edited"],
)
def test_an_edit_changes_only_the_lines_of_its_case(author, edit, removed, added):
    author.commit()
    before = set(lines_of(author))
    author.save(edit(pairs(100)))
    author.run()
    after = set(lines_of(author))
    assert (len(before - after), len(after - before)) == (removed, added)
    assert len({line.split()[2] for line in before ^ after}) == 1


@pytest.mark.parametrize(
    ("harm", "number"),
    [
        (
            lambda lines: [*lines[:9], "test" + lines[9][lines[9].index(" ") :] + "x", *lines[10:]],
            10,
        ),
        (lambda lines: [*lines[:9], lines[9][:40], *lines[10:]], 10),
        (lambda lines: [*lines[:20], "who wrote this?", *lines[20:]], 21),
        (lambda lines: [*lines[:2], lines[2].replace("seed", "sead"), *lines[3:]], 3),
        (lambda lines: [*lines[:2], *lines[3:]], 3),
        (lambda lines: lines[:50], 50),
        (lambda lines: lines[:2], 2),
        (lambda lines: [], 1),
    ],
)
def test_a_damaged_lock_blocks_with_its_line_until_it_is_restored(author, harm, number):
    author.commit()
    author.lock.write_text(damaged := "".join(f"{line}\n" for line in harm(lines_of(author))))
    assert f"d.lock is damaged at line {number}:" in author.refusal("run")
    assert author.lock.read_text() == damaged
    author.git("checkout", "HEAD", "--", author.lock)
    author.assert_quiet()


def test_a_split_that_was_changed_by_hand_is_damage_and_the_store_can_write_the_lock_again(author):
    whole = author.lock.read_text()
    author.lock.write_text(whole.replace("\ntrain ", "\ntest ", 1))
    assert "is damaged at line" in author.refusal("run")
    author.lock.unlink()
    author.run()
    assert author.lock.read_text() == whole


def test_windows_line_ends_are_no_change(author):
    author.lock.write_bytes(author.lock.read_bytes().replace(b"\n", b"\r\n"))
    author.lose_store()
    author.run("--frozen")
    assert b"\r\n" in author.lock.read_bytes()


def test_a_lock_of_a_newer_format_is_refused(author):
    author.lock.write_text(author.lock.read_text().replace("format 1", "format 99"))
    assert "Upgrade skynet-pipeline" in author.refusal("run")


def test_a_run_that_cannot_write_the_lock_goes_on_with_the_store(author, monkeypatch):
    def write(path, data, durable=True, original=files.write):
        if path.parent.name == "datasets":
            original(path, data[: len(data) // 2])
            raise OSError(errno.EROFS, os.strerror(errno.EROFS))
        original(path, data, durable)

    monkeypatch.setattr(files, "write", write)
    locked, before = author.lock.read_bytes(), author.splits()
    for size in (120, 140):
        author.save(pairs(size))
        assert "d.lock cannot be written (Read-only" in author.cli("run").stderr
        assert author.splits()[: len(before)] == before
        before = author.splits()
    assert author.lock.read_bytes() == locked
    assert sorted(path.name for path in author.lock.parent.iterdir()) == [
        "d.csv",
        "d.lock",
        "d.yaml",
    ]


def test_what_a_racing_run_wrote_to_the_lock_is_kept(project, author, monkeypatch):
    other = author.clone(project.folder / "other")
    other.save(pairs(100) + pairs(30, start=500))
    other.run()

    def create(path, data, original=files.create):
        shutil.copy(other.lock, author.lock)
        return original(path, data)

    author.save(pairs(130))
    with monkeypatch.context() as patch:
        patch.setattr(files, "create", create)
        author.run()
    expected = author.splits() + other.splits()[100:]
    author.lose_store()
    author.save(pairs(130) + pairs(30, start=500))
    author.run()
    assert author.splits() == expected


def test_previews_follow_the_lock_and_write_nothing(author):
    expected = author.cases("library:d", "--split=test")
    author.lose_store()
    assert author.cases("datasets/d.yaml", "--split=test") == expected
    author.lock.unlink()
    assert author.preview("datasets/d.yaml")["history"] == "new"
    assert not author.lock.exists()


def test_the_locks_of_the_examples_are_up_to_date(project):
    shutil.copytree(REPOSITORY / "datasets", project.folder / "datasets")
    reports = project.lines("run", "--frozen", "--json")
    assert {each["dataset"]: each["history"] for each in reports} == {
        "shapes": "continued",
        "slogan": "continued",
        "support": "continued",
    }
