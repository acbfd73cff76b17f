"""Full disks, Ctrl-C, Windows, and a host program that imports us."""

import ntpath
import os
import signal
import subprocess
import sys
from pathlib import PureWindowsPath
from types import SimpleNamespace

import pytest

from skynet_pipeline.pipeline import splitting
from skynet_pipeline.spec import locations
from tests.project import pairs


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="this system has no /dev/full")
@pytest.mark.parametrize("command", ["cases", "preview"])
def test_output_that_cannot_be_written_is_an_error_without_a_traceback(project, command):
    words = [
        sys.executable,
        "-m",
        "skynet_pipeline.cli",
        command,
        project.write("a.csv", pairs(60)),
    ]
    with open("/dev/full", "w") as full:  # noqa: PTH123
        result = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1
    assert (
        result.stderr.splitlines()[-1]
        == "error the output cannot be written: No space left on device."
    )
    assert "Traceback" not in result.stderr


@pytest.fixture
def ctrl_c_is_heard():
    """A shell starts a background job with SIGINT ignored, and Python leaves it so."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c_is_heard")
def test_ctrl_c_stops_every_dataset_and_says_so_plainly(project, monkeypatch):
    for name in ("a", "b"):
        project.spec(name, source=str(project.write("a.csv", pairs(9))))
    monkeypatch.setattr(
        splitting, "split_cases", lambda *_, **__: signal.raise_signal(signal.SIGINT)
    )
    result = project.cli("run", code=130)
    assert result.output.strip().startswith("error interrupted.")
    assert "Dagster" not in result.output
    assert not project.store.exists()


def test_a_glob_is_one_source_on_windows_too(project):
    project.write("a.csv", pairs(3))
    project.write("b.csv", pairs(3, 3))
    # click expands a glob where it takes the system for Windows.
    code = (
        "import os, types, click.core; from skynet_pipeline.cli.main import main; "
        "click.core.os = types.SimpleNamespace(**vars(os) | {'name': 'nt'}); main()"
    )
    words = [sys.executable, "-c", code, "cases", "*.csv", "--name=both"]
    assert subprocess.run(words, capture_output=True, check=True).stdout.count(b"\n") == 6


@pytest.mark.parametrize(
    ("path", "written"),
    [(r"C:\work\data\a.csv", "../data/a.csv"), (r"D:\data\a.csv", "D:/data/a.csv")],
)
def test_a_windows_path_is_written_so_that_any_system_reads_it(monkeypatch, path, written):
    monkeypatch.setattr(locations, "os", SimpleNamespace(path=ntpath, sep="\\"))
    assert locations.relative_path(path, PureWindowsPath(r"C:\work\datasets")) == written


def test_reading_a_long_cell_leaves_the_hosts_csv_limit_alone(project):
    project.write("a.csv", [{"text": "x" * 200_000, "label": "a"}, *pairs(3)])
    code = (
        "import csv; limit = csv.field_size_limit(); from skynet_pipeline.cli.main import cli; "
        "assert cli(['cases', 'a.csv'], standalone_mode=False) is None; "
        "assert csv.field_size_limit() == limit"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert result.stdout.count(b"\n") == 4
