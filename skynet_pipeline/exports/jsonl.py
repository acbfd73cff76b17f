"""JSON Lines of `id`, `input`, `expected` and `metadata`: the cases as `cases` prints them."""

import io
import json
from collections.abc import Iterator

import polars as pl

from skynet_pipeline.cases.model import PARTS, Cases, Part
from skynet_pipeline.exports.model import File, Subject

# JSON allows these unescaped, but readers that split on every Unicode line break would cut here.
_LINE_BREAKS = {"\u0085": r"\u0085", "\u2028": r"\u2028", "\u2029": r"\u2029"}


def render(subject: Subject) -> Iterator[File]:
    for stem, cases in subject.filled_splits():
        yield File(f"{stem}.jsonl", b"".join(json_lines(cases)))


def count_cases(file: File) -> int:
    try:
        ids = pl.read_ndjson(file.data, schema={"id": pl.String})["id"]
    except pl.exceptions.PolarsError as error:
        raise ValueError(f"is not JSON Lines: {error}") from None
    return ids.drop_nulls().n_unique()


def json_lines(cases: Cases) -> Iterator[bytes]:
    for batch in cases.batches():
        parts = [part for part in PARTS if part != "metadata" or part in batch.frame]
        members = {"id": _encoded(pl.col("id"))} | {part: _part(batch, part) for part in parts}
        lines = batch.frame.select(_object(members).str.replace_many(_LINE_BREAKS))
        buffer = io.BytesIO()
        lines.write_csv(buffer, include_header=False, quote_style="never")
        yield buffer.getvalue()


def _part(cases: Cases, part: Part) -> pl.Expr:
    fields = cases.fields(part)
    if not fields:
        return pl.lit("null")
    if not any(each.is_json for each in fields):
        return pl.col(part).struct.json_encode()
    values = {each.name: pl.lit(each.values) for each in fields}
    return _object(
        {
            each.name: value.fill_null("null") if each.is_json else _encoded(value)
            for each, value in zip(fields, values.values(), strict=True)
        }
    )


def _encoded(value: pl.Expr) -> pl.Expr:
    return pl.struct(v=value).struct.json_encode().str.strip_prefix('{"v":').str.strip_suffix("}")


def _object(members: dict[str, pl.Expr]) -> pl.Expr:
    pieces = []
    for at, (key, value) in enumerate(members.items()):
        pieces += [pl.lit(f"{',' if at else '{'}{json.dumps(key, ensure_ascii=False)}:"), value]
    return pl.concat_str(*pieces, pl.lit("}"))
