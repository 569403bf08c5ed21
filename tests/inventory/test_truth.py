import numpy as np
import pytest

import rsfeas
from benchmarks.sections.simulator import PUBLISHED, z_scores
from rsfeas.lab.inventory_truth import inventory30_truth, inventory77_truth


# From a separately written dynamic programme over stock and cost so far.
@pytest.mark.parametrize(
    ("policy", "overrun", "stockout", "cost"),
    [
        ("s=20, S=40", 0.086233, 0.754873, 1302.9298),
        ("s=30, S=70", 0.020037, 0.045725, 1314.9110),
        ("s=40, S=40", 0.102091, 0.024156, 1357.3359),
        ("s=40, S=100", 0.413660, 0.000580, 1435.7050),
    ],
)
def test_exact_values_over_12_periods(policy, overrun, stockout, cost):
    row = inventory77_truth().loc[policy]
    assert (row.overrun, row.stockout) == pytest.approx((overrun, stockout), abs=1e-6)
    assert row.total_cost == pytest.approx(cost, abs=1e-4)


# The true values of Zhou et al. (2022), from their repository yuweizhou3/FeasibilityRecycleObs.
@pytest.mark.parametrize(
    ("policy", "share", "cost"),
    [
        ("s=20, S=40", 0.104411, 114.176280),
        ("s=26, S=70", 0.020601, 115.098016),
        ("s=40, S=100", 0.000050, 130.699211),
    ],
)
def test_exact_values_over_30_periods(policy, share, cost):
    row = inventory30_truth().loc[policy]
    assert (row.stockout, row.cost) == pytest.approx((share, cost), abs=1e-6)


def test_truth_is_in_the_order_of_the_samples_and_safe_to_edit():
    edited = inventory77_truth()
    edited["overrun"] = 0.0
    assert inventory77_truth().overrun.min() > 0
    assert list(edited.index) == rsfeas.load_model("inventory77").names
    assert list(inventory30_truth().index) == rsfeas.load_model("inventory30").names


def test_simulator_matches_every_exact_value():
    for name, z in z_scores(runs=40_000).items():
        assert len(z) == 77
        assert abs(z).max() < 4.7, name
        assert np.sqrt(np.mean(z**2)) == pytest.approx(1, abs=4 / np.sqrt(2 * 77)), name


@pytest.mark.parametrize("case", PUBLISHED)
def test_simulator_matches_published_long_run_costs(case):
    cost, error = case.simulate(runs=1000)
    assert error < case.cost / 2000
    assert cost == pytest.approx(case.cost, abs=4 * error)
