"""The moment that each cell of `time_column` names. The cells themselves stay as they are."""

from dataclasses import dataclass

import numpy as np
import polars as pl

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    spelling: str(number)
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_CLOCK = (
    r"(?:(?:[t_-]|,? (?:at )?)(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})"
    r"(?::(?P<second>[0-9]{2})(?:[.,](?P<fraction>[0-9]+))?)? ?(?P<half>[ap]m)?"
    r" ?(?P<utc>z|utc|gmt)?(?:(?P<sign>[+-])(?P<hours>[01]?[0-9]):?(?P<minutes>[0-5][0-9])?"
    r"(?: ?\[.+\]| [a-z]{3,5})?)?)?"
)
_YEAR, _NUMBER, _NAME = "(?P<year>[0-9]{4})", "[0-9]{1,2}", r"(?P<month>[a-z]{3,9})\.?"
_DAY = f"(?P<day>{_NUMBER})(?:st|nd|rd|th)?"
_DATES = (
    f"{_YEAR}[-/.](?P<month>{_NUMBER})[-/.]{_DAY}",
    f"{_DAY}[- ]{_NAME},?[- ]{_YEAR}",
    f"{_NAME} {_DAY},? {_YEAR}",
)
#: Read here with the day first. The two are swapped for the other reading.
_EITHER_WAY = f"(?P<day>{_NUMBER})[-/.](?P<month>{_NUMBER})[-/.](?P<year>[0-9]{{4}}|[0-9]{{2}})"
_DIGITS_OF_DATE = "^((?:19|20)[0-9]{2})(0[1-9]|1[0-2])([0-3][0-9])"
#: Excel counts days, and this is its number for the first day of 1970. The range is 1954 to 2119.
_EXCEL_EPOCH, _EXCEL_RANGE = 25_569, (20_000, 80_000)
#: Seconds since 1970 from 1973 to 2286. The ranges of the finer units do not overlap with it.
_EPOCH_RANGE = (1e8, 1e10)
_TEN_YEARS = 3_652
_UTC = pl.Datetime("us", "UTC")


@dataclass(frozen=True)
class Times:
    """Both readings of a column. They differ only in cells such as 03/04/2026."""

    day_first: pl.Series
    month_first: pl.Series

    @property
    def is_unsettled(self) -> pl.Series:
        """The cells that can be read both ways, unless other cells show which way is meant."""
        differs = (self.day_first != self.month_first).fill_null(False)
        return differs & (self._needs_day_first == self._needs_month_first)

    def read(self, day_first: bool | None) -> pl.Series:
        """Null where a cell is blank or names no moment."""
        if day_first is not None:
            return self.day_first if day_first else self.month_first
        if self._needs_month_first:
            return self.month_first.fill_null(self.day_first)
        return self.day_first

    @property
    def _needs_day_first(self) -> bool:
        return (self.day_first.is_not_null() & self.month_first.is_null()).any()

    @property
    def _needs_month_first(self) -> bool:
        return (self.month_first.is_not_null() & self.day_first.is_null()).any()


def times_of(cells: pl.Series, zone: str) -> Times:
    """A time that names no zone is taken to be in `zone`."""
    texts = cells.str.strip_chars().str.to_lowercase().str.replace_all(r"\s+", " ")
    texts = _with_dates_spelt_out(texts)
    found = _from_numbers(texts, zone)
    for date in _DATES:
        if found.has_nulls():
            found = found.fill_null(_from_parts(_parts(texts, date), zone))
    if not found.has_nulls():
        return Times(found, found)
    parts = _with_century(_parts(texts, _EITHER_WAY))
    swapped = parts.rename({"day": "month", "month": "day"})
    return Times(*(found.fill_null(_from_parts(each, zone)) for each in (parts, swapped)))


def in_zone(local: pl.Expr, zone: str) -> pl.Expr:
    """Of an hour that the clocks repeat, the first is taken. One that they skip is moved on."""
    readings = (
        each.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
        for each in (local, local + pl.duration(hours=1))
    )
    return pl.coalesce(readings).dt.convert_time_zone("UTC")


def _with_dates_spelt_out(texts: pl.Series) -> pl.Series:
    """A year, a month or a date with its hour could be a stray number, so most must be such."""
    candidates = texts.filter(texts.str.contains("[0-9]"))
    for pattern, spelt in (
        (r"^((?:19|20)[0-9]{2})(?:\.0)?$", "${1}-01-01"),
        (r"^((?:19|20)[0-9]{2})[-/]?(0[1-9]|1[0-2])(?:\.0)?$", "${1}-${2}-01"),
        (rf"{_DIGITS_OF_DATE}([01][0-9]|2[0-3])(?:\.0)?$", "${1}-${2}-${3} ${4}:00"),
    ):
        if 2 * candidates.str.contains(pattern).sum() > len(candidates):
            texts = texts.str.replace(pattern, spelt)
    return (
        texts.str.replace(r"^([0-9]{1,2}-[a-z]{3}-)([0-6][0-9])( |$)", "${1}20${2}${3}")
        .str.replace(rf"{_DIGITS_OF_DATE}(?:\.0)?$", "${1}-${2}-${3}")
        .str.replace(f"{_DIGITS_OF_DATE}[t_ ]?([0-9]{{4}})$", "${1}${2}${3}${4}00")
        .str.replace(
            f"{_DIGITS_OF_DATE}[t_ ]?([0-9]{{2}})([0-9]{{2}})([0-9]{{2}})([^0-9].*)?$",
            "${1}-${2}-${3} ${4}:${5}:${6}${7}",
        )
    )


