"""The marks of all the cases, as a file."""

import io
from pathlib import Path

import polars as pl

from skynet_pipeline.errors import SpecError

SUFFIXES = (".csv", ".jsonl", ".ndjson", ".parquet")
#: A spreadsheet would run a cell that begins so, unless it is only a number.
_FORMULA, _NUMBER = r"^[=+@\t\r-]", r"^[+-][0-9.,]+$"


def require_known_format(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise SpecError(f"{path}: give --details a name that ends in .csv, .jsonl or .parquet.")


def details_file(cases: pl.DataFrame, path: Path) -> bytes:
    stream = io.BytesIO()
    if path.suffix.lower() == ".parquet":
        cases.write_parquet(stream)
    elif path.suffix.lower() == ".csv":
        texts = (name for name, kind in cases.schema.items() if kind == pl.String)
        cases.with_columns(map(_inert, texts)).write_csv(stream)
    else:
        cases.write_ndjson(stream)
    return stream.getvalue()


def _inert(name: str) -> pl.Expr:
    text = pl.col(name)
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return pl.when(is_formula).then("'" + text).otherwise(text).alias(name)
