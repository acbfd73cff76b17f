"""The three splits, and the fallbacks that say which of them serves each purpose."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Ints
from skynet_pipeline.cases.model import Cases

SplitName = Literal["train", "val", "test"]
WholeSplit = Literal[SplitName, "selection", "report"]
View = Literal[WholeSplit, "contract"]
SPLITS: tuple[SplitName, ...] = ("train", "val", "test")
#: Arrays hold a split as its position in SPLITS.
TRAIN, VAL, TEST, UNPLACED = 0, 1, 2, -1
CONTRACT_SAMPLES = 3

Splits = Mapping[SplitName, Cases]
C = TypeVar("C", bound=Cases)


@dataclass(frozen=True)
class SplitSizes:
    """How many cases each split has, and so which split serves each purpose."""

    counts: Mapping[SplitName, int]

    @property
    def selects_on(self) -> SplitName:
        return "val" if self.counts["val"] else "train"

    @property
    def reports_on(self) -> SplitName:
        return "test" if self.counts["test"] else self.selects_on

    @property
    def held_out(self) -> bool:
        return self.reports_on == "test"

    def view(self, name: View, split: Callable[[SplitName], Cases]) -> Cases:
        """The cases for a purpose. `split` is asked only for the splits that it needs."""
        if name == "contract":
            return contract_samples(split("train"), split("val"))
        return split(self.split_for(name))

    def split_for(self, name: WholeSplit) -> SplitName:
        if name == "selection":
            return self.selects_on
        return self.reports_on if name == "report" else name


def with_train_filled(splits: Ints) -> Ints:
    """Skynet's rule that an empty train takes over the val cases."""
    return splits if (splits == TRAIN).any() else np.where(splits == VAL, TRAIN, splits)


def contract_samples(train: Cases, val: Cases) -> Cases:
    """The first cases of train, continuing into val, and never into test."""
    return joined([train.head(CONTRACT_SAMPLES), val]).head(CONTRACT_SAMPLES)


def sizes_of(splits: Splits) -> SplitSizes:
    return SplitSizes({name: len(cases) for name, cases in splits.items()})


def joined(parts: list[C]) -> C:
    return replace(parts[0], frame=pl.concat(part.frame for part in parts))


def names_of(splits: Splits) -> pl.Series:
    """The name of each case's split, in the order of the splits."""
    return pl.concat(pl.repeat(name, len(part), eager=True) for name, part in splits.items())


def split_numbers(splits: Splits) -> Ints:
    """The split of each case, in the order of the source."""
    numbers = np.repeat(range(len(SPLITS)), [len(splits[name]) for name in SPLITS])
    rows = pl.concat(splits[name].frame["row"] for name in SPLITS)
    return np.asarray(numbers[rows.arg_sort().to_numpy()])


def in_source_order(splits: Mapping[SplitName, C]) -> C:
    cases = joined(list(splits.values()))
    return replace(cases, frame=cases.frame.sort("row"))
