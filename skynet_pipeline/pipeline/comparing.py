"""A split beside what came before it: the store's latest version, and the lock."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

import polars as pl

from skynet_pipeline.cases.splits import SPLITS, TEST, in_source_order, joined
from skynet_pipeline.checks.finding import MOST_ROWS, cell_of_earlier_case
from skynet_pipeline.checks.splits import ChangesSince
from skynet_pipeline.errors import DamageError
from skynet_pipeline.history.changes import Pairing
from skynet_pipeline.history.model import LINES, History
from skynet_pipeline.history.traits import time_traits
from skynet_pipeline.history.turnover import Turnover, horizon
from skynet_pipeline.messages import NOT_SHOWN, Message, Text
from skynet_pipeline.pipeline.previous import PreviousHistory
from skynet_pipeline.run_options import Run
from skynet_pipeline.spec import ASSET, LIBRARY
from skynet_pipeline.splits.assign import SplitResult
from skynet_pipeline.splits.causes import is_retired_from_test
from skynet_pipeline.store.library import SavedDataset, Store
from skynet_pipeline.store.version import Version
from skynet_pipeline.wording import remedy


def compared_with(previous: PreviousHistory, split: SplitResult) -> ChangesSince:
    """What has changed since the store's version or, where there is none, since the lock."""
    now, merged, version = split.history.lines, previous.merged, previous.last.version
    if merged is None or previous.stored is None or version is None:
        pairing = Pairing.of(merged.lines if merged else LINES.to_frame(), now)
        since, unaccepted = "the lock" if merged else None, pairing.frame
    else:
        # The merge may have renumbered cases. Of its lines, only the store's have a row.
        before, cases = merged.lines.filter(pl.col("row").is_not_null()), None
        roles = (version.manifest.cases.roles, split.splits["train"].roles)
        if any(each.having("metadata") for each in roles):
            with suppress(DamageError):
                cases = (in_source_order(version.splits()), joined([*split.splits.values()]))
        pairing, since = Pairing.of(before, now, cases), f"version {version.number}"
        unaccepted = pairing.frame
        if previous.locked and previous.locked is not previous.stored:
            unaccepted = _less_what_the_lock_has(pairing.frame, previous.locked, now)

    # Leaving a leak out and filling in a blank lose nothing.
    unaccepted = unaccepted.filter(~pl.col("added")).with_columns(
        pl.col("removed") & ~pl.col("case").is_in(split.left_out),
        pl.col("relabelled") & ~pl.col("was_blank"),
        retired=pl.col("row").is_in(_rows_retired_unasked(split).implode()).fill_null(False),
    )
    header = split.history.header
    lost = pl.Series(header.lost, dtype=pl.Int64)
    is_unretired = (pl.col("split") == TEST) | (pl.col("retirements") == 0)
    is_back = lost.is_in(now.filter("present", is_unretired)["case"].implode())
    lost_again = unaccepted.filter(pl.col("removed") | pl.col("retired"), split_before=TEST)
    lost = lost.filter(~is_back & ~lost.is_in(lost_again["case"].implode()))
    if merged and (timeline := split.placer.timeline):
        times, is_due = time_traits(split.placer.cases), timeline.due == TEST
        oldest = horizon(unaccepted["time_before"].to_numpy(), times, is_due)
        has_rolled_off = pl.col("time_before").is_between(1, oldest, closed="left")
        unaccepted = unaccepted.with_columns(pl.col("removed", "relabelled") & ~has_rolled_off)
        # A case that was lost from test stops counting once it would have aged out of it.
        aged = merged.lines.filter(
            pl.col("time").is_between(1, times[is_due].min(initial=2**62), closed="left")
        )
        lost = lost.filter(~lost.is_in(aged["case"].implode()))
    return ChangesSince(
        pairing,
        since,
        Turnover(unaccepted, lost.to_list(), header.excused),
        partial(_rows_of_gone, version, split.history),
        partial(_how_to_see, previous.run, version),
    )


