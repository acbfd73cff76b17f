"""The leaked pairs of store format 1."""

import polars as pl


def with_kinds(saved: pl.DataFrame) -> pl.DataFrame:
    """Store format 1 saved near-duplicates only, and so no kind."""
    return saved if "kind" in saved else saved.with_columns(kind=pl.lit("near-duplicate"))
