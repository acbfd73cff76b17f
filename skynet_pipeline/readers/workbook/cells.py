"""The exact text of every cell in a sheet.

fastexcel gives each column one type, and its text is lossy: it rounds numbers to nine decimals,
adds midnight to dates and lowers TRUE. So a column that may hold such cells is read in several
types. Only numbers and booleans are non-null as "boolean", and only dates and times as "duration".
"""

import math

import fastexcel
import polars as pl

from skynet_pipeline.readers.workbook.formats import DIGITS
from skynet_pipeline.readers.workbook.survey import Survey

_NUMBER_OR_BOOLEAN = r"^(-?\d+(\.\d+)?|true|false)$"
_MOMENT = r"^[+-]?\d{4,}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?$"
_DAY = 86_400_000


def read_cells(book: fastexcel.ExcelReader, sheet: str, survey: Survey) -> pl.DataFrame:
    """Text columns named by their position in the sheet, with rows from the sheet's first."""

    def load(dtype: fastexcel.DType) -> pl.DataFrame:
        loaded = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype)
        names = {each.name: str(each.absolute_index) for each in loaded.selected_columns}
        return loaded.to_polars().rename(names)

    def load_if_any(pattern: str, dtype: fastexcel.DType, empty: pl.DataType) -> pl.DataFrame:
        needed = any(column.str.contains(pattern).any() for column in text)
        return load(dtype) if needed else text.clear(text.height).cast(empty)

    text = load("string")
    truths = load_if_any(_NUMBER_OR_BOOLEAN, "boolean", pl.Boolean())
    numbers = load_if_any(_NUMBER_OR_BOOLEAN, "float", pl.Float64())
    serials = load_if_any(_MOMENT, "duration", pl.Duration("ms"))
    elapsed: dict[str, list[int]] = {name: [] for name in text.columns}
    for row, column in survey.elapsed:
        elapsed.get(str(column), []).append(row)
    return pl.DataFrame(
        pl.DataFrame(
            {
                "text": text[at],
                "truth": truths[at],
                "number": _as_excel_rounds(numbers[at]),
                "serial": serials[at],
            }
        )
        .select(_spelling(elapsed[at]).alias(at))
        .to_series()
        for at in text.columns
    )


def number_texts(numbers: list[float]) -> pl.Series:
    rounded = _as_excel_rounds(pl.Series(numbers, dtype=pl.Float64))
    return rounded.to_frame().select(_number(pl.first())).to_series()


def clock_texts(milliseconds: list[int]) -> pl.Series:
    return pl.Series(milliseconds, dtype=pl.Int64).to_frame().select(_clock(pl.first())).to_series()


def _as_excel_rounds(numbers: pl.Series) -> pl.Series:
    """Without the binary noise that Excel never shows. polars' own rounding would add some."""
    # A whole number that a float holds exactly has no noise, and may be an id that a script wrote.
    is_exact = (numbers == numbers.round()) & (numbers.abs() <= 2**53)
    places = ((numbers.cast(pl.String).str.len_bytes() > DIGITS) & ~is_exact).arg_true()
    if places.is_empty():
        return numbers
    rounded = [
        short if math.isfinite(short := float(f"{number:.{DIGITS}g}")) else number
        for number in numbers.gather(places)
    ]
    return numbers.clone().scatter(places, rounded)


def _spelling(elapsed_rows: list[int]) -> pl.Expr:
    text, number = pl.col("text"), pl.col("number")
    milliseconds = pl.col("serial").dt.total_milliseconds()
    is_clock = (milliseconds.abs() < _DAY) | pl.int_range(pl.len()).is_in(elapsed_rows)
    return (
        pl.when(milliseconds.is_not_null() & is_clock)
        .then(_clock(milliseconds))
        .when(milliseconds.is_not_null())
        .then(text.str.strip_suffix(" 00:00:00"))
        .when(pl.col("truth").is_null())
        .then(text)
        .when(text.is_in(["true", "false"]))
        .then(text.str.to_uppercase())
        .otherwise(_number(number))
        .fill_null("")
    )


def _number(number: pl.Expr) -> pl.Expr:
    text = number.cast(pl.String).str.strip_suffix(".0")
    return pl.when(number == 0).then(pl.lit("0")).otherwise(text)


def _clock(milliseconds: pl.Expr) -> pl.Expr:
    """A time of day or an elapsed time, whose hours may pass 24."""
    size = milliseconds.abs()

    def digits(value: pl.Expr, width: int = 2) -> pl.Expr:
        return value.cast(pl.String).str.zfill(width)

    return pl.format(
        "{}{}:{}:{}.{}",
        pl.when(milliseconds < 0).then(pl.lit("-")).otherwise(pl.lit("")),
        digits(size // 3_600_000),
        digits(size // 60_000 % 60),
        digits(size // 1000 % 60),
        digits(size % 1000, 3),
    ).str.strip_suffix(".000")
