"""Keeping test cases out of a score's report. The name of a class may show, and no other value."""

import re
from ast import literal_eval
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from skynet_pipeline.cases.classes import are_labels, labels_of
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.shaping.paths import cells_at, parent_of
from skynet_pipeline.cases.splits import joined
from skynet_pipeline.leakage.withholding import Withholding
from skynet_pipeline.names import fold
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.store.last_run import leaked_pairs
from skynet_pipeline.store.version import Version
from skynet_pipeline.text.normalising import normalised
from skynet_pipeline.wording import argument

NOT_SHOWN = "(not shown)"
_QUOTED = re.compile(r"""(?<!\w)('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")
#: A shorter text can occur in a test case by chance.
_SHORTEST_PIECE = 20


@dataclass(frozen=True)
class Mask:
    version: Version
    spec: DatasetSpec
    #: With this, every value comes back as it is.
    shows_test: bool

    @cached_property
    def every_case(self) -> Cases:
        """In the order of the splits, so test is last."""
        return joined(list(self.version.splits().values()))

    @cached_property
    def labels(self) -> pl.Series | None:
        return labels_of(self.every_case)

    @cached_property
    def leaked_pairs(self) -> pl.DataFrame:
        return leaked_pairs(self.version)

    def withholds(self, rows: pl.Series) -> pl.Series:
        return Withholding(self.version.splits(), self.spec, self.leaked_pairs).covers(rows)

    def parts(self, column: str, values: pl.Series, cases: Cases) -> pl.Series:
        """The cases' values in a column. One that must not show is named by its first row."""
        if self.shows_test:
            return values
        rows, every = cases.frame["row"], self.every_case
        cells = cells_at(self.version.table(), column, argument("by"), every.frame["row"])
        secret = cells.tail(self.version.manifest.counts["test"])
        if are_labels(cells) and not _is_input(column, cells, every):
            secret = secret.filter(~secret.is_in(_repeated(cells).implode()))
        else:
            secret = pl.concat([secret, values.filter(self.withholds(rows)).alias(secret.name)])
        firsts = (
            pl.DataFrame({"value": values, "row": rows})
            .filter(pl.col("value").is_in(secret.implode()), pl.col("value") != "")
            .group_by("value")
            .agg(pl.col("row").min())
        )
        names = [f"(as in {place})" for place in self.version.places_of(firsts["row"].to_list())]
        return values.replace(firsts["value"], names) if names else values

    def results_values(self, values: pl.Series, cases: Cases) -> pl.Series:
        """The cases' values in a column of the results, of which only classes may show."""
        if self.shows_test:
            return values
        own = values.filter(~values.is_in(_repeated(values).implode()))
        texts = pl.concat(each.text for each in cases.fields("input"))
        secret = pl.concat([own, values.filter(values.is_in(texts.implode()))]).unique()
        return values.replace(secret, [NOT_SHOWN] * len(secret)) if len(secret) else values

    def reply(self, text: str) -> str:
        """A reply may quote the input of its test case."""
        if self.shows_test:
            return text
        said = fold(text.removesuffix("…"))
        for each in self.version.split("test").fields("input"):
            openings = normalised([each.text]).str.head(2 * _SHORTEST_PIECE)
            if any(e in said for e in openings.unique() if len(e) >= _SHORTEST_PIECE or e == said):
                return NOT_SHOWN if said else text
        return text

    def answer_among(self, accepted: Iterable[list[str]]) -> Callable[[str], str]:
        """Shows an answer only if it names a class: a prediction may quote its input.

        `accepted` has each case's right answers, of which the last is its label.
        """
        if self.shows_test:
            return str
        classes = set() if self.labels is None else set(_repeated(self.labels))
        spellings = {each[0] for each in accepted if each and each[-1] in classes}
        known = {"", *map(fold, classes | spellings)}
        return lambda answer: answer if fold(answer) in known else NOT_SHOWN

    def message(self, text: str) -> str:
        """A message quotes headers, ids and cells of the results, and any may be a test case's."""
        if self.shows_test or not _QUOTED.search(text):
            return text
        test = self.version.split("test")
        fields = test.fields("input")
        if self.labels is None:
            fields += test.fields("expected")
        cells = pl.concat(normalised([each.text]) for each in fields)

        def masked(match: re.Match[str]) -> str:
            with suppress(SyntaxError, ValueError):
                said = fold(literal_eval(match[0]).removesuffix("…"))
                is_piece = len(said) >= _SHORTEST_PIECE
                found = cells.str.contains(said, literal=True) if is_piece else cells == said
                if said and found.any():
                    return NOT_SHOWN
            return match[0]

        return _QUOTED.sub(masked, text)


def _is_input(column: str, cells: pl.Series, cases: Cases) -> bool:
    """Whether the column is an input, lies inside one, holds one, or is a copy of one."""
    inputs, inside = cases.fields("input"), (f"{fold(column)}.", f"{fold(column)}[")
    return parent_of(inputs, column) is not None or any(
        fold(each.name).startswith(inside) or (each.text.str.strip_chars() == cells).all()
        for each in inputs
    )


def _repeated(values: pl.Series) -> pl.Series:
    """A value that a single case has is no class, but that case's own."""
    return values.filter(values.is_duplicated()).unique()
