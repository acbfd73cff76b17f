"""The command, with the searches of two checks left out, to measure what they cost."""

import polars as pl

from skynet_pipeline.cli.main import main
from skynet_pipeline.leakage import audit as leaks

NOTHING = pl.DataFrame(schema={"seeker": pl.Int64})
leaks.Overlaps.pairs = leaks.in_artifact = lambda *arguments: NOTHING
main()
