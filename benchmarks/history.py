"""Publishes versions that each drop 100 cases and add 100: SOURCE FILE SHORT_STORE LONG_STORE."""

import sys

import polars as pl

from skynet_pipeline.cli.main import cli

source, file, short, long = sys.argv[1:]
rows = pl.read_csv(source, infer_schema=False)
for version in range(1, 52):
    rows.slice(100 * version, 20_000).write_csv(file)
    for store in {50: [short, long], 51: []}.get(version, [long]):
        try:
            cli(["run", file, "--accept", "--export=jsonl", "--leakage=off", "--store", store])
        except SystemExit as outcome:
            if outcome.code:
                raise
