"""What each case expects, and so which grader marks it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from skynet_pipeline.cases.classes import are_labels, labels_of
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.cases.samples.columns import SampleColumns
from skynet_pipeline.cases.samples.model import Sample, samples_of
from skynet_pipeline.cases.shaping.lists import as_list
from skynet_pipeline.cases.splits import Splits, joined
from skynet_pipeline.scoring.graders.choices import CYRILLIC
from skynet_pipeline.scoring.graders.labels import Labels
from skynet_pipeline.scoring.graders.model import Expected
from skynet_pipeline.scoring.graders.numbers import is_numeric
from skynet_pipeline.scoring.graders.structures import are_calls, calls_in, calls_named
from skynet_pipeline.scoring.graders.texts import loose
from skynet_pipeline.spec import DatasetSpec
from skynet_pipeline.table.column import as_text, parsed
from skynet_pipeline.table.column_names import (
    Kind,
    kind_of,
    names_forbidden_words,
    names_keywords,
    words_of,
)

_OPTIONS = re.compile(
    r"(?i)choices|options|endings|(option|choice|answer|op)?[ _]?[a-j]|(option|choice)[ _]?\d"
)
_LETTER = f"^([A-J](, ?[A-J])*|[{CYRILLIC}])$"
_SEVERAL_LETTERS = re.compile(r"[A-J](?:(?:,? and |[,;|] ?| )?[A-J])+")
_LABELS = re.compile(r"(?i)label|tags|intents|categories|classes|topics|choices")
_ALTERNATIVES = re.compile(r"(?i)answers|alias|accept|references|ответы|відповіді")
_TOOLS = re.compile(r"\b(tools?|functions)( (calls?|names?|used|called|sequence))?$")
_INSTRUCTIONS = re.compile(r"behaviou?r|rubric|criteri|grading notes")
#: A longer answer can be put in other words, so only a judge can call a reply wrong.
_MOST_WORDS, _MOST_CHARACTERS = 15, 150


@dataclass(frozen=True)
class Expectations:
    """What the whole dataset shows of its answers is decided once, for all the splits."""

    spec: DatasetSpec
    splits: Splits

    def of(self, cases: Cases) -> list[Expected]:
        expected = self._without_questions(cases)
        asked = [
            column for column in cases.fields("input") if column.name == self._columns.question
        ]
        if not asked:
            return expected
        questions = asked[0].text.fill_null("").to_list()
        return [_with_question(*pair) for pair in zip(expected, questions, strict=True)]

    def _without_questions(self, cases: Cases) -> list[Expected]:
        columns, output = self._columns, cases.output
        uses_others = columns.stated or columns.choices or columns.has_turns or columns.assertions
        if output is None or uses_others or self._forbidding_columns:
            return list(self._of_each(cases))
        # Most datasets have only an output, and few distinct ones.
        is_first = output.text.is_first_distinct()
        distinct = self._of_each(cases.where(is_first))
        known = dict(zip(output.text.filter(is_first), distinct, strict=True))
        return [known[text] for text in output.text]

    @cached_property
    def has_labels(self) -> bool:
        return labels_of(self._every_case) is not None

    @property
    def has_choices(self) -> bool:
        return self._columns.choices is not None

    def _of_each(self, cases: Cases) -> Iterator[Expected]:
        columns, output = self._columns, cases.roles.output or ""
        forbidding = self._forbidding_columns
        for sample in samples_of(cases, columns, {*columns.meaningful, *forbidding}):
            expected = self._of_sample(sample, sample.cells.get(output))
            words = [word for name in forbidding for word in _keywords_in(sample.cells[name])]
            yield replace(expected, forbidden=words) if words else expected

    @cached_property
    def _forbidding_columns(self) -> list[str]:
        """The metadata that lists forbidden words, beside an output of keywords."""
        if not names_keywords(self._output_name):
            return []
        return list(filter(names_forbidden_words, self._columns.by_part["metadata"]))

    def _of_sample(self, sample: Sample, value: Any) -> Expected:
        answers, options, stated = sample.references or [], sample.choices, sample.stated
        if assertions := sample.assertions:
            needs_judge = not all(each.is_rule for each in assertions)
            return Expected(value, assertions=assertions, needs_judge=needs_judge)
        if not stated and (by_name := self._as_its_name_says(value, answers)):
            return by_name
        if self._names_several_options(value, sample):
            letters = sorted(set(re.findall("[A-J]", re.sub(r"\band\b", "", value))))
            return Expected(value, letters, options, is_set=True, grader="choice")
        if sample.fault:
            answers, stated = [as_text(value)], {}
            options = options if value in tuple(CYRILLIC) else []
        calls = calls_in(stated.get("expectedToolCalls")) or ([] if self._logs_calls else None)
        schema = stated.get("jsonSchema")
        expected = Expected(value, schema=schema if isinstance(schema, dict) else None, calls=calls)
        if sample.mode == "INSTRUCTION" and answers and not sample.fault:
            return replace(expected, needs_judge=True)
        if self._is_multi_label:
            return replace(
                expected, answers=answers or ["[]"], is_set=True, grader="json", labels=self._labels
            )
        if not (any(map(str.strip, answers)) or calls or expected.schema):
            if self._has_calls:
                return replace(expected, calls=[])
            if self._is_blank_an_answer:
                answers = answers or [""]
        expected = replace(expected, answers=answers, options=options, labels=self._labels)
        if not answers:
            return expected
        if parsed(value) == [] and self._has_calls:
            return replace(expected, answers=(), calls=[])
        if options or self._has_letters:
            choices = self._columns.choices
            is_unclear = choices is not None and choices.is_count_unclear
            return replace(expected, grader="choice", is_count_unclear=is_unclear)
        if are_calls(parsed(value)):
            return replace(expected, calls=calls_in(parsed(value)))
        if any(isinstance(parsed(each), dict | list) for each in answers):
            return replace(expected, grader="json", bare=self._of_only_field(parsed(value)))
        return self._of_plain_answers(expected)

    def _of_plain_answers(self, expected: Expected) -> Expected:
        answers = expected.answers
        if not self._has_codes and all(map(is_numeric, answers)):
            return replace(expected, grader="number")
        alike = {e for each in answers for e in self._spellings.get(loose(each), ())} - {*answers}
        is_long = all(map(_is_long, answers))
        return replace(expected, grader="text", look_alikes=tuple(alike), needs_judge=is_long)

    def _of_only_field(self, value: Any) -> Expected | None:
        if (text := _only_field(value)) is None:
            return None
        return self._of_plain_answers(Expected(text, [text], labels=self._bare_labels))

    @cached_property
    def _bare_labels(self) -> Labels | None:
        texts = pl.Series([_only_field(parsed(text)) for text in self._outputs], dtype=pl.String)
        return Labels(texts.drop_nulls().unique()) if are_labels(texts.drop_nulls()) else None

    def _as_its_name_says(self, value: Any, answers: list[str]) -> Expected | None:
        """For an output whose name shows that it lists tools or keywords, or instructs a judge."""
        name, items = self._output_name, as_list(value)
        lists_tools = _TOOLS.search(name) and (items is not None or name.endswith("s"))
        if lists_tools and (calls := calls_named(value)) is not None:
            return Expected(value, calls=calls)
        if not (self._is_criterion or _INSTRUCTIONS.search(name)) or not any(answers):
            return None
        words = _keywords_in(value)
        if words and names_forbidden_words(name):
            return Expected(value, forbidden=words)
        if words and names_keywords(name):
            return Expected(value, answers, keywords=words, grader="text")
        if _INSTRUCTIONS.search(name) and not self.has_labels:
            return Expected(value, needs_judge=True)
        return None

    @cached_property
    def _output_name(self) -> str:
        return " ".join(words_of(self._every_case.roles.output or ""))

    @cached_property
    def _is_criterion(self) -> bool:
        return kind_of(self._output_name) is Kind.CRITERION

    def _names_several_options(self, value: Any, sample: Sample) -> bool:
        """Whether the answer is such as `A, C`, and is not the text of an option."""
        if not (sample.fault or (self._has_letters and not sample.choices)):
            return False
        return isinstance(value, str) and bool(_SEVERAL_LETTERS.fullmatch(value.strip()))

    @cached_property
    def _labels(self) -> Labels | None:
        if not self.has_labels:
            return None
        values = [parsed(label) for label in self._distinct]
        if self._is_multi_label:
            return Labels(_plain_items([value for value in values if isinstance(value, list)]))
        if any(isinstance(value, list) for value in values):
            return None
        return Labels(self._distinct)

    @cached_property
    def _every_case(self) -> Cases:
        return joined(list(self.splits.values()))

    @cached_property
    def _outputs(self) -> pl.Series:
        output = self._every_case.output
        return output.text.filter(~output.blank) if output else pl.Series(dtype=pl.String)

    @cached_property
    def _distinct(self) -> pl.Series:
        return self._outputs.unique()

    @cached_property
    def _columns(self) -> SampleColumns:
        return SampleColumns.of(self._every_case, self.spec.ap, choices=self._option_columns)

    @cached_property
    def _option_columns(self) -> list[str]:
        """The inputs that plainly hold options, where no column has `type: choices`."""
        inputs, roles = self._every_case.fields("input"), self._every_case.roles
        if any(each.type == "choices" for each in roles.columns.values()):
            return []
        named = [each for each in inputs if _OPTIONS.fullmatch(each.name)]
        lists = [each for each in named if each.text.str.contains(r"^\s*[\[{]").any()]
        # Two columns called `a` and `b` are as likely to be operands or two texts to compare.
        is_spread = len(named) > 2 or (len(named) == 2 and self._has_letters)
        return [each.name for each in (lists[:1] or (named if is_spread else []))]

    @cached_property
    def _has_letters(self) -> bool:
        return bool(len(self._distinct) and self._distinct.str.contains(_LETTER).all())

    @cached_property
    def _has_codes(self) -> bool:
        """Whether some answers are codes and not amounts, as `007` is, or `1.10` beside `1.1`."""
        numbers = self._distinct.filter(self._distinct.str.contains(r"^\d+(\.\d*[1-9]0*)?$"))
        is_twin = numbers.str.replace(r"(\.\d*[1-9])0+$", "$1").is_duplicated()
        return bool(numbers.str.contains(r"^0\d").any() or (self.has_labels and is_twin.any()))

    @cached_property
    def _has_calls(self) -> bool:
        """Whether the outputs are tool calls, so that a blank one asks for none."""
        if self._columns.known.get("expectedToolCalls", "") == self._every_case.roles.output:
            return True
        structures = self._distinct.filter(self._distinct.str.contains(r"^\s*[\[{]"))
        return any(are_calls(parsed(text)) for text in structures.sort().tail(20))

    @cached_property
    def _logs_calls(self) -> bool:
        """In a chat log that shows calls, a reply without any shows that none is needed."""
        return self._columns.is_chat and "expectedToolCalls" in self._columns.stated

    @cached_property
    def _is_blank_an_answer(self) -> bool:
        cases = self._every_case
        is_free = cases.output is not None and cases.info.table.ap is None
        return is_free and self.spec.skip_blank_outputs is False

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        """The labels, by the form in which `text` compares them."""
        spellings = defaultdict(list)
        for label in self._distinct if self.has_labels else ():
            spellings[loose(label)].append(label)
        return spellings

    @cached_property
    def _is_multi_label(self) -> bool:
        """Whether a list holds labels that all apply, and not answers of which any one is right."""
        output = self._every_case.output
        if output is None or not output.is_json or _ALTERNATIVES.search(output.name):
            return False
        lists = [each for each in output.decoded() if each is not None]
        if not all(isinstance(each, list) for each in lists) or self._columns.choices:
            return False
        items = list(_plain_items(lists))
        if not items or len(items) < sum(map(len, lists)):
            return False
        return bool(_LABELS.search(output.name)) or are_labels(pl.Series(items))


def _with_question(expected: Expected, question: str) -> Expected:
    """Cases with one label go on sharing what they expect, unless the question has that label."""
    if not expected.answers:
        return expected
    if expected.bare:
        expected = replace(expected, bare=_with_question(expected.bare, question))
    if expected.labels and expected.answers[0].lower() not in question.lower():
        return expected
    return replace(expected, question=question)


def _only_field(value: Any) -> str | None:
    """The text of the one plain value in an object such as `{"label": "billing"}`."""
    if not (isinstance(value, dict) and len(value) == 1):
        return None
    [field] = value.values()
    return None if isinstance(field, dict | list | None) else as_text(field).strip() or None


def _keywords_in(value: Any) -> list[str]:
    if (items := as_list(value)) is not None:
        return list(map(as_text, items))
    text = as_text(value)
    return [word.strip() for word in re.split(r"[;|\n]|,(?!\d)", text) if word.strip()]


def _plain_items(lists: list[list[Any]]) -> Iterator[str]:
    """Those of the lists that could be sets of labels."""
    for each in lists:
        if all(isinstance(item, str | int) for item in each) and len(set(each)) == len(each):
            yield from map(str, each)


def _is_long(answer: str) -> bool:
    unspaced = len(re.findall("[\u3040-\u30ff\u3400-\u9fff]", answer))
    return len(answer.split()) + unspaced // 2 > _MOST_WORDS or len(answer) > _MOST_CHARACTERS
