"""The best variant, and whether it beats the runner-up."""

from collections.abc import Sequence
from math import comb

from skynet_pipeline.scoring.measuring import PARTS, Evidence, measured
from skynet_pipeline.scoring.scores import Ranking


def ranking_of(
    evidence: Sequence[Evidence], deciding: Evidence, on_val: Evidence | None
) -> Ranking | None:
    """Val picks the best. A pick on the scored cases flatters, and is corrected for all pairs."""
    if len(deciding.at_worst) < 2:
        return None
    middles = (on_val or deciding).middles
    # Of two equals, the earlier is first: a change has to earn its place.
    order = sorted(range(len(middles)), key=lambda at: -round(middles[at], 12))
    parts = [own for own in evidence if own.measure.name.startswith(PARTS) and own is not deciding]
    pair = [own.among([order[1], order[0]]) for own in (deciding, *parts)]
    pairs = 1 if on_val else comb(len(order), 2)
    return Ranking(
        order=[deciding.at_worst[at].variant for at in order],
        is_picked_on_val=on_val is not None,
        lead=measured(pair, deciding.measure.name, pairs)[0].comparisons[0],
    )
