"""What earlier versions did with each case.

The ledger has a row for every case seen since the history began, so a run needs only the latest
version. It holds digests and no text: a deleted case is recognised, but cannot be recovered.
"""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from skynet_pipeline.cases.model import Cases
from skynet_pipeline.readers.column import Column
from skynet_pipeline.spec import DatasetSpec

#: Starts the name of each ledger column that holds the digests of one input field.
INPUT = "input:"


@dataclass(frozen=True)
class History:
    """`ledger` lists the latest version's cases in split order, then those that have left.

    Beside the columns of `traits`, it has `split`, `trained` (it was ever in train or val),
    `tested`, and `row`, which is null for a case that has left.
    """

    ledger: pl.DataFrame
    seed: int
    id_column: str | None
    #: The latest version's cases, in the ledger's order. They are read only to recognise edits.
    latest_cases: Callable[[], Cases]


def traits(cases: Cases, spec: DatasetSpec) -> pl.DataFrame:
    """The digests that a case is recognised by."""

    def digests(setting: str) -> pl.Series | pl.Expr:
        if setting not in spec.controls:
            return pl.lit(None, pl.UInt64)
        return Column(spec.controls[setting], cases.frame[setting]).digests()

    return cases.frame.select(
        "row",
        given_id=digests("id_column"),
        group=digests("group_by"),
        output="output" if cases.output else pl.lit(None, pl.UInt64),
        **{INPUT + name: values for name, values in cases.digests.items()},
    )
