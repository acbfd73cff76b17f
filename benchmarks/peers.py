"""The scripts that people write today: `python -m benchmarks.peers PEER SOURCE OUT`.

Each reads a file, makes a seeded 70/15/15 split, and writes Parquet and JSON Lines. polars and
pandas read only CSV.
"""

import os
import re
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
    _split_and_write(_loaded(source, out), out)


def with_datasketch(source: str, out: Path) -> None:
    """Keeps only the first of each set of near-duplicates, and then splits."""
    from datasketch import MinHash, MinHashLSH

    dataset = _loaded(source, out)
    index, kept = MinHashLSH(threshold=0.8, num_perm=128), []
    texts = (_input_of(row) for batch in dataset.iter(1_000) for row in _rows_of(batch))
    # The generator draws the permutations once, and hashes each text's shingles as one batch.
    for number, sketch in enumerate(MinHash.generator(map(_shingles, texts), num_perm=128)):
        if not index.query(sketch):
            index.insert(number, sketch)
            kept.append(number)
    _split_and_write(dataset.select(kept), out)


def _rows_of(batch: dict[str, list]) -> list[dict]:
    return [dict(zip(batch, cells, strict=True)) for cells in zip(*batch.values(), strict=True)]


def _input_of(row: dict) -> str:
    if "messages" in row:
        return " ".join(turn["content"] for turn in row["messages"][:-1])
    return " ".join(cell for name, cell in row.items() if name != "label")


def _shingles(text: str) -> set[bytes]:
    """Each run of three words."""
    words = re.findall(r"\w+", text.lower())
    return {" ".join(words[at : at + 3]).encode() for at in range(max(len(words) - 2, 1))}


def _loaded(source: str, out: Path):
    os.environ.update(HF_HOME=str(out / "cache"), HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1")
    from datasets import load_dataset

    reader = "csv" if source.endswith(".csv") else "json"
    return load_dataset(reader, data_files=source, split="train")


def _split_and_write(dataset, out: Path) -> None:
    first = dataset.train_test_split(0.3, seed=42)
    rest = first["test"].train_test_split(0.5, seed=42)
    for name, part in {"train": first["train"], "val": rest["train"], "test": rest["test"]}.items():
        part.to_parquet(out / f"{name}.parquet")
        part.to_json(out / f"{name}.jsonl", force_ascii=False)


PEERS = {
    "polars": with_polars,
    "pandas": with_pandas,
    "datasets": with_datasets,
    "datasketch": with_datasketch,
}

if __name__ == "__main__":
    PEERS[sys.argv[1]](sys.argv[2], Path(sys.argv[3]))
