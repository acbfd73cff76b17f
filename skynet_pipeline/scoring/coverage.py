"""Whether a variant has a result for every case. A score without some of them could flatter."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from skynet_pipeline.cases.splits import SplitName, joined, names_of
from skynet_pipeline.errors import DataError
from skynet_pipeline.messages import Text
from skynet_pipeline.scoring.inputs.moved_on import (
    note_on_later_version,
    results_of_earlier_version,
)
from skynet_pipeline.scoring.options import ScoreOptions
from skynet_pipeline.scoring.staleness import require_fresh
from skynet_pipeline.scoring.tables import Replies
from skynet_pipeline.store.version import Version
from skynet_pipeline.wording import argument, counted, listed, passage, quotation, quotations

_PARTIAL = "pass " + argument("partial", True)


@dataclass(frozen=True)
class Coverage:
    version: Version
    split: SplitName
    options: ScoreOptions
    #: Whether the results for val are used too, and so are not left out.
    uses_val: bool = False

    def rows_of(self, replies: Replies) -> tuple[pl.DataFrame, list[str]]:
        """The rows of `replies.frame` that are for the split, and notes on the others."""
        rows = replies.frame.join(self._splits, "id", "left", maintain_order="left")
        moved_on = results_of_earlier_version(self.version, self.split, replies.ids)
        if moved_on and not self.options.partial:
            raise DataError(f"{moved_on}.")
        notes = [moved_on, note_on_later_version(self.version, self.split)]
        notes.append(self._on_strangers(replies, rows))
        own = rows.filter(split=self.split).drop("split")
        if own.is_empty() and rows["split"].count():
            other = rows["split"].drop_nulls().mode().sort()[0]
            fix = f"To score {other}, pass " + argument("split", other)
            raise DataError(f"it has no result for {self.split}. " + fix + ".")
        notes.append(require_fresh(replies, own, self.version, self.split, self.options.accept))
        return own, [note for note in notes if note]

    def whole(self, replies: Replies, grades: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
        """The grades that have a value, and notes on them. Raises if any result is missing."""
        scored = grades.drop_nulls("value")
        attempts = scored.group_by("id", maintain_order=True).len()
        most = max(attempts["len"], default=1)
        short = attempts.filter(pl.col("len") < most)["id"]
        if not self.options.partial:
            _require_a_score_for_each(replies, grades)
            self.require_every_case(scored["id"])
            if len(short):
                raise DataError(
                    f"it has {most} results for some cases, and fewer for "
                    f"{counted(len(short), 'case')} ("
                    + quotations(short, 3)
                    + "). If attempts that failed were left out, the score would flatter. Give "
                    "every case as many results, or " + _PARTIAL + " to average what is there."
                )
        notes = []
        if most > 1:
            notes.append(
                f"its {scored.height:,} results are averaged into {attempts.height:,} cases"
            )
        if len(short):
            notes.append(
                f"attempts at {counted(len(short), 'case')} are missing, which could flatter"
            )
        return scored, notes

    @cached_property
    def _splits(self) -> pl.DataFrame:
        splits = self.version.splits()
        return joined(list(splits.values())).frame.select("id", split=names_of(splits))

    def _on_strangers(self, replies: Replies, rows: pl.DataFrame) -> str | None:
        unknown, name = rows.filter(pl.col("split").is_null()), self.version.name
        if unknown.height and (not self.options.partial or unknown.height == rows.height):
            at, id_ = unknown["at", "id"].row(0)
            # A text of several words is no id, and may be a prompt that holds a test case.
            is_text = not self.options.show_test and len(id_.split()) > 1
            example = "the one" if is_text else quotation(id_)
            fix: Text = f"If the results are for another version, name it, as in {name}@1"
            fix += "." if self.options.partial else ", or " + _PARTIAL + "."
            raise DataError(
                f"{counted(unknown.height, 'id is', 'ids are')} not in version "
                f"{self.version.number} of {name!r}, such as "
                + example
                + f" in {replies.place(at)}. Use the ids that the exports give, such as "
                + quotation(self._splits["id"][0])
                + ". "
                + fix
            )
        used = [self.split, "val"] if self.uses_val else [self.split]
        others = rows.filter(~pl.col("split").is_in(used))["split"].value_counts().sort("split")
        parts = [f"{count:,} for {split}" for split, count in others.rows()]
        if unknown.height:
            parts.append(f"{unknown.height:,} for no case of this version")
        return f"results that are left out: {listed(parts)}" if parts else None

    def require_every_case(self, scored: pl.Series) -> None:
        ids = self.version.split(self.split).frame["id"]
        missing = ids.filter(~ids.is_in(scored.implode()))
        if len(missing):
            raise DataError(
                f"it has no result for {len(missing):,} of the {len(ids):,} {self.split} cases ("
                + quotations(missing, 3)
                + "). A score without them could flatter. Run them too, or "
                + _PARTIAL
                + " to score the cases that every file has."
            )


def _require_a_score_for_each(replies: Replies, grades: pl.DataFrame) -> None:
    lacking = grades.filter(pl.col("value").is_null())["at"].to_list()
    if failed := [at for at in lacking if at in replies.errors]:
        ids = replies.ids[failed].unique(maintain_order=True)
        lack = "its tool gave no score" if replies.is_from_tool else "it has no reply"
        again = "Run the tool again" if replies.is_from_tool else "Replace them with new results"
        raise DataError(
            f"{lack} for {counted(len(ids), 'case')} ("
            + quotations(ids, 5)
            + f"), first in {replies.place(failed[0])} ("
            + quotation(ids[0])
            + ": "
            + passage(replies.errors[failed[0]])
            + f"). {again}, or "
            + _PARTIAL
            + " to leave those results out."
        )
    if lacking:
        others = f", nor have {len(lacking) - 1:,} more" if lacking[1:] else ""
        fix = "Score them again, give a run that failed its lowest score, or " + _PARTIAL
        fix += " to leave them out."
        if replies.predictions is not None:
            by_rule = argument("prediction_column", replies.predictions.name)
            fix += " To have a rule grade every reply instead, pass " + by_rule + "."
        raise DataError(f"{replies.place(lacking[0])} has no score{others}. " + fix)
