"""What a version holds, and how it came to."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Ints
from skynet_pipeline.cases.splits import SPLITS, SplitName
from skynet_pipeline.checks.finding import Finding
from skynet_pipeline.display.page import plots
from skynet_pipeline.display.page.subject import Subject
from skynet_pipeline.errors import StoreError
from skynet_pipeline.messages import NOT_SHOWN
from skynet_pipeline.store.library import SavedDataset
from skynet_pipeline.store.manifest import Manifest
from skynet_pipeline.store.version import Version

_MOST_CLASSES, _MOST_VERSIONS = 200, 20


@dataclass(frozen=True)
class Balance:
    #: The commonest classes, each with its number of cases in each split.
    rows: list[tuple[str, dict[str, int]]]
    left_out: int
    #: The largest share that a class has of a split.
    widest: float


@dataclass(frozen=True)
class Contents:
    #: Of the splits that have cases.
    counts: dict[SplitName, int]
    balance: Balance | None
    #: The shortest, median and longest input of each split, in characters.
    lengths: dict[SplitName, tuple[int, ...]]
    lengths_plot: plots.Plot | None
    checks: list[Finding]
    #: The newest is first. One that cannot be read has no manifest.
    versions: list[tuple[int, Manifest | None]]
    versions_left_out: int


def contents_of(subject: Subject) -> Contents:
    version, dataset = subject.version, SavedDataset(subject.version.dataset_folder)
    counts = {name: count for name in SPLITS if (count := version.manifest.counts[name])}
    lengths = {name: each for name in counts if (each := _lengths(version, name)) is not None}
    numbers = [each for each in reversed(dataset.numbers()) if each <= version.number]
    return Contents(
        counts=counts,
        balance=None
        if subject.visibility.classes is None
        else _balance(subject.visibility.classes, counts),
        lengths={
            name: tuple(round(float(e)) for e in np.quantile(each, [0, 0.5, 1]))
            for name, each in lengths.items()
        },
        lengths_plot=plots.histograms([(e, n) for n, e in lengths.items()]) if lengths else None,
        checks=list(subject.checks.values()),
        versions=[(each, _manifest(dataset, each)) for each in numbers[:_MOST_VERSIONS]],
        versions_left_out=len(numbers[_MOST_VERSIONS:]),
    )


def _lengths(version: Version, split: SplitName) -> Ints | None:
    cases = version.split(split)
    texts = [each.text for each in cases.fields("input") if each.name not in cases.roles.images]
    return np.sum([e.str.len_chars() for e in texts], axis=0, dtype=np.int64) if texts else None


def _balance(classes: pl.DataFrame, counts: dict[SplitName, int]) -> Balance:
    every = (
        classes.group_by(pl.col("class").fill_null(NOT_SHOWN))
        .agg(*((pl.col("split") == name).sum().alias(name) for name in counts), all=pl.len())
        .sort("all", "class", descending=[True, False])
        .drop("all")
    )
    rows = [(row.pop("class"), row) for row in every.head(_MOST_CLASSES).to_dicts()]
    widest = max(row[name] / count for _, row in rows for name, count in counts.items())
    return Balance(rows, every.height - len(rows), widest)


def _manifest(dataset: SavedDataset, number: int) -> Manifest | None:
    with suppress(StoreError):
        return dataset.version(number).manifest
    return None
