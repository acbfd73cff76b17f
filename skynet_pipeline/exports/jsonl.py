"""JSON Lines of `id`, `input`, `expected` and `metadata`: the cases as `cases` prints them."""

import io
import json
from collections.abc import Iterator

import polars as pl

from skynet_pipeline.cases.model import PARTS, Cases, Part
from skynet_pipeline.checks.export import Omission
from skynet_pipeline.exports.json_files import json_text, with_line_breaks_escaped
from skynet_pipeline.exports.model import ExportInput, File
from skynet_pipeline.threads import in_threads


def render(dataset: ExportInput) -> Iterator[File | Omission]:
    for stem, cases in dataset.filled_splits():
        buffer = io.BytesIO()
        buffer.writelines(json_lines(cases))
        yield File(f"{stem}.jsonl", buffer.getvalue())
    if dataset.ap.expected_mode == "INSTRUCTION":
        yield from _unmarked_instructions(dataset)


def _unmarked_instructions(dataset: ExportInput) -> Iterator[Omission]:
    """A mode that only the spec gives is the one thing that the lines do not hold."""
    mode = dataset.sample_columns().known.get("expectedMode")
    for cases in dataset.written.values():
        marks = [each for part in PARTS for each in cases.fields(part) if each.name == mode]
        unmarked = cases.where(marks[0].blank) if marks else cases
        for row, id_ in unmarked.frame.select("row", "id").iter_rows():
            yield Omission(row=row, id=id_, reason="nothing marks its output as an instruction")


def count_cases(file: File) -> int:
    try:
        ids = pl.read_ndjson(file.data, schema={"id": pl.String})["id"]
    except pl.exceptions.PolarsError as error:
        raise ValueError(f"is not JSON Lines: {error}") from None
    return ids.drop_nulls().n_unique()


def json_lines(cases: Cases) -> Iterator[bytes]:
    return in_threads(_lines_of, cases.batches())


def _lines_of(batch: Cases) -> bytes:
    parts = [part for part in PARTS if part != "metadata" or part in batch.frame]
    buffer = io.BytesIO()
    if batch.info.json_fields:
        # polars would write JSON text as a string, so the lines are put together here.
        members = {"id": json_text(pl.col("id"))} | {part: _part(batch, part) for part in parts}
        lines = batch.frame.select(_object(members))
        lines.write_csv(buffer, include_header=False, quote_style="never")
    else:
        structs = {part: part if part in batch.frame else None for part in parts}
        batch.frame.select("id", **structs).write_ndjson(buffer)
    return with_line_breaks_escaped(buffer.getvalue())


def _part(cases: Cases, part: Part) -> pl.Expr:
    members = {
        each.name: pl.lit(each.values).fill_null("null")
        if each.is_json
        else json_text(pl.lit(each.values))
        for each in cases.fields(part)
    }
    return _object(members) if members else pl.lit("null")


def _object(members: dict[str, pl.Expr]) -> pl.Expr:
    """Each member's value is JSON text already."""
    pieces = []
    for at, (key, value) in enumerate(members.items()):
        pieces += [pl.lit(f"{',' if at else '{'}{json.dumps(key, ensure_ascii=False)}:"), value]
    return pl.concat_str(*pieces, pl.lit("}"))
