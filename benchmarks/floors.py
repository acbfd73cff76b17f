"""Each library call of a run, timed alone: `python -m benchmarks.floors SOURCE`."""

import io
import random
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import blake2b, sha256, shake_256
from importlib import import_module
from pathlib import Path

seconds: dict[str, float] = {}


@contextmanager
def part(name: str) -> Iterator[None]:
    start = time.process_time()
    yield
    seconds[name] = seconds.get(name, 0) + time.process_time() - start


def plain_run(data: bytes) -> None:
    with part("importing the libraries"):
        for name in ("click", "filelock", "numpy", "pydantic.main", "rensa", "upath.core", "yaml"):
            import_module(name)
        import chardet
        import polars as pl
    with part("detecting the encoding"):
        chardet.detect_all(data, ignore_threshold=True, max_bytes=len(data))
    with part("parsing the CSV"):
        frame = pl.read_csv(data, infer_schema=False)
    with part("SHA-256 of each distinct cell, for ids and marks"):
        for column in [*frame, *frame]:
            for cell in column.unique().cast(pl.Binary).to_list():
                sha256(cell).digest()
    with part("SHA-256 of the source, table, splits and export"):
        for _ in range(4):
            sha256(data).digest()
    with part("Skynet's shuffle"):
        random.Random(0).shuffle(order := list(range(frame.height)))
        shuffled = frame[order]
    with part("Parquet of the table and of the splits"):
        for each in (frame, shuffled):
            each.write_parquet(io.BytesIO(), compression_level=1)
    with part("writing JSON Lines, and reading them back"):
        shuffled.write_ndjson(lines := io.BytesIO())
        pl.read_ndjson(lines.getvalue(), schema={"label": pl.String})


def default_run(data: bytes) -> None:
    import numpy as np
    import polars as pl
    from rensa import RMinHash

    from skynet_pipeline.text.grams import all_grams, sorted_rows
    from skynet_pipeline.text.normalising import normalised
    from skynet_pipeline.text.words import Words

    frame = pl.read_csv(data, infer_schema=False)
    with part("normalising each text once"):
        texts = normalised([frame["text"], frame["context"]])
    for batch in (texts[at : at + 2_000] for at in range(0, len(texts), 2_000)):
        for _ in ("audit", "sketches"):
            with part("hashing and sorting grams, for audit and sketches"):
                hashes, offsets = all_grams(batch)
                list(sorted_rows(hashes.astype(np.uint32), offsets))
        with part("MinHash"):
            ends = offsets.astype(np.uint64)
            RMinHash.digest_matrix_from_flat_token_hashes(hashes, ends, 95, 1).to_rows()
        with part("hashing words, for quotations"):
            Words.of(batch).runs(5)
    with part("two hashes for each line of a sealed lock"):
        for _ in range(frame.height):
            shake_256(blake2b(data[:160]).digest()).digest(160)


if __name__ == "__main__":
    for title, run in {"stable and leakage off": plain_run, "the default run": default_run}.items():
        known = len(seconds)
        run(Path(sys.argv[1]).read_bytes())
        for name, spent in [*seconds.items(), (f"in all, {title}", sum(seconds.values()))][known:]:
            print(f"  {name:<58} {spent:7.2f} s")
