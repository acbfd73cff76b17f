"""The settings that moved no case because the cases keep their splits, and what to say of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from skynet_pipeline.arrays import Ints
from skynet_pipeline.cases.splits import SPLITS
from skynet_pipeline.messages import Text
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.assign import SplitResult
from skynet_pipeline.splits.refusals import RESPLIT, tried
from skynet_pipeline.text.components import first_equal
from skynet_pipeline.wording import counted, remedy, spec_key

#: Half a step of the fractions.
_NOTICEABLE = 0.025


@dataclass(frozen=True)
class Overruled:
    key: str
    #: The value that made the split, as far as it is known. A version records this one.
    kept: Any
    note: Text


def overruled_settings(
    spec: DatasetSpec, split: SplitResult, last: DatasetSpec | None
) -> list[Overruled]:
    """`last` holds the settings of the store's latest version. A lock does not record them."""
    placer, found = split.placer, list[Overruled]()
    cases, is_saved = placer.cases, "saved_split" in placer.cases.frame
    if placer.timeline:
        found += _overruled_by_time(spec)
    if placer.known is None and not is_saved:
        return found
    why, way = "Each case keeps the split that it was first given", RESPLIT
    if is_saved:
        why = "The cases keep the splits of their `library:` source"
        way = "set " + spec_key("stable", False) + " there"
        way += remedy(" (--no-stable)", python="", dagster="")

    def overrule(key: str, kept: Any, what: str) -> None:
        lasting = remedy("put it in the spec and ", python="pass it in every call, and ") + way
        note = f"{what}. {why}. To apply `{key}` for good, " + lasting + "."
        found.append(Overruled(key, kept, note))

    if spec.seed not in (None, split.seed):
        overrule("seed", None, f"the seed {spec.seed} moves no case, and {split.seed} is kept")
    if placer.timeline:
        key = "windows" if spec.windows else "fractions"
        is_new = last and (last.windows != spec.windows or last.fractions != spec.fractions)
        fresh = tried(replace(placer, known=None)) if is_new else None
        if fresh and (held := int((fresh.split > split.placement.split).sum())):
            why = "No case goes back towards test, so only new cases fill the splits"
            overrule(key, getattr(spec, key), f"`{key}` would take {counted(held, 'case')} back")
        return found
    has_new_fractions = last is None or last.fractions != spec.fractions
    has_new_classes = spec.stratify_by and (last is None or last.stratify_by != spec.stratify_by)
    if not (has_new_fractions or has_new_classes):
        return found

    unbound = replace(cases, frame=cases.frame.drop("saved_split", strict=False))
    if (fresh := tried(replace(placer, cases=unbound, known=None, leakage="off"))) is None:
        return found
    splits = (split.placement.split, fresh.split)
    now, asked = (_counts(each, np.zeros_like(each))[0] for each in splits)
    allowance = 0.0
    if last is None:
        # Nothing says that a setting has changed, and each case that has left may widen the gap.
        departed = int((~split.history.lines["present"]).sum())
        allowance = max(1, _NOTICEABLE * len(cases)) + departed
    if has_new_fractions and np.abs(now - asked).max() > allowance:
        shown = [" / ".join(f"{count:,}" for count in each) for each in (asked, now)]
        what = "the fractions ask for {}, but {} is kept, and only new cases fill what is lacking"
        overrule("fractions", last and last.fractions, what.format(*shown))
    if has_new_classes:
        now, asked = (_counts(each, first_equal(cases.frame["stratify_by"])) for each in splits)
        is_missing = (now == 0) & (asked > 0) & (last is not None)
        if (is_missing | (np.abs(now - asked) > max(1, allowance))).any():
            what = "`stratify_by` places only new cases, so each class's shares are kept"
            overrule("stratify_by", last and last.stratify_by, what)
    return found


def _overruled_by_time(spec: DatasetSpec) -> Iterator[Overruled]:
    for key, stronger in (("fractions", "windows"), ("stratify_by", "time_column")):
        if getattr(spec, key) and getattr(spec, stronger):
            note = f"`{key}` moves no case, because `{stronger}` decides. Take it out of the spec."
            yield Overruled(key, None, note)


def _counts(split: Ints, classes: Ints) -> Ints:
    """By class and split."""
    cells = classes * len(SPLITS) + split
    return np.bincount(cells, minlength=(classes.max() + 1) * len(SPLITS)).reshape(-1, len(SPLITS))