def _from_numbers(texts: pl.Series, zone: str) -> pl.Series:
    number = pl.col("text").cast(pl.Float64, strict=False)
    least, most = _EPOCH_RANGE

    def counting(per_second: int) -> pl.Expr:
        fits = number.is_between(least * per_second, most * per_second)
        micros = (pl.when(fits).then(number) * (1e6 / per_second)).round()
        return micros.cast(pl.Int64).cast(_UTC)

    days = pl.when(number.is_between(*_EXCEL_RANGE)).then(number - _EXCEL_EPOCH)
    local = ((days * 86_400).round().cast(pl.Int64) * 10**6).cast(pl.Datetime("us"))
    readings = [in_zone(local, zone), *(counting(10**digits) for digits in (0, 3, 6, 9))]
    return texts.to_frame("text").select(time=pl.coalesce(readings)).to_series()


def _parts(texts: pl.Series, date: str) -> pl.DataFrame:
    return texts.str.extract_groups(f"^{_WEEKDAY}{date}{_CLOCK}$").struct.unnest()


def _with_century(parts: pl.DataFrame) -> pl.DataFrame:
    """A year of two digits is read as the last part, and not at all if it may be the first."""
    year = pl.col("year")
    is_short = year.str.len_chars() == 2
    if _may_begin_with_year(parts.filter(is_short)):
        return parts.with_columns(year=pl.when(~is_short).then(year))
    return parts.with_columns(year=pl.when(is_short).then(_full_year(year)).otherwise(year))


def _full_year(year: pl.Expr) -> pl.Expr:
    return pl.when(year < "69").then(pl.lit("20")).otherwise(pl.lit("19")) + year


def _may_begin_with_year(parts: pl.DataFrame) -> bool:
    """Whether dates such as 26/03/04 lie closer together, or much later, with the year first."""

    def dates(year: str, month: str, day: str) -> pl.Series:
        text = pl.concat_str(_full_year(pl.col(year)), month, day, separator="-")
        found = parts.select(text.str.to_date("%Y-%m-%d", strict=False)).to_series()
        return found.cast(pl.Int64)

    year_first = dates("day", "month", "year")
    if parts.is_empty() or 2 * year_first.null_count() > len(parts):
        return False
    if parts["year"].n_unique() > parts["day"].n_unique():
        return True
    readings = (dates("year", "month", "day"), dates("year", "day", "month"))
    rivals = [each.drop_nulls().to_numpy() for each in readings if not each.has_nulls()]
    days = year_first.drop_nulls().to_numpy()
    return all(
        2 * np.ptp(days) < np.ptp(other)
        or (np.ptp(days) <= np.ptp(other) + 1 and days.min() - other.max() > _TEN_YEARS)
        for other in rivals
    ) and bool(rivals)


def _from_parts(parts: pl.DataFrame, zone: str) -> pl.Series:
    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64).fill_null(0)

    date = pl.concat_str("year", pl.col("month").replace(_MONTHS), "day", separator="-")
    hour, half = number("hour"), pl.col("half")
    hour = pl.when(half.is_null()).then(hour).when(hour <= 12).then(hour % 12 + 12 * (half == "pm"))
    is_sound = (hour <= 24) & (number("minute") < 60) & (number("second") <= 60)
    micros = pl.col("fraction").str.head(6).str.pad_end(6, "0").cast(pl.Int64).fill_null(0)
    # Programs write the years 1 and 9999 where they have no date.
    local = pl.when(is_sound, number("year").is_between(1_000, 9_000)).then(
        date.str.to_date("%Y-%m-%d", strict=False).cast(pl.Datetime("us"))
        + pl.duration(
            hours=hour, minutes=number("minute"), seconds=number("second"), microseconds=micros
        )
    )
    ahead = (number("hours") * 60 + number("minutes")) * (1 - 2 * pl.col("sign").eq_missing("-"))
    return (
        parts.with_columns(local=local)
        .select(
            time=pl.when(pl.col("utc").is_null(), pl.col("sign").is_null())
            .then(in_zone(pl.col("local"), zone))
            .otherwise((pl.col("local") - pl.duration(minutes=ahead)).dt.replace_time_zone("UTC"))
        )
        .to_series()
    )
