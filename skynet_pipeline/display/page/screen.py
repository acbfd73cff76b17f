"""What the page may show of a version without giving a test case away."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import polars as pl

from skynet_pipeline.cases.classes import are_labels
from skynet_pipeline.cases.shaping.paths import cells_at, reach
from skynet_pipeline.cases.splits import names_of
from skynet_pipeline.checks.finding import Finding
from skynet_pipeline.leakage.inputs import compared_fields
from skynet_pipeline.names import fold
from skynet_pipeline.scoring.masking import NOT_SHOWN, Mask
from skynet_pipeline.store.last_run import LastRun, last_run_of
from skynet_pipeline.store.version import Version
from skynet_pipeline.text.containing import contain_any
from skynet_pipeline.text.normalising import normalised

#: A shorter input can occur in a reply by chance.
_SHORTEST_QUOTE = 20


@dataclass(frozen=True)
class Screen(Mask):
    """The mask of a score, with what only the page shows: checks, classes and replies."""

    last_run: LastRun

    @classmethod
    def of(cls, version: Version, shows_test: bool) -> Self:
        run = last_run_of(version)
        return cls(version, version.spec_from(run.spec), shows_test, run)

    @cached_property
    def checks(self) -> dict[str, Finding]:
        """By name. They have no rows, which hold cells, and their messages quote no test case."""
        return {
            each.name: each.model_copy(update={"message": self._screened(each.message), "rows": ()})
            for each in self.last_run.checks
        }

    @cached_property
    def classes(self) -> pl.DataFrame | None:
        """Each case's `row`, `split` and `class`, which is null if it may not be named."""
        if not self._class_columns:
            return None
        column, values = self._class_columns[0]
        is_secret = self.parts(column, values, self.every_case) != values
        is_secret |= values.is_in(self._test_only)
        named = values.set(is_secret, None).alias("class")
        return self.every_case.frame.select("row", named, split=names_of(self.version.splits()))

    def class_name(self, name: str) -> str:
        """A class that only test has is the answer to those cases, and to no other."""
        return NOT_SHOWN if fold(name) in self._folded_test_only else name

    def hides(self, rows: pl.Series, replies: list[pl.Series]) -> pl.Series:
        """Which of these cases nearly equal a test case, or have a reply that quotes one."""
        if self.shows_test or not len(test := self.version.split("test")):
            return pl.repeat(False, len(rows), eager=True)
        hidden = self.withholds(rows)
        said = normalised([pl.concat(replies).fill_null("")])
        longest, train = max(said.str.len_chars(), default=0), self.version.split("train")
        for field in compared_fields(test, self.spec):
            if field.name in test.roles.images:
                continue
            inputs = normalised([field.text])
            inputs = inputs.filter(inputs.str.len_chars().is_between(_SHORTEST_QUOTE, longest))
            if (is_quoting := contain_any(said, inputs)).any():
                # What train has too, such as a shared passage, is no secret of test's.
                if shared := reach(train.fields("input"), field.name):
                    secret = inputs.filter(~inputs.is_in(normalised([shared.text]).implode()))
                    is_quoting = contain_any(said, secret)
                hidden = hidden.scatter(is_quoting.arg_true() % len(rows), True)
        return hidden

    def _screened(self, text: str) -> str:
        """A saved message is text, so it is searched for what must not show."""
        for name in self._test_only:
            text = text.replace(repr(name), NOT_SHOWN)
        return self.message(text)

    @cached_property
    def _class_columns(self) -> list[tuple[str, pl.Series]]:
        """The `stratify_by` column and the output, as far as they hold labels."""
        columns, cases = [], self.every_case
        if name := self.spec.stratify_by:
            cells = cells_at(self.version.table(), name, "`stratify_by`", cases.frame["row"])
            columns += [(name, cells)] if are_labels(cells) else []
        if cases.roles.output and self.labels is not None:
            columns.append((cases.roles.output, self.labels.str.strip_chars()))
        return [(name, values) for name, values in columns if (values != "").any()]

    @cached_property
    def _test_only(self) -> list[str]:
        if self.shows_test:
            return []
        is_leaked = self.every_case.frame["row"].is_in(self.leaked_pairs["other_row"].implode())
        is_open = (names_of(self.version.splits()) != "test") & ~is_leaked
        return sorted(
            name
            for _, values in self._class_columns
            for name in set(values.unique()) - {"", *values.filter(is_open).unique()}
        )

    @cached_property
    def _folded_test_only(self) -> set[str]:
        return set(map(fold, self._test_only))
