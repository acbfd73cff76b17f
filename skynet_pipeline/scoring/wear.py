"""The test's wear. Among many variants that are scored on one test, some win by chance alone."""

from collections.abc import Sequence
from datetime import UTC, datetime
from hashlib import sha256
from math import comb

import polars as pl

from skynet_pipeline.scoring.scores import LEVEL, Scores
from skynet_pipeline.scoring.tables import Replies
from skynet_pipeline.store import files
from skynet_pipeline.store.library import SavedDataset
from skynet_pipeline.store.scorings import DIGEST_LENGTH, Scoring, Scorings, digest_of_test
from skynet_pipeline.store.version import Version
from skynet_pipeline.table.column import Column


def record_scoring(version: Version, variants: Sequence[Replies], scores: Scores) -> int:
    """Gives how many sets of replies this test has seen. No failure of the store is an error."""
    ids, now = version.split("test").frame["id"], datetime.now(UTC)
    scorings = [
        Scoring(
            scored_at=now,
            version=version.number,
            test_digest=digest_of_test(version),
            variant=result.variant,
            replies_digest=_digest_of(replies, ids),
            cases=result.cases,
            measure=scores.measure.name,
            mean=result.mean,
        )
        for replies, result in zip(variants, scores.results, strict=True)
    ]
    tried = {scoring.replies_digest for scoring in scorings}
    with files.if_possible():
        earlier = Scorings.of(SavedDataset(version.dataset_folder))
        tried |= earlier.replies_tried_on(version)
        earlier.add(version, scorings)
    return len(tried)


def doubtful_winners(scores: Scores) -> list[str]:
    """The variants whose win would not survive a correction for all that were tried."""
    tried, variants = scores.variants_tried, len(scores.results)
    if tried is None or tried <= variants:
        return []
    # Each comparison comes with the factor that its p-value has been corrected by already.
    weakest_first = sorted(scores.comparisons, key=lambda comparison: -comparison.p_value)
    corrected = list(enumerate(weakest_first, 1))
    if scores.ranking and variants > 2:
        pairs = 1 if scores.ranking.is_picked_on_val else comb(variants, 2)
        corrected.append((pairs, scores.ranking.lead))
    winners = (
        comparison.variant
        for factor, comparison in corrected
        if comparison.overall == "better" and comparison.p_value / factor * tried >= LEVEL
    )
    return list(dict.fromkeys(winners))


def _digest_of(replies: Replies, ids: pl.Series) -> str:
    """It depends on no file's name, format or order, and on no reply to another split."""
    said = replies.shown if replies.has_answers or not replies.scores else replies.scores.text
    rows = pl.DataFrame({"id": replies.frame["id"], "said": said})
    rows = rows.filter(pl.col("id").is_in(ids.implode())).sort("id", "said")
    digest = sha256(b"".join(Column(values.name, values).fingerprint() for values in rows))
    return digest.hexdigest()[:DIGEST_LENGTH]
