"""What may be shown. Every report, message and page asks a `Visibility`.

A test case is hidden, and so is whatever gives one away: a case that resembles it, a reply to it,
a text that quotes it, and a class that no open case has. Places, counts and the names of the other
classes may show.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import polars as pl

from skynet_pipeline.cases.classes import are_labels, labels_of
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.shaping.paths import cells_at, parent_of, reach
from skynet_pipeline.cases.splits import Splits, joined, names_of
from skynet_pipeline.leakage.audit import MOST_PAIRS_A_CASE
from skynet_pipeline.leakage.inputs import compared_fields
from skynet_pipeline.leakage.resemblance import SHORTEST_QUOTE, resembles, whole_inputs
from skynet_pipeline.messages import NOT_SHOWN, Message, Part, Quotation, Text, as_message
from skynet_pipeline.names import fold
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.table.model import Table
from skynet_pipeline.text.containing import contain_any
from skynet_pipeline.text.normalising import normalised
from skynet_pipeline.wording import argument


@dataclass(frozen=True)
class Visibility:
    """Of one state of a dataset. Cases are named by their `row`."""

    splits: Splits
    spec: DatasetSpec
    #: Reads the table that the cases were made from.
    table: Callable[[], Table]
    #: The pairs that the audit found, if they were kept.
    leaked_pairs: pl.DataFrame | None = None
    #: The user has asked to see the test cases, so every value comes back as it is.
    shows_test: bool = False
    #: Cases that are leaving test, and are still in it if the run stops.
    retiring: pl.Series | None = None

    def hides(self, rows: pl.Series, *others: Self) -> pl.Series:
        """Which of these cases give away a test case of this state or of the others."""
        if self.shows_test:
            return pl.repeat(False, len(rows), eager=True)
        hidden, every = self._known_hidden, self._every_case
        unsettled = rows.filter(~rows.is_in(hidden.implode()))
        asked = every.where(every.frame["row"].is_in(unsettled.implode()))
        if len(asked):
            inputs = whole_inputs(asked, self.spec)
            tests = pl.concat(state._test_inputs for state in (self, *others))
            if tests.height:
                alike = inputs["row"].filter(resembles(inputs, tests, self.spec))
                hidden = pl.concat([hidden, alike])
        return rows.is_in(hidden.implode()).fill_null(False)

    def hides_with_replies(self, rows: pl.Series, replies: list[pl.Series]) -> pl.Series:
        """As `hides`, and also the cases with a reply that quotes a test case."""
        hidden, test, train = self.hides(rows), self.splits["test"], self.splits["train"]
        if self.shows_test or not len(test):
            return hidden
        said = normalised([pl.concat(replies).fill_null("")])
        longest = max(said.str.len_chars(), default=0)
        for field in compared_fields(test, self.spec):
            if field.name in test.roles.images:
                continue
            inputs = normalised([field.text])
            inputs = inputs.filter(inputs.str.len_chars().is_between(SHORTEST_QUOTE, longest))
            is_quoting = contain_any(said, inputs)
            if not is_quoting.any():
                continue
            # What train has too, such as a shared passage, is no secret of test's.
            if shared := reach(train.fields("input"), field.name):
                secret = inputs.filter(~inputs.is_in(normalised([shared.text]).implode()))
                is_quoting = contain_any(said, secret)
            hidden = hidden.scatter(is_quoting.arg_true() % len(rows), True)
        return hidden

    def cleared_rows(self) -> pl.Series:
        """The cases that the audit has cleared. It takes no search, so it suits a whole dataset."""
        rows, pairs = self._every_case.frame["row"], self.leaked_pairs
        if pairs is None or self.spec.leakage == "off":
            return rows.clear()
        # The audit lists only so many pairs of one test case, and there may be more.
        if (pairs.group_by("test_row", "kind").len()["len"] >= MOST_PAIRS_A_CASE).any():
            return rows.clear()
        return rows.filter(~rows.is_in(self._known_hidden.implode()))

    def revealed(self, text: Text) -> Message:
        """The message, with each quotation that gives nothing away put in."""
        return self.all_revealed([text])[0]

    def all_revealed(self, texts: Sequence[Text]) -> list[Message]:
        """As `revealed`, with one search for all the cases that the messages quote."""
        messages = list(map(as_message, texts))
        quotations = [part for m in messages for part in m.parts if isinstance(part, Quotation)]
        if not quotations:
            return messages
        known = set(self._known_hidden)
        unsettled = {row for q in quotations if known.isdisjoint(q.rows) for row in q.rows}
        rows = pl.Series(sorted(unsettled), dtype=self._known_hidden.dtype)
        hidden = known | set(rows.filter(self.hides(rows)))

        def settled(part: Part) -> Part:
            if not isinstance(part, Quotation):
                return part
            return part.words if self._may_quote(part, hidden) else part.instead

        return [Message(tuple(map(settled, message.parts))) for message in messages]

    def _may_quote(self, quotation: Quotation, hidden: set[int]) -> bool:
        if self.shows_test:
            return True
        if not hidden.isdisjoint(quotation.rows) or any(map(self._is_secret, quotation.values)):
            return False
        # Words that come from no known case may have a test case inside them.
        return bool(quotation.rows) or not self._quotes_test(quotation.words)

    def named_classes(self, classes: pl.Series, rows: pl.Series) -> pl.Series:
        """The class of each of these cases, or null for one that only hidden cases have."""
        if self.shows_test:
            return classes
        open_classes = classes.filter(~rows.is_in(self._known_hidden.implode()))
        return classes.set(~classes.is_in(open_classes.implode()).fill_null(True), None)

    def class_name(self, name: str) -> str:
        """A class that only test has is the answer to those cases, and to no other."""
        return NOT_SHOWN if fold(name) in self._hidden_classes else name

    @cached_property
    def classes(self) -> pl.DataFrame | None:
        """Each case's `row`, `split` and `class`, which is null if it may not be named."""
        if not self._class_columns:
            return None
        (column, values), every = self._class_columns[0], self._every_case
        is_secret = self.column_values(column, values, every) != values
        named = self.named_classes(values, every.frame["row"]).set(is_secret, None)
        return every.frame.select("row", named.alias("class"), split=names_of(self.splits))

    def column_values(self, column: str, values: pl.Series, cases: Cases) -> pl.Series:
        """The cases' values in a column. One that must not show is named by its first row."""
        if self.shows_test:
            return values
        rows, every, table = cases.frame["row"], self._every_case, self.table()
        cells = cells_at(table, column, argument("by"), every.frame["row"])
        secret = cells.tail(len(self.splits["test"]))
        if are_labels(cells) and not _is_input(column, cells, every):
            secret = secret.filter(~secret.is_in(_repeated(cells).implode()))
        else:
            secret = pl.concat([secret, values.filter(self.hides(rows)).alias(secret.name)])
        firsts = (
            pl.DataFrame({"value": values, "row": rows})
            .filter(pl.col("value").is_in(secret.implode()), pl.col("value") != "")
            .group_by("value")
            .agg(pl.col("row").min())
        )
        names = [f"(as in {place})" for place in table.places_of(firsts["row"])]
        return values.replace(firsts["value"], names) if names else values

    def results_values(self, values: pl.Series, cases: Cases) -> pl.Series:
        """The cases' values in a column of the results, of which only classes may show."""
        if self.shows_test:
            return values
        own = values.filter(~values.is_in(_repeated(values).implode()))
        texts = pl.concat(field.text for field in cases.fields("input"))
        secret = pl.concat([own, values.filter(values.is_in(texts.implode()))]).unique()
        return values.replace(secret, [NOT_SHOWN] * len(secret)) if len(secret) else values

    def answer_among(self, accepted: Iterable[list[str]]) -> Callable[[str], str]:
        """Shows an answer only if it names a class: a prediction may quote its input.

        `accepted` has each case's right answers, of which the last is its label.
        """
        if self.shows_test:
            return str
        classes = set() if self._labels is None else set(_repeated(self._labels))
        spellings = {answers[0] for answers in accepted if answers and answers[-1] in classes}
        known = {"", *map(fold, classes | spellings)}
        return lambda answer: answer if fold(answer) in known else NOT_SHOWN

    def stock_reply(self, replies: pl.Series) -> str | None:
        """Of replies to hidden cases, one that is too common to tell of any of them, if one is."""
        counts = replies.alias("reply").value_counts().sort("count", "reply", descending=True)
        reply, count = counts.row(0)
        is_common = count > (len(replies) / 2 if self._labels is None else 1)
        if not is_common or self._is_secret(reply) or self._quotes_test(reply):
            return None
        return str(reply)

    @cached_property
    def _every_case(self) -> Cases:
        """In the order of the splits, so test is last."""
        return joined(list(self.splits.values()))

    @cached_property
    def _labels(self) -> pl.Series | None:
        return labels_of(self._every_case)

    @cached_property
    def _known_hidden(self) -> pl.Series:
        """The cases that are hidden without a search."""
        rows = [self.splits["test"].frame["row"]]
        if self.leaked_pairs is not None:
            rows.append(self.leaked_pairs["other_row"].drop_nulls())
        if self.retiring is not None:
            rows.append(self.retiring)
        return pl.concat(rows)

    @cached_property
    def _test_inputs(self) -> pl.DataFrame:
        return whole_inputs(self.splits["test"], self.spec)

    @cached_property
    def _test_cells(self) -> pl.Series:
        """Each input of a test case, and each answer unless the answers are classes."""
        test = self.splits["test"]
        fields = list(test.fields("input"))
        if self._labels is None:
            fields += test.fields("expected")
        return pl.concat(normalised([field.text]) for field in fields).unique()

    def _is_secret(self, value: str) -> bool:
        """Whether it is a hidden class, a cell of a test case, or a long piece of one."""
        said = fold(value.removesuffix("…"))
        if len(said) < SHORTEST_QUOTE:
            return bool(said) and (said in self._hidden_classes or said in self._test_cells)
        is_class = any(name.startswith(said) for name in self._hidden_classes)
        return is_class or self._test_cells.str.contains(said, literal=True).any()

    def _quotes_test(self, words: str) -> bool:
        """A long cell may be cut short, and a short one counts only between quotes."""
        cells = self._test_cells.filter(self._test_cells != "")
        is_long = cells.str.len_chars() >= SHORTEST_QUOTE
        sought = cells.str.head(SHORTEST_QUOTE).zip_with(is_long, "'" + cells + "'")
        return contain_any(normalised([pl.Series([words])]), sought).any()

    @cached_property
    def _class_columns(self) -> list[tuple[str, pl.Series]]:
        """The `stratify_by` column and the output, as far as they hold labels."""
        columns, cases = [], self._every_case
        if name := self.spec.stratify_by:
            cells = cells_at(self.table(), name, "`stratify_by`", cases.frame["row"])
            if are_labels(cells):
                columns.append((name, cells))
        if cases.roles.output and self._labels is not None:
            columns.append((cases.roles.output, self._labels.str.strip_chars()))
        return [(name, values) for name, values in columns if (values != "").any()]

    @cached_property
    def _hidden_classes(self) -> set[str]:
        """Their names, folded."""
        rows, names = self._every_case.frame["row"], set[str]()
        for _, values in self._class_columns:
            is_hidden = self.named_classes(values, rows).is_null()
            names.update(map(fold, values.filter(is_hidden).drop_nulls().unique()))
        return names - {""}


def _is_input(column: str, cells: pl.Series, cases: Cases) -> bool:
    """Whether the column is an input, lies inside one, holds one, or is a copy of one."""
    inputs, inside = cases.fields("input"), (f"{fold(column)}.", f"{fold(column)}[")
    return parent_of(inputs, column) is not None or any(
        fold(field.name).startswith(inside) or (field.text.str.strip_chars() == cells).all()
        for field in inputs
    )


def _repeated(values: pl.Series) -> pl.Series:
    """A value that a single case has is no class, but that case's own."""
    return values.filter(values.is_duplicated()).unique()
