"""A changed world has the demand and lead times that it says, under a policy that stays put."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest

import rsfeas
from rsfeas.models.inventory import InventoryModel
from rsfeas.models.inventory.changes import ChangedModel, checked_changes

RUNS = 200_000
DEMANDS = {
    "poisson": {"kind": "poisson", "mean": 25},
    "slow poisson": {"kind": "poisson", "mean": 0.2},
    "negative binomial": {"kind": "negative_binomial", "mean": 8, "sd": 5},
    "normal": {"kind": "normal", "mean": 100, "sd": 20},
    "wide normal": {"kind": "normal", "mean": 100, "sd": 45, "whole_units": True},
    "gamma": {"kind": "gamma", "mean": 0.004, "sd": 0.003},
    "history": {"kind": "history", "values": [12, 30, 18, 25, 0, 41]},
    "slow history": {"kind": "history", "values": [0, 1, 0, 0, 1]},
    "history in kilos": {"kind": "history", "values": [0.5, 1.25, 0.75]},
    "seasonal": {"kind": "poisson", "mean": 25, "seasonal_factors": [0.5, 1.5]},
}
SALES = {"fitted": [21, 17, 25, 19, 23, 16, 20, 26, 18] * 4, "slow fitted": [0, 1, 0, 0] * 9}


@cache
def demand_of(kind):
    if kind in DEMANDS:
        return DEMANDS[kind]
    sales = pd.Series(SALES[kind], pd.period_range("2023-01", periods=36, freq="M"))
    return rsfeas.fit_demand(sales).demand(horizon=1, backtest=False)


def model_of(kind, policy=None, **spec):
    policies = {"listed": [policy or {"s": 30, "S": 80}]}
    return InventoryModel({"horizon": 1, "demand": demand_of(kind), "policies": policies} | spec)


def changed(model, **changes):
    return ChangedModel(model.spec, model.policies[0], changes)


def demands(model):
    return model.sample(model.names[0], RUNS)["units_demanded"]


@pytest.mark.parametrize("kind", [*DEMANDS, *SALES])
def test_every_kind_of_demand_moves_by_the_amount_asked(kind):
    model = model_of(kind)
    base = demands(model)
    noise = 5 * base.std() / np.sqrt(RUNS)
    for size in (0.2, -0.2):
        moved = demands(changed(model, demand=size))
        assert moved.mean() == pytest.approx((1 + size) * base.mean(), abs=noise)
        assert (moved % 1).any() == (base % 1).any()
    wider = demands(changed(model, variability=0.5))
    assert wider.mean() == pytest.approx(base.mean(), abs=1.5 * noise, rel=0.005)
    # A fitted demand's doubt about today's level is part of its spread, and does not grow.
    assert wider.std() == pytest.approx(1.5 * base.std(), rel=0.08 if kind in SALES else 0.02)
    assert (wider % 1).any() == (base % 1).any()


def test_a_fitted_demand_also_changes_in_the_warm_up():
    model = model_of("fitted", warm_up=300)
    base, more = (one.trajectory(one.names[0]) for one in (model, changed(model, demand=0.5)))
    assert more["demand"].sum() / base["demand"].sum() == pytest.approx(1.5, rel=0.05)


def test_a_change_is_the_model_that_a_user_would_write():
    spec = {"horizon": 12, "costs": {"order": 9, "holding": 2}}
    model = model_of("poisson", lead_time={"periods": [1, 3], "weights": [3, 1]}, **spec)
    spec = {"horizon": 12, "costs": {"order": 9, "holding": 3}}
    spec["lead_time"] = {"periods": [2, 3, 4, 5], "weights": [3, 3, 1, 1]}
    written = model_of("poisson", demand={"kind": "poisson", "mean": 30}, **spec)
    world = changed(model, demand=0.2, lead_time=1, late=0.5, holding=0.5)
    name = model.names[0]
    pd.testing.assert_frame_equal(world.sample(name), written.sample(name))


@pytest.mark.parametrize("kind", ["seasonal", "fitted"])
def test_time_phased_levels_stay_as_they_were_planned(kind):
    policy = {"s": 40, "S": 90, "phased": True}
    model = model_of(kind, policy, horizon=12, lead_time=2, start="cycle")
    world, name = changed(model, demand=0.3, variability=1, lead_time=3), model.names[0]
    pd.testing.assert_frame_equal(world.levels(name), model.levels(name))
    run, levels = world.trajectory(name).set_index("period").loc[1:], model.levels(name)
    ordered = run[run["ordered"] > 0]
    assert len(ordered) > 2
    assert (ordered["position"] + ordered["demand"] == levels["S"][ordered.index]).all()
    if kind == "seasonal":
        assert levels["S"].nunique() == 2  # With the longer lead time, replanning would flatten it.


def test_a_changed_model_can_be_sent_to_a_worker():
    world = changed(model_of("slow history", horizon=5), variability=0.5, lead_time=1)
    sent, name = pickle.loads(pickle.dumps(world._runner)), world.names[0]
    before, world._runner = world.sample(name), sent
    pd.testing.assert_frame_equal(world.sample(name), before)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"demand": 20}, r"from −99% to \+1000%, not \+2000%"),
        ({"demand": "20%"}, "finite number"),
        ({"demand": 0}, "always shown"),
        ({"demnd": 0.2}, "demand"),
        ({"lead_time": 0.5}, "whole number"),
        ({"lead_time": -2}, "from −1 period"),
        ({"variability": -0.1}, "from 0%"),
        ({"holding": 0.2}, "holding cost is 0"),
        ({}, "maps assumptions to amounts"),
    ],
)
def test_a_change_that_makes_no_sense_is_refused(changes, cause):
    with pytest.raises(rsfeas.InputError, match=cause):
        checked_changes(model_of("poisson", horizon=5, lead_time=1).spec, changes)