def _rows_retired_unasked(split: SplitResult) -> pl.Series:
    rows = split.placer.cases.frame["row"]
    if split.placer.retire:
        return rows.clear()
    return rows.filter(is_retired_from_test(split.placer, split.placement))


def _less_what_the_lock_has(
    since_store: pl.DataFrame, locked: History, now: pl.DataFrame
) -> pl.DataFrame:
    """A change that the lock has too has passed someone's run, as one that is pulled has."""
    since_lock = Pairing.of(locked.lines, now).frame.filter(~pl.col("added"))
    since_store = since_store.filter(~pl.col("added"))
    is_unknown = ~pl.col("case").is_in(locked.lines["case"].implode())
    is_new_to_lock = (
        pl.col(kind)
        & (is_unknown | pl.col("case").is_in(since_lock.filter(kind)["case"].implode()))
        for kind in ("removed", "relabelled")
    )
    only_in_lock = since_lock.join(since_store, "case", "anti", maintain_order="left")
    return pl.concat([since_store.with_columns(is_new_to_lock), only_in_lock])


def _back_to_accepted(latest: Version | None) -> Iterator[Version]:
    """The versions from the latest back to the last that had lost no test case unaccepted."""
    if latest is None:
        return
    dataset = SavedDataset(latest.dataset_folder)
    with suppress(DamageError):
        for number in reversed(dataset.numbers()):
            yield (version := dataset.version(number))
            if not (version.manifest.history and version.manifest.history.lost):
                return


def _rows_of_gone(latest: Version | None, now: History, gone: list[int]) -> list[dict[str, Text]]:
    """Each is placed in the last version that had it. The lock alone knows only its split."""
    rows: dict[int, dict[str, Text]] = {}
    is_wanted = pl.col("case").is_in(gone[:MOST_ROWS])
    for version in islice(_back_to_accepted(latest), MOST_ROWS if gone else 0):
        with suppress(DamageError):
            lines = version.history().lines.filter("present", is_wanted)
            cases = in_source_order(version.splits())
            texts = cases.take(cases.frame["row"].search_sorted(lines["row"])).input_texts()
            places = version.places_of(lines["row"].to_list())
            for case, split, place, text in zip(
                *lines["case", "split"], places, texts, strict=True
            ):
                there = f"{place} of version {version.number}"
                cell = NOT_SHOWN if split == TEST else cell_of_earlier_case(text)
                rows.setdefault(case, {"place": there, "input": cell})
    by_case = now.by_case.filter(is_wanted).sort(-pl.col("split"), "position")
    return [
        rows.get(case, {"place": f"position {position} in the lock", "input": ""})
        | {"change": f"left {SPLITS[split]}"}
        for case, split, position in by_case["case", "split", "position"].rows()
    ]


def _how_to_see(run: Run, latest: Version | None) -> Message:
    spec, options = run.spec, run.options
    if latest is None or not (versions := list(_back_to_accepted(latest))):
        return "Compare the data with " + remedy("its last commit", python="what was split before")
    dataset, root = LIBRARY + latest.dataset_folder.name, latest.dataset_folder.parent
    old = f"{dataset}@{versions[-1].number}"
    if options.spec_path:
        words = [old, str(options.spec_path)]
    elif len(spec.source) == 1 and not spec.source[0].startswith((ASSET, LIBRARY)):
        rules = (f"--where={name}={value}" for name, each in spec.where.items() for value in each)
        words = [old, spec.source[0], *rules]
    else:
        words = [dataset]
    store = [] if root == Store.at().root else ["--store", str(root)]
    load = f"{latest.dataset_folder.name!r}, version={versions[-1].number}"
    load += f", store={str(root)!r}" * bool(store)
    diff = shlex.join(["skynet-pipeline", "diff", *words, *store])
    return remedy(f"See it with `{diff}`", python=f"Compare it with `load({load})`")
