"""The test cases whose nearest other case is close in meaning, and stands out from the rest."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import numpy.typing as npt
import polars as pl

from skynet_pipeline.arrays import Flags
from skynet_pipeline.cases.model import Cases
from skynet_pipeline.paraphrases.model import Model
from skynet_pipeline.paraphrases.model_files import DEFAULT_MODEL
from skynet_pipeline.paraphrases.texts import texts_of
from skynet_pipeline.spec import LeakSettings
from skynet_pipeline.store.library import SavedDataset
from skynet_pipeline.store.vectors import read_vectors, write_vectors

Vectors = npt.NDArray[np.float32]

# The cosine of two vectors. Below this, the nearest case is not taken for a rewording.
_LEAST_SIMILARITY = 0.8
# Cases on one topic are all close. A rewording is closer, by this margin, than the tenth nearest.
_LEAST_MARGIN = 0.2
_CROWD = 10
# With too few cases to have a tenth nearest, the similarity alone must be higher.
_LEAST_SIMILARITY_ALONE = 0.85
_SIMILARITIES_PER_BLOCK = 2**24
_TEXTS_PER_REPORT = 250
# So that a long first run that is stopped does not start from nothing.
_SECONDS_PER_SAVE = 120

_PAIRS = pl.Schema({"seeker": pl.Int64, "sought": pl.Int64, "similarity": pl.Float64})


def find_paraphrases(
    cases: Cases,
    is_test: Flags,
    settings: LeakSettings,
    dataset: SavedDataset,
    may_write: bool,
    progress: Callable[[str], None],
) -> pl.DataFrame:
    """A row for each flagged test case, in order: its position (`seeker`), that of its nearest
    case outside test (`sought`), and the cosine of their vectors (`similarity`)."""
    model = Model(settings.paraphrase_model or DEFAULT_MODEL, progress)
    frame = pl.DataFrame({"text": texts_of(cases, settings), "is_test": is_test})
    frame = frame.with_row_index("case").filter(pl.col("text") != "")
    texts = frame.select(pl.col("text").unique(maintain_order=True)).with_row_index("vector")
    frame = frame.join(texts, on="text", maintain_order="left")
    tests = frame.filter("is_test")
    # Copies of one text count once, or ten of them would hide it.
    others = frame.filter(~pl.col("is_test")).unique("vector", keep="first", maintain_order=True)
    if tests.is_empty() or others.is_empty():
        return _PAIRS.to_frame()

    vectors = _vectors_of(texts["text"].to_list(), model, dataset, may_write, progress)
    progress("looking for paraphrases")
    found = _standing_out(vectors[tests["vector"].to_numpy()], vectors[others["vector"].to_numpy()])
    seekers, sought = tests["case"], others["case"]
    pairs = [(seekers[left], sought[right], similarity) for left, right, similarity in found]
    return pl.DataFrame(pairs, _PAIRS, orient="row")


def _standing_out(seekers: Vectors, sought: Vectors) -> Iterator[tuple[int, int, float]]:
    has_crowd = len(sought) >= _CROWD
    least = _LEAST_SIMILARITY if has_crowd else _LEAST_SIMILARITY_ALONE
    step = max(1, _SIMILARITIES_PER_BLOCK // len(sought))
    for start in range(0, len(seekers), step):
        block = seekers[start : start + step] @ sought.T
        for at in np.flatnonzero(block.max(axis=1) >= least):
            row = block[at]
            nearest = int(row.argmax())
            if not has_crowd or row[nearest] - np.partition(row, -_CROWD)[-_CROWD] >= _LEAST_MARGIN:
                yield start + int(at), nearest, min(1.0, round(float(row[nearest]), 3))


def _vectors_of(
    texts: Sequence[str],
    model: Model,
    dataset: SavedDataset,
    may_write: bool,
    progress: Callable[[str], None],
) -> Vectors:
    """A row for each of the distinct texts. The store is left with these vectors and no others."""
    digests = list(map(model.digest, texts))
    saved = read_vectors(dataset)
    known = {digest: saved[digest] for digest in digests if digest in saved}
    new = [at for at, digest in enumerate(digests) if digest not in known]
    last_save = time.monotonic()
    # polars has worked out how many cores this process may use.
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        for start in range(0, len(new), _TEXTS_PER_REPORT):
            progress(f"embedding texts: {start:,} of {len(new):,}")
            batch = new[start : start + _TEXTS_PER_REPORT]
            vectors = pool.map(model.embed, (texts[at] for at in batch))
            known.update(zip((digests[at] for at in batch), vectors, strict=True))
            if may_write and time.monotonic() - last_save > _SECONDS_PER_SAVE:
                write_vectors(dataset, known)
                last_save = time.monotonic()
    if may_write and known.keys() != saved.keys():
        write_vectors(dataset, known)
    return np.array([known[digest] for digest in digests], np.float32)
