"""The audit keeps its sketches between runs. That may save time, and must change nothing else."""

import sys

import numpy as np
import pytest
from upath import UPath

from skynet_pipeline.splits.similarity import memory
from skynet_pipeline.splits.similarity.candidates import Sketches
from skynet_pipeline.store.arrays import read_arrays, write_arrays
from tests.project import check, pairs


def with_near_twins(count, start=0):
    rows = pairs(count, start)
    return rows + [row | {"text": row["text"] + "!"} for row in rows]


@pytest.fixture
def sketched(monkeypatch):
    """How many texts each run has sketched."""
    counts = []

    def counted(self, texts, sketch=Sketches._sketched):
        counts.append(len(texts))
        return sketch(self, texts)

    monkeypatch.setattr(memory, "FEWEST_TEXTS", 10)
    monkeypatch.setattr(Sketches, "_sketched", counted)
    return counts


def leaks(project, *flags):
    report = project.run("a.csv", "--seed=1", *flags)
    stores = [each for each in flags if each.startswith("--store")]
    assert check(report, "leakage")["count"] > 10
    return project.lines("library", "show", "a", "--leakage", "--json", *stores)


def test_only_new_texts_are_sketched_and_the_same_leaks_are_found(project, sketched):
    project.run(project.write("a.csv", with_near_twins(200)))
    project.write("a.csv", with_near_twins(5, 900) + with_near_twins(195)[::-1])
    assert leaks(project) == leaks(project, "--store=other")
    assert sketched == [400, 10, 400]


@pytest.mark.parametrize("damage", [lambda data: data[:-99], lambda data: bytes(len(data))])
def test_a_damaged_file_is_made_again(project, sketched, damage):
    project.run(project.write("a.csv", with_near_twins(200)))
    path = project.store / "a/sketches.bin"
    path.write_bytes(damage(whole := path.read_bytes()))
    assert leaks(project) == leaks(project, "--store=other")
    assert sketched == [400, 400, 400]
    assert len(path.read_bytes()) == len(whole)


def test_sketches_for_another_threshold_are_not_used(project, sketched):
    project.run(project.write("a.csv", with_near_twins(200)))
    lower = "--similarity=0.5"
    assert leaks(project, lower) == leaks(project, lower, "--store=other")
    assert sketched == [400, 400, 400]


def test_arrays_are_written_while_a_debugger_holds_on_to_every_frame(tmp_path):
    frames, before = [], sys.getprofile()
    sys.setprofile(lambda frame, event, argument: frames.append(frame))
    try:
        write_arrays(UPath(tmp_path / "arrays.bin"), [np.arange(3)])
    finally:
        sys.setprofile(before)
    assert [each.tolist() for each in read_arrays(UPath(tmp_path / "arrays.bin"))] == [[0, 1, 2]]
