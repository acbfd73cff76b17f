"""Worked cases, against scipy's own intervals and tests and against counting by hand."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

from benchmarks import comparing
from skynet_pipeline.scoring import statistics
from skynet_pipeline.scoring.measures import measure_of


def estimate(scores, units):
    return statistics.estimate(scores, units, measure_of("score", scores))


def compare(scores, units):
    samples = [statistics.Sample(str(at), f"{at}.csv", values) for at, values in enumerate(scores)]
    return comparing.compare(samples, units, measure_of("score", np.concatenate(scores)))


def paired(wins, losses, ties):
    first = np.array([0.0] * wins + [1.0] * losses + [1.0] * ties)
    return first, np.array([1.0] * wins + [0.0] * losses + [1.0] * ties)


@pytest.mark.parametrize(("right", "cases"), [(17, 20), (0, 20), (20, 20), (1, 1), (854, 1000)])
def test_right_or_wrong_scores_get_wilsons_interval(right, cases):
    found = estimate((np.arange(cases) < right) * 1.0, np.arange(cases))
    wanted = stats.binomtest(right, cases).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(wanted)
    assert 0 <= found.low <= found.mean <= found.high <= 1


def test_other_scores_get_students_interval_or_a_little_more():
    scores = np.random.default_rng(0).normal(3, 1, 400)
    found, wanted = (
        estimate(scores, np.arange(400)),
        stats.ttest_1samp(scores, 0).confidence_interval(),
    )
    assert found.low <= wanted.low < wanted.high <= found.high + 1e-12
    assert found.high - found.low < 1.05 * (wanted.high - wanted.low)


@pytest.mark.parametrize("scores", [np.arange(30) % 3 / 2, np.arange(30) % 2 * 1.0])
def test_copies_of_a_case_add_no_certainty(scores):
    once, copied = np.arange(30), np.repeat(np.arange(30), 10)
    lone, grouped = estimate(scores, once), estimate(scores[copied], copied)
    assert (grouped.low, grouped.high) == pytest.approx((lone.low, lone.high))
    both = [scores, np.roll(scores, 1) * (once > 8)]
    [lone], [grouped] = (
        compare(both, once),
        compare([e[copied] for e in both], copied),
    )
    assert (grouped.low, grouped.p_value) == pytest.approx((lone.low, lone.p_value))


def test_scores_that_do_not_vary_claim_no_certainty():
    assert estimate(np.full(20, 0.5), np.arange(20)).low < 0.45
    assert estimate(np.full(20, 5.0), np.arange(20)).low is None
    assert vars(estimate(np.array([0.5]), np.arange(1))) == {
        "cases": 1,
        "mean": 0.5,
        "low": 0,
        "high": 1,
    }


def test_thirty_wins_to_seventeen_losses_is_no_win():
    [found] = compare(paired(30, 17, 538), np.arange(585))
    assert found.p_value == pytest.approx(2 * stats.binom.cdf(17, 47, 0.5))
    assert (found.wins, found.losses, found.verdict) == (30, 17, "unclear")
    # Bonett and Price give 13/587 ± 1.96 √((49/587 − (13/587)²) / 587).
    assert (found.low, found.high) == pytest.approx((-0.0012, 0.0454), abs=2e-4)
    # A test of that many cases, at these rates, shows the difference about four times in five.
    counts = np.random.default_rng(0).multinomial(
        found.cases_needed, np.array([30, 17, 538]) / 585, 2000
    )
    shown = 2 * stats.binom.cdf(counts[:, 1], counts[:, :2].sum(1), 0.5) < 0.05
    assert 0.72 < shown.mean() < 0.86


def test_other_differences_are_tested_by_flipping_every_sign():
    differences = np.array([0.9, 0.4, -0.2, 0.35, 0.6, 0.15, -0.05, 0.8])
    sums = np.array(list(product((-1, 1), repeat=8))) @ differences
    [found] = compare([np.full(8, 0.5), 0.5 + differences], np.arange(8))
    assert found.p_value == pytest.approx((np.abs(sums) >= differences.sum() - 1e-9).mean())


@pytest.mark.parametrize("cases", [100, 1000])
def test_many_differences_agree_with_the_paired_t_test(cases):
    first, later = np.random.default_rng(3).normal([[0], [1.5 / cases**0.5]], 1, (2, cases))
    [found] = compare([first, later], np.arange(cases))
    assert found.p_value == pytest.approx(stats.ttest_rel(later, first).pvalue)


def test_several_comparisons_are_corrected_by_holms_method():
    later = [(np.arange(40) < wins) * 1.0 for wins in (6, 10, 5)]
    found = compare([np.zeros(40), *later], np.arange(40))
    assert [each.p_value for each in found] == pytest.approx([2 / 32, 3 / 512, 2 / 32])
    assert [each.verdict for each in found] == ["unclear", "better", "unclear"]


def test_rounding_is_no_difference():
    [found] = compare([np.full(50, 0.1 + 0.2), np.full(50, 0.3)], np.arange(50))
    assert (found.difference, found.p_value, found.losses, found.cases_needed) == (0, 1, 0, None)
