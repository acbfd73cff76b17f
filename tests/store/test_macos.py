"""What macOS does otherwise, simulated."""

import errno
import os
import stat
from unicodedata import normalize

import pytest

from tests.history.team import Checkout
from tests.history.test_sealed_lock import seal_of
from tests.project import pairs

COMPOSED = "кейсы й/кейсы.csv"
DECOMPOSED = normalize("NFD", COMPOSED)


def test_a_disk_that_answers_enotsup_can_be_published_to(project, monkeypatch):
    def refuse(*paths):
        raise OSError(errno.ENOTSUP, "Operation not supported")

    def fsync(descriptor, original=os.fsync):
        return refuse() if stat.S_ISDIR(os.fstat(descriptor).st_mode) else original(descriptor)

    monkeypatch.setattr(errno, "ENOTSUP", 45)
    monkeypatch.setattr(os, "link", refuse)
    monkeypatch.setattr(os, "chmod", refuse)
    monkeypatch.setattr(os, "fsync", fsync)
    assert project.run(project.write("qa.csv", pairs(10)))["version"] == 1


@pytest.mark.parametrize(
    ("is_same_file", "seal"), [(True, "plain"), (False, "data")], ids=["macOS", "two files"]
)
def test_a_name_that_git_precomposed_is_tracked(project, is_same_file, seal):
    checkout = Checkout.new(project.folder, pairs(1), source=DECOMPOSED)
    tracked = checkout.write(f"datasets/{COMPOSED}", pairs(30))
    checkout.git("add", tracked)
    source = project.folder / "datasets" / DECOMPOSED
    if source.exists():
        seal = "plain"  # This disk is a Mac's.
    elif is_same_file:
        source.parent.mkdir()
        source.hardlink_to(tracked)
    else:
        checkout.write(f"datasets/{DECOMPOSED}", pairs(40))
    checkout.run()
    assert seal_of(checkout) == seal


def test_apples_stub_is_not_taken_for_git(project, monkeypatch):
    checkout = Checkout.new(project.folder, pairs(30))
    checkout.commit()
    checkout.run()
    stub = project.write("bin/git", "#!/bin/sh\necho 'No developer tools' >&2\nexit 1\n")
    stub.chmod(0o755)
    monkeypatch.setenv("PATH", str(stub.parent))
    checkout.save(pairs(40))
    checkout.run()
    assert seal_of(checkout) == "plain"
