"""Which earlier case each case is: by its id, else by an identical input, else as an edit."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from skynet_pipeline.cases.ids import combined
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.names import fold
from skynet_pipeline.readers.column import Column, find
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.splits.arrays import Flags, Ints
from skynet_pipeline.splits.history import INPUT, History
from skynet_pipeline.splits.model import TEST, UNPLACED
from skynet_pipeline.splits.similarity.inputs import Inputs, compared_fields
from skynet_pipeline.wording import listed, quoted

NONE = -1

# Cases with equal inputs may lie in different splits, and their derived ids only count them off.
# So each pairs first with the earlier case that it shares the most with.
_BY_ID = (["given_id", "input"], ["given_id"])
_BY_INPUT = (["input", "output", "group"], ["input", "group"], ["input", "output"], ["input"])


@dataclass(frozen=True)
class Recognition:
    ledger: pl.DataFrame
    #: For each case, its own row of the ledger, or NONE.
    entry: Ints
    #: For a case whose input is not that of its entry: another row that has this input, or NONE.
    twin: Ints
    #: Whether the case's input is that of its entry.
    unedited: Flags
    #: For each case, a row that had its `group_by` value, or NONE.
    kin: Ints
    #: Why the history does not carry over, if it does not.
    lost: str | None = None

    def split_of(self, rows: Ints) -> Ints:
        return np.append(self.ledger["split"].to_numpy().astype(np.int64), UNPLACED)[rows]

    def was_ever(self, flag: str) -> Flags:
        """Whether each case was ever "trained" on, or ever "tested" on."""
        flags = np.append(self.ledger[flag].to_numpy(), False)
        return np.asarray(flags[self.entry] | flags[self.twin])

    def renumbered(self) -> Ints:
        """The cases whose input had another id in the latest version, on the other side of test."""
        in_latest = (self.twin != NONE) & (self.twin < self.ledger["row"].count())
        has_moved = in_latest & ~np.isin(self.twin, self.entry[self.unedited])
        crosses = (self.split_of(self.entry) == TEST) != (self.split_of(self.twin) == TEST)
        return np.flatnonzero((self.entry != NONE) & has_moved & crosses)

    def carried_over(self, ledger: pl.DataFrame, order: Ints) -> pl.DataFrame:
        """`ledger`, whose rows are the cases at `order`, with what this history adds to it."""
        known = self.entry[order]
        rows = pl.int_range(pl.len())
        departed = self.ledger.with_columns(
            row=pl.lit(None, pl.Int64),
            given_id=pl.when(~rows.is_in(pl.Series(known).implode())).then("given_id"),
        ).filter(~rows.is_in(pl.Series(known[self.unedited[order]]).implode()))
        present = ledger.with_columns(
            pl.col(flag) | pl.Series(self.was_ever(flag)[order]) for flag in ("trained", "tested")
        )
        return pl.concat([present, departed], how="diagonal") if departed.height else present


def fresh_ledger(traits: pl.DataFrame, split: Ints) -> pl.DataFrame:
    placed = traits.with_columns(split=pl.Series(split, dtype=pl.Int8))
    return placed.with_columns(trained=pl.col("split") != TEST, tested=pl.col("split") == TEST)


def recognise(
    cases: Cases, traits: pl.DataFrame, history: History, spec: DatasetSpec
) -> Recognition:
    ledger = history.ledger
    eras = _eras(traits, ledger)
    entry, unedited = np.full(len(cases), NONE), np.zeros(len(cases), np.bool_)

    def pair_off(ladder: tuple[list[str], ...]) -> None:
        for keys in ladder:
            for era in eras:
                if era.shared or "input" not in keys:
                    new, old = era.unpaired(entry)
                    pairs = _paired(new, old, keys)
                    entry[pairs["case"].to_numpy()] = pairs["entry"].to_numpy()
                    unedited[pairs["case"].to_numpy()] = "input" in keys

    if spec.id_column:
        pair_off(_BY_ID)
    same_ids = spec.id_column is not None and fold(spec.id_column) == fold(history.id_column or "")
    lost = None if same_ids else _why_lost(cases, eras, entry)
    pair_off(_BY_INPUT)

    twin = np.full(len(cases), NONE)
    for era in eras:
        if era.is_whole:
            twins = era.new.filter(~unedited).join(era.old.unique("input", keep="first"), "input")
            twin[twins["case"].to_numpy()] = twins["entry"].to_numpy()
    if spec.leakage != "off":
        _recognise_edits(cases, history, spec, entry, (entry == NONE) & (twin == NONE))
    return Recognition(ledger, entry, twin, unedited, _kin(cases, traits, ledger), lost)


def _kin(cases: Cases, traits: pl.DataFrame, ledger: pl.DataFrame) -> Ints:
    if "group_by" not in cases.frame:
        return np.full(len(cases), NONE)
    known = ledger.with_row_index("entry").drop_nulls("group").unique("group", keep="first")
    rows = traits["group"].replace_strict(known["group"], known["entry"], default=NONE)
    return np.where(cases.frame["group_by"] == "", NONE, rows.cast(pl.Int64))


@dataclass(frozen=True)
class _Era:
    """The ledger rows that had the same input fields, and the cases, by the fields they share."""

    fields: list[str]
    shared: list[str]
    is_whole: bool
    new: pl.DataFrame
    old: pl.DataFrame

    def unpaired(self, entry: Ints) -> tuple[pl.DataFrame, pl.DataFrame]:
        taken = pl.col("entry").is_in(pl.Series(entry).implode())
        return self.new.filter(entry == NONE), self.old.filter(~taken)


def _eras(traits: pl.DataFrame, ledger: pl.DataFrame) -> list[_Era]:
    def keyed(frame: pl.DataFrame, shared: list[str]) -> pl.DataFrame:
        return frame.with_columns(input=combined(frame[name] for name in shared) if shared else 0)

    names = [name for name in ledger.columns if name.startswith(INPUT)]
    current = {name for name in traits.columns if name.startswith(INPUT)}
    entries = ledger.with_row_index("entry").sort("row", nulls_last=True, maintain_order=True)
    eras = []
    for had, old in entries.group_by(pl.col(names).is_not_null(), maintain_order=True):
        fields = [name for name, has in zip(names, had, strict=True) if has]
        shared = [name for name in fields if name in current]
        new = keyed(traits.with_row_index("case"), shared)
        eras.append(_Era(fields, shared, set(fields) == current, new, keyed(old, shared)))
    return eras


def _paired(new: pl.DataFrame, old: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """The n-th case that has these keys, with the n-th ledger row that has them."""
    nth = pl.int_range(pl.len()).over(keys)
    return new.select("case", *keys, nth=nth).join(
        old.select("entry", *keys, nth=nth), on=[*keys, "nth"], nulls_equal=True
    )


def _why_lost(cases: Cases, eras: list[_Era], entry: Ints) -> str | None:
    latest = eras[0]
    if latest.shared == latest.fields:
        return None
    before = quoted(name.removeprefix(INPUT) for name in latest.fields)
    change = f"the inputs were {before} and are now {quoted(cases.roles.having('input'))}"
    if not latest.shared:
        return f"{change}, so no earlier case can be recognised"
    new, old = latest.unpaired(entry)
    divided = old.filter(pl.col("row").is_not_null()).filter(
        pl.col("split").n_unique().over("input") > 1
    )
    unclear = (
        new.with_columns(whole=cases.input_digests.filter(entry == NONE))
        .filter(pl.col("whole").n_unique().over("input") > 1)
        .join(divided, on="input", how="semi", maintain_order="left")
    )
    if unclear.is_empty():
        return None
    places = listed(cases.take(unclear["case"]).places())
    return f"{change}, and the columns that they share do not tell {places} apart"


def _recognise_edits(
    cases: Cases, history: History, spec: DatasetSpec, entry: Ints, is_new: Flags
) -> None:
    """Give each new case the entry of its nearest duplicate among those that have just left."""
    left = np.setdiff1d(np.arange(history.ledger["row"].count()), entry)
    if not (len(left) and is_new.any()):
        return
    arrivals = np.flatnonzero(is_new)
    earlier = history.latest_cases().take(left).fields("input")
    fields = [
        Column(now.name, pl.concat([now.text, before.text]))
        for now in compared_fields(cases.take(arrivals), spec)
        if (before := find(earlier, now.name)) is not None
    ]
    if fields:
        arrived = np.arange(len(arrivals) + len(left)) < len(arrivals)
        inputs = Inputs.of(fields, cases.roles.images, spec.similarity)
        nearest = inputs.matches(arrived, ~arrived, 10).pairs.unique("seeker", keep="first")
        origins = left[nearest["sought"].to_numpy() - len(arrivals)]
        entry[arrivals[nearest["seeker"].to_numpy()]] = origins
