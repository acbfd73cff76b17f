"""Cases with their replies, as the files that `--details` and `--ask` write."""

import io
from pathlib import PurePath

import polars as pl

#: A spreadsheet would run a cell that begins so, unless it is only a number.
_FORMULA, _NUMBER = r"^[=+@\t\r-]", r"^[+-][0-9.,]+$"


def details_file(cases: pl.DataFrame, path: PurePath) -> bytes:
    if path.suffix.lower() == ".csv":
        return inert_csv(cases)
    stream = io.BytesIO()
    if path.suffix.lower() == ".parquet":
        cases.write_parquet(stream)
    else:
        cases.write_ndjson(stream)
    return stream.getvalue()


def inert_csv(frame: pl.DataFrame) -> bytes:
    texts = (name for name, kind in frame.schema.items() if kind == pl.String)
    return frame.with_columns(map(_inert, texts)).write_csv().encode()


def _inert(name: str) -> pl.Expr:
    text = pl.col(name)
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return pl.when(is_formula).then("'" + text).otherwise(text).alias(name)
