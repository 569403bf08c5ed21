import numpy as np
import pytest
from scipy import stats

from rsfeas.models.inventory import InventoryModel

RUNS = 100_000


def demands(demand, horizon=1, warm_up=0):
    """A unit cost of 1 on sales makes the purchase cost the demand."""
    model = InventoryModel(
        {
            "horizon": horizon,
            "warm_up": warm_up,
            "demand": demand,
            "costs": {"unit": 1},
            "policies": {"listed": [{"base_stock": 0}]},
        }
    )
    return model.sample(model.names[0], RUNS).purchase_cost.to_numpy()


def nbinom(mean, sd):
    return stats.nbinom(mean**2 / (sd**2 - mean), mean / sd**2)


@pytest.mark.parametrize(
    ("demand", "law"),
    [
        ({"kind": "poisson", "mean": 0.1}, stats.poisson(0.1)),
        ({"kind": "poisson", "mean": 1e7}, stats.poisson(1e7)),
        ({"kind": "poisson", "mean": 20, "seasonal_factors": [0.3, 9]}, stats.poisson(6)),
        ({"kind": "negative_binomial", "mean": 0.5, "sd": 2}, nbinom(0.5, 2)),
        ({"kind": "negative_binomial", "mean": 1e4, "sd": 2e4}, nbinom(1e4, 2e4)),
        (
            {"kind": "negative_binomial", "mean": 10, "sd": 5, "seasonal_factors": [4]},
            nbinom(40, 10),
        ),
        ({"kind": "normal", "mean": 100, "sd": 20}, stats.norm(100, 20)),
        ({"kind": "normal", "mean": 100, "sd": 20, "seasonal_factors": [2]}, stats.norm(200, 40)),
        ({"kind": "gamma", "mean": 0.3, "sd": 0.6}, stats.gamma(0.25, scale=1.2)),
    ],
)
def test_demand_follows_its_distribution_into_the_tail(demand, law):
    sample = demands(demand)
    cuts = law.ppf([0.25, 0.5, 0.75, 0.95, 0.999])
    chances = law.sf(cuts)
    errors = np.sqrt(chances * (1 - chances) / RUNS)
    assert (abs((sample[:, None] > cuts).mean(axis=0) - chances) < 4 * errors).all()
    assert sample.mean() == pytest.approx(law.mean(), abs=4 * law.std() / np.sqrt(RUNS))


@pytest.mark.parametrize(
    ("demand", "mean"),
    [
        ({"kind": "gamma", "mean": 0.2, "sd": 0.1, "whole_units": True}, 0.2),
        ({"kind": "history", "values": [0, 0, 1, 3], "seasonal_factors": [0.3]}, 0.3),
    ],
)
def test_whole_units_keep_the_mean(demand, mean):
    sample = demands(demand)
    assert not (sample % 1).any()
    assert sample.mean() == pytest.approx(mean, abs=4 * stats.sem(sample))


def test_history_is_resampled_evenly():
    values, counts = np.unique(
        demands({"kind": "history", "values": [2.5, 0, 145.9, 0]}), return_counts=True
    )
    assert values.tolist() == [0, 2.5, 145.9]
    assert stats.chisquare(counts, RUNS * np.array([0.5, 0.25, 0.25])).pvalue > 0.001


def test_seasons_start_with_the_horizon_whatever_the_warm_up():
    demand = {"kind": "history", "values": [1], "seasonal_factors": [1, 10, 100]}
    assert set(demands(demand, horizon=5, warm_up=2)) == {122}


def test_periods_are_independent():
    sample = demands({"kind": "poisson", "mean": 3}, horizon=20)
    assert sample.var() == pytest.approx(60, rel=4 * np.sqrt(2 / RUNS))
