"""Which earlier case each case is. The rules are tried in order, the surest first."""

from functools import cached_property

import numpy as np
import polars as pl

from skynet_pipeline.arrays import Floats, Ints
from skynet_pipeline.cases.ids import occurrences
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.splits import UNPLACED
from skynet_pipeline.history.edits import (
    ALL_BUT_EQUAL,
    LIKELY,
    SURE,
    is_same_case,
    pair_by_likeness,
)
from skynet_pipeline.history.model import EXACT_TRAITS, History
from skynet_pipeline.history.sketches import InputTexts, gram_shares, sketches_of

NONE = -1
_FEWEST_IN_BULK = 20
_NO_PAIRS = pl.DataFrame(schema={"at": pl.UInt32, "case": pl.Int64})

# Cases with equal inputs may lie in different splits. So each pairs first with the earlier case
# that it shares the most with.
_BY_INPUT = (
    [*EXACT_TRAITS, "split"],
    EXACT_TRAITS,
    ["input", "given_id"],
    ["input", "output", "group"],
    ["input", "group"],
    ["input", "output"],
    ["input"],
)


class Matching:
    """Pairs each case with at most one earlier case, and each earlier case with at most one.

    A case waits until it is paired, and an earlier case is vacant until then.
    """

    def __init__(self, cases: Cases, traits: pl.DataFrame, history: History) -> None:
        self.cases, self.traits, self.history = cases, traits, history
        #: The history's lines, with those first that have the best claim to a case.
        self.lines = history.lines.sort(
            ~pl.col("present"), -pl.col("resplits"), "copy", "case", maintain_order=True
        )
        self._earlier_cases = self.lines["case"].n_unique()
        #: For each case, the number of the earlier case that it is, or NONE.
        self.numbers = np.full(len(cases), NONE)
        by_time = [[*EXACT_TRAITS, "time"], ["input", "time"]] if history.is_by_time else []
        for names in (*by_time, *_BY_INPUT):
            self._accept(self._equal(names))
        #: The cases that still wait, each with the vacant cases that it is like.
        self.likenesses = self._likenesses()
        edits = self.likenesses.filter("is_same")
        # Once the rows have been renumbered, a likeness says more than an id.
        if self.ids_have_moved(self._likely_numbers()):
            self._accept(edits)
        self._accept(self._equal(["given_id"]))
        self._accept(edits)

    def _equal(self, traits: list[str]) -> pl.DataFrame:
        """The n-th unpaired case that has these traits is the n-th earlier case that had them."""
        # Each pair so far has used up one of the earlier cases.
        if (self.numbers != NONE).sum() in (len(self.numbers), self._earlier_cases):
            return _NO_PAIRS
        waiting = self._waiting()
        if "split" in traits:
            waiting = waiting.filter(pl.col("split") != UNPLACED)
        if traits == ["given_id"]:
            waiting = waiting.filter(pl.col("given_id") != 0)
        if waiting.is_empty():
            return _NO_PAIRS
        vacant = self.vacant().select("case", *traits).unique(keep="first", maintain_order=True)
        return waiting.select("at", *traits, nth=occurrences(waiting.select(traits))).join(
            vacant.with_columns(nth=occurrences(vacant.select(traits))),
            on=[*traits, "nth"],
            maintain_order="left",
        )

    def _likely_numbers(self) -> Ints:
        links, likely = self.numbers.copy(), self.likenesses.filter(pl.col("score") >= LIKELY)
        links[likely["at"].to_numpy()] = likely["case"].to_numpy()
        return links

    def _accept(self, pairs: pl.DataFrame) -> None:
        """Each pair is a case, `at` a position, and an earlier `case`."""
        if pairs.is_empty():
            return
        pairs = pairs.filter(
            pl.Series(self.numbers[pairs["at"].to_numpy()] == NONE),
            ~pl.col("case").is_in(pl.Series(self.numbers).implode()),
        ).unique("case", keep="first", maintain_order=True)
        self.numbers[pairs["at"].to_numpy()] = pairs["case"].to_numpy()

    @cached_property
    def shares(self) -> Floats:
        return gram_shares(self.cases)

    def _waiting(self) -> pl.DataFrame:
        return self.traits.with_row_index("at").filter(self.numbers == NONE)

    def vacant(self) -> pl.DataFrame:
        return self.lines.filter(~pl.col("case").is_in(pl.Series(self.numbers).implode()))

    def _likenesses(self) -> pl.DataFrame:
        """Pairs of a waiting case, `at` a position, and a vacant `case`, the closest first."""
        waiting = self._waiting()
        # A case whose input is an old form of a known case follows that case instead.
        given_up = self.lines.filter(
            ~pl.col("input").is_in(self.traits["input"].filter(self.numbers != NONE).implode())
        )
        waiting = waiting.filter(~pl.col("input").is_in(given_up["input"].implode()))
        vacant = self.sketched(self.vacant() if waiting.height else self.lines.clear())
        if waiting.is_empty() or vacant.is_empty():
            columns = {"at": pl.UInt32, "case": pl.Int64, "present": pl.Boolean}
            return pl.DataFrame(schema=columns).with_columns(score=0.0, is_same=False)
        texts = InputTexts.of(self.cases, waiting["at"])
        waiting = waiting.hstack(sketches_of(texts, self.shares))
        pairs = pair_by_likeness(waiting, texts, vacant, self.shares)
        possible = min(waiting.height, vacant.filter("present").height or vacant.height)
        # Two typos on a quiet day are no edit of the whole sheet.
        possible = max(possible, min(_FEWEST_IN_BULK, len(self.cases) // 2))
        new, old = waiting.select("time", "output"), vacant.select("time", "output")
        pairs = pairs.filter(
            _agree_in_time(new[pairs["arrival"]], old[pairs["departure"]], pairs["score"])
        )
        return (
            vacant.select("case", "present")[pairs["departure"]]
            .with_columns(
                pairs["score"],
                at=waiting["at"][pairs["arrival"]],
                is_same=is_same_case(pairs["score"], possible),
            )
            .sort("score", descending=True, maintain_order=True)
        )

    def sketched(self, lines: pl.DataFrame) -> pl.DataFrame:
        """The lines that have a sketch, or can be given one from the store's latest cases."""
        lacking = lines.filter(pl.col("size") == 0, pl.col("row").is_not_null()).sort("row")
        if lacking.height and self.history.latest_cases:
            latest = self.history.latest_cases()
            these = latest.frame["row"].is_in(lacking["row"].implode()).arg_true()
            sketches = sketches_of(InputTexts.of(latest, these), gram_shares(latest))
            by_row = sketches.with_columns(latest.frame["row"][these])
            filled = lacking.drop(sketches.columns).join(by_row, "row", maintain_order="left")
            lines = pl.concat([lines, filled.select(lines.columns)])
        return lines.filter(pl.col("size") > 0)

    def ids_have_moved(self, links: Ints) -> bool:
        """Whether the rows were renumbered, going by the earlier case that each is linked to.

        They were if many have taken another's id. An id that is new misleads nobody.
        """
        now = self.traits.select("given_id", case=links).filter(
            pl.col("case") != NONE, pl.col("given_id").is_in(self.lines["given_id"].implode())
        )
        moved = now.join(self.lines, on=now.columns, how="anti").height
        return moved > max(2, int((self.numbers == NONE).sum()) / 20)


def _agree_in_time(new: pl.DataFrame, old: pl.DataFrame, scores: pl.Series) -> pl.Series:
    """A source that rolls on loses and gains cases daily, and some are a little alike by chance.

    An edit leaves a case's time as it is, so a pair whose times differ has to be a close one.
    """
    is_same_time = (new["time"] == old["time"]) | (new["time"] == 0) | (old["time"] == 0)
    is_close = (scores >= SURE) & (new["output"] == old["output"])
    return is_same_time | is_close | (scores >= ALL_BUT_EQUAL)
