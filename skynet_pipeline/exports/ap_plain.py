"""The commonest ap cases, written and checked by polars: a question, an answer and other inputs.

Both functions give None for anything else, which then goes case by case through `Sample` and the
format's models. Where they do answer, the answer is the same.
"""

from typing import get_args

import polars as pl

from skynet_pipeline import ap_format
from skynet_pipeline.cases.model import PARTS, Cases
from skynet_pipeline.cases.samples.columns import SampleColumns
from skynet_pipeline.exports.json_files import json_text
from skynet_pipeline.spec import ExpectedMode

_SPELLED_ALIKE = (pl.String, pl.Int64, pl.Boolean)
_VISIBLE = r'[^"\\\x00-\x1f\s]'
_CHARACTERS = r'(?:[^"\\\x00-\x1f]|\\["\\bfnrt]|\\u00[01][0-9a-f])*'
_TEXT = f'"{_CHARACTERS}"'
_INPUT_FIELD = rf'\{{"key":{_TEXT},"value":{_TEXT}\}}'
_CASE = (
    rf'\{{"question":"{_CHARACTERS}{_VISIBLE}{_CHARACTERS}"'
    rf',"expectedMode":"(?:{"|".join(get_args(ExpectedMode))})"'
    rf'(?:,"expectedAnswers":\[{_TEXT}\])?'
    rf'(?:,"inputFields":\[{_INPUT_FIELD}(?:,{_INPUT_FIELD})*\])?\}}'
)
_CASES = rf"\A{_CASE}(?:{ap_format.CASE_SEPARATOR.decode()}{_CASE})*\z"


def encode_plain(cases: Cases, columns: SampleColumns, room: int) -> list[bytes] | None:
    """Each case as JSON, if all are plain, have a question and fit in `room` bytes."""
    if not columns.question or columns.stated or columns.choices or columns.answer_is_json_text:
        return None
    if columns.assertions:
        return None
    values = {each.name: each for part in PARTS for each in cases.fields(part)}
    used = [values[name] for name in (*columns.known.values(), *columns.other_inputs)]
    if any(each.is_json or each.values.dtype not in _SPELLED_ALIKE for each in used):
        return None
    question = values[columns.question].text
    if not question.str.contains(r"[^\s\x1c-\x1f]").all():
        return None
    pieces = [
        pl.lit('{"question":'),
        json_text(pl.lit(question)),
        pl.lit(f',"expectedMode":"{columns.default_mode}"'),
    ]
    if columns.answer is not None:
        answer = pl.lit(values[columns.answer].text)
        listed = pl.concat_str(pl.lit(',"expectedAnswers":['), json_text(answer), pl.lit("]"))
        pieces.append(pl.when(answer != "").then(listed))
    if others := [values[name] for name in columns.other_inputs]:
        given = [pl.lit(each.values).is_not_null() for each in others]
        fields = [
            pl.when(is_given).then(
                pl.struct(key=pl.lit(each.name), value=pl.lit(each.text)).struct.json_encode()
            )
            for each, is_given in zip(others, given, strict=True)
        ]
        joined = pl.concat_str(fields, separator=",", ignore_nulls=True)
        listed = pl.concat_str(pl.lit(',"inputFields":['), joined, pl.lit("]"))
        pieces.append(pl.when(pl.any_horizontal(given)).then(listed))
    lines = cases.frame.select(pl.concat_str(*pieces, pl.lit("}"), ignore_nulls=True)).to_series()
    return lines.cast(pl.Binary).to_list() if (lines.str.len_bytes() <= room).all() else None


def count_plain(cases: bytes) -> int | None:
    """The number of cases in the text of a `cases` array, if a pattern proves them all valid."""
    text = pl.Series([cases]).cast(pl.String, strict=False)
    # JSON has no raw line break inside a string, so each one here is between two cases.
    return cases.count(b"\n") + 1 if text.str.contains(_CASES).item() else None
