"""The scripts that people write today: `python -m benchmarks.peers PEER SOURCE OUT`.

Each reads a CSV, makes a seeded 70/15/15 split, and writes Parquet and JSON Lines.
"""

import os
import sys
from pathlib import Path


def with_polars(source: str, out: Path) -> None:
    import polars as pl

    frame = pl.read_csv(source, infer_schema=False).sample(fraction=1, shuffle=True, seed=42)
    val, test = round(0.7 * frame.height), round(0.85 * frame.height)
    for name, part in {"train": frame[:val], "val": frame[val:test], "test": frame[test:]}.items():
        part.write_parquet(out / f"{name}.parquet")
        part.write_ndjson(out / f"{name}.jsonl")


def with_pandas(source: str, out: Path) -> None:
    import pandas as pd
    from sklearn.model_selection import train_test_split

    frame = pd.read_csv(source, dtype=str, keep_default_na=False)
    train, rest = train_test_split(frame, test_size=0.3, random_state=42)
    val, test = train_test_split(rest, test_size=0.5, random_state=42)
    for name, part in {"train": train, "val": val, "test": test}.items():
        part.to_parquet(out / f"{name}.parquet", index=False)
        part.to_json(out / f"{name}.jsonl", orient="records", lines=True, force_ascii=False)


def with_datasets(source: str, out: Path) -> None:
    os.environ.update(HF_HOME=str(out / "cache"), HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1")
    from datasets import load_dataset

    first = load_dataset("csv", data_files=source, split="train").train_test_split(0.3, seed=42)
    rest = first["test"].train_test_split(0.5, seed=42)
    for name, part in {"train": first["train"], "val": rest["train"], "test": rest["test"]}.items():
        part.to_parquet(out / f"{name}.parquet")
        part.to_json(out / f"{name}.jsonl", force_ascii=False)


if __name__ == "__main__":
    peers = {"polars": with_polars, "pandas": with_pandas, "datasets": with_datasets}
    peers[sys.argv[1]](sys.argv[2], Path(sys.argv[3]))
