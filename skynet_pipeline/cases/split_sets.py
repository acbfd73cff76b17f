"""A set of splits for each case, held in one number with a bit for each split.

So `a & b` has the splits that are in both sets, `a | b` those that are in either, and 0 is empty.
"""

from collections.abc import Sequence

import numpy as np

from skynet_pipeline.arrays import Flags, Ints
from skynet_pipeline.cases.splits import SPLITS, TEST, TRAIN, UNPLACED, VAL

SplitSets = Ints
IN_TRAIN, IN_VAL, IN_TEST = 1 << TRAIN, 1 << VAL, 1 << TEST
IN_TRAIN_OR_VAL = IN_TRAIN | IN_VAL
ANY = IN_TRAIN_OR_VAL | IN_TEST


def only(split: Ints) -> SplitSets:
    """The set of just that split, or of any where it is UNPLACED."""
    return np.array([IN_TRAIN, IN_VAL, IN_TEST, ANY])[split]


def up_to(split: Ints) -> SplitSets:
    """The set of that split and of those before it."""
    return (2 << split) - 1


def sides_of(sets: SplitSets) -> SplitSets:
    """Each set, with both train and val where it holds either."""
    return np.where(sets & IN_TRAIN_OR_VAL != 0, sets | IN_TRAIN_OR_VAL, sets)


def is_several(sets: SplitSets) -> Flags:
    return np.asarray(np.bitwise_count(sets) > 1)


def holds(sets: SplitSets, split: Ints | int) -> Flags:
    return np.asarray(sets >> split & 1 == 1)


def first_held(sets: SplitSets, splits: Sequence[int], otherwise: int) -> Ints:
    """For each set, the first of these splits that it holds."""
    return np.select([holds(sets, each) for each in splits], splits, otherwise)


def sole_split(sets: SplitSets) -> Ints:
    """The one split in each set, or UNPLACED where there is a choice."""
    return np.select([sets == 1 << each for each in range(3)], range(3), UNPLACED)


def names_in(splits: int) -> list[str]:
    return [name for at, name in enumerate(SPLITS) if splits >> at & 1]
