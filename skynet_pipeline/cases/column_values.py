"""What the values of a column say about its role."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import polars as pl

from skynet_pipeline.table.column import Column

_MOST_ROWS, _FEWEST_ROWS, _LONGEST_SHORT = 1_000, 3, 40
_LONGEST_NOTE, _NEARLY_ALL = 120, 0.9
#: Three words, or five letters of a script that has no spaces.
_WORDY = r"\S\s+\S+\s+\S|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{5}"
_CODE = r"^([\p{L}#]+[-_]?\d+|[\da-fA-F-]{16,}|https?://\S+|\S+@\S+|\d{4}-\d\d-\d\d.*)$"


@dataclass(frozen=True)
class Values:
    """The same rows of each column of a table, taken from all over it."""

    texts: pl.Series

    @classmethod
    def of(cls, column: Column) -> Self:
        count = len(column.values)
        some = column.values.sample(_MOST_ROWS, seed=0) if count > _MOST_ROWS else column.values
        return cls(Column("", some, column.is_json).text.str.strip_chars())

    @cached_property
    def filled(self) -> pl.Series:
        return self.texts.filter(self.texts != "")

    @property
    def are_distinct(self) -> bool:
        return self.filled.n_unique() == len(self.filled)

    @property
    def are_constant(self) -> bool:
        return len(self.texts) >= _FEWEST_ROWS and self.texts.n_unique() == 1

    @cached_property
    def are_labels(self) -> bool:
        is_brief = self._mostly(self.filled.str.len_chars() <= _LONGEST_SHORT)
        return is_brief and 1 < self.filled.n_unique() <= len(self.filled) / 2

    @cached_property
    def are_prose(self) -> bool:
        return self._mostly(self.filled.str.contains(_WORDY)) and not self.are_labels

    @property
    def are_passages(self) -> bool:
        return self._mostly(self.filled.str.len_chars() > _LONGEST_NOTE)

    @property
    def are_sql(self) -> bool:
        return self._mostly(self.filled.str.contains(r"(?is)^(with\s.+)?select\s.+\sfrom\s"))

    @property
    def are_short(self) -> bool:
        return not self.are_prose and self._mostly(self.filled.str.len_chars() <= _LONGEST_SHORT)

    @property
    def are_codes(self) -> bool:
        """Row numbers, or such values as `T-17`, a link or a time, with no two alike."""
        count = len(self.filled)
        if count < _FEWEST_ROWS or not self.are_distinct:
            return False
        numbers = self.filled.cast(pl.Int64, strict=False)
        counts_up = not numbers.has_nulls() and (numbers.diff().drop_nulls() == 1).all()
        return counts_up or self.filled.str.contains(_CODE).all()

    def decide(self, output: "Values") -> bool:
        """Whether rows with the same value always have the same output."""
        pairs = pl.DataFrame({"own": self.texts, "theirs": output.texts})
        return pairs.n_unique() == self.texts.n_unique()

    def equal(self, output: "Values") -> bool:
        return self._nearly_always(self.texts == output.texts, output)

    def give_away(self, output: "Values") -> bool:
        """Whether they quote the output, or are its labels under other names."""
        own, theirs = self.texts.str.to_lowercase(), output.texts.str.to_lowercase()
        pairs = pl.DataFrame({"own": own, "theirs": theirs})
        if self.are_labels and output.are_labels and pairs.n_unique() == own.n_unique():
            return True
        quotes = pairs.select(pl.col("own").str.contains(pl.col("theirs"), literal=True))
        # A letter or a digit turns up in any text by chance.
        return self._nearly_always(quotes.to_series() & (theirs.str.len_chars() > 1), output)

    @staticmethod
    def _nearly_always(holds: pl.Series, output: "Values") -> bool:
        holds = holds.filter(output.texts != "")
        return len(holds) >= _FEWEST_ROWS and holds.sum() >= _NEARLY_ALL * len(holds)

    @staticmethod
    def _mostly(holds: pl.Series) -> bool:
        return 2 * holds.sum() > len(holds)
