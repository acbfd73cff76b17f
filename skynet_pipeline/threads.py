"""Work for a second core. polars, numpy and hashlib let threads run side by side."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

import polars as pl

S = TypeVar("S")
T = TypeVar("T")


def in_background(work: Callable[[], T]) -> Future[T]:
    """Starts the work in a thread of its own, which ends with it."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(work)
    pool.shutdown(wait=False)
    return future


def in_threads(work: Callable[[S], T], items: Iterable[S]) -> Iterator[T]:
    """`map`, on several cores. It keeps only a few items ahead of the one that is asked for."""
    remaining = iter(items)
    if len(first := list(islice(remaining, 2))) < 2:
        # Starting a thread takes longer than a small dataset's one item does.
        yield from map(work, first)
        return
    count = min(4, pl.thread_pool_size())
    with ThreadPoolExecutor(count) as pool:
        started = deque[Future[T]]()
        for item in chain(first, remaining):
            started.append(pool.submit(work, item))
            if len(started) > 2 * count:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
