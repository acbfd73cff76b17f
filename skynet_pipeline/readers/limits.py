"""The limits on a source. Readers check each as early as they can know it."""

from skynet_pipeline.errors import LimitError
from skynet_pipeline.spec import ReadSettings

MAX_BYTES = 2 * 2**30
MAX_COLUMNS = 2_000
MAX_CELLS = 50_000_000
MAX_DEPTH = 100


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise LimitError("it is past the limit of 2 GiB a source, unpacked. Split the file.")


def check_shape(rows: int, columns: int, fix: str = "Split the file.") -> None:
    if columns > MAX_COLUMNS:
        raise LimitError(f"it has {columns:,} columns, past the limit of {MAX_COLUMNS:,}. {fix}")
    if rows * columns > MAX_CELLS:
        raise LimitError(
            f"it spans {rows:,} rows of {columns:,} columns, past the limit of "
            f"50 million cells. {fix}"
        )


def check_records(records: int, settings: ReadSettings) -> None:
    """Stop reading far past `max_cases`. Nearer to it, `case_limit` counts the cases exactly."""
    if records > _most_records(settings):
        raise LimitError(
            f"it has {records:,} rows or more, far past the limit of {settings.max_cases:,} cases. "
            "Use fewer rows, or raise `max_cases`."
        )


def allows(rows: int, columns: int, settings: ReadSettings) -> bool:
    return (
        rows <= _most_records(settings) and columns <= MAX_COLUMNS and rows * columns <= MAX_CELLS
    )


def _most_records(settings: ReadSettings) -> int:
    return 2 * settings.max_cases + 50_000


def too_deep() -> LimitError:
    return LimitError(f"it is nested past the limit of {MAX_DEPTH} deep. Flatten it.")
