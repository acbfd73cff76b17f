"""Whether the scores are good enough to go on. A gate that cannot be judged fails."""

from collections.abc import Iterator

from skynet_pipeline.errors import SpecError
from skynet_pipeline.scoring.scores import Scores
from skynet_pipeline.wording import argument


def failures_of(scores: Scores, fail_under: float | None, fail_if_worse: bool) -> Iterator[str]:
    if fail_if_worse and len(scores.results) < 2:
        raise SpecError(
            argument("fail_if_worse", True) + " needs two files. Name the baseline's first."
        )
    if fail_under is not None:
        yield from _under(scores, fail_under)
    if fail_if_worse or fail_under is not None:
        for mismatch in scores.mismatches:
            yield f"almost nothing in {mismatch.variant} matches."
    if fail_if_worse:
        for comparison in scores.comparisons:
            if comparison.verdict == "worse":
                yield f"{comparison.variant} is worse than {comparison.against}."
            elif comparison.may_be_worse and comparison.unclear_because == "marks":
                yield (
                    f"{comparison.variant} is worse than {comparison.against} by one count of the "
                    "unsure replies."
                )


def _under(scores: Scores, least: float) -> Iterator[str]:
    hint = f" For {least:g}%, write {least / 100:g}." if scores.are_shares and least > 1 else ""
    for result in scores.results:
        # Rounding keeps the mean of ten scores of 0.7 from falling under 0.7.
        if not round(result.mean, 12) >= least:
            yield f"{result.variant} scores {result.mean:.4g}, under {least:g}.{hint}"
