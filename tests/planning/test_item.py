import pickle

import numpy as np
import pandas as pd
import pytest

import rsfeas
from rsfeas.core.validation import validated
from rsfeas.models.inventory import InventoryModel, InventorySpec
from rsfeas.models.inventory.reorder_points import Pilot
from rsfeas.models.inventory.runs import Runner
from rsfeas.models.inventory.service import SERVICES
from rsfeas.models.inventory.suggested_question import suggest_question
from rsfeas.planning.backtest import replay
from rsfeas.planning.item import WITH_MARGIN, ItemPlan, Terms, backtest_item, item_study, plan_item

COSTS = {"order": 20, "holding": 1, "shortage": 10}
TERMS = Terms(lead_time=1, costs=COSTS)
SEASON = np.tile([1, 1, 1, 1, 1, 1, 1, 1, 2, 4, 6, 2], 4)


@pytest.fixture(scope="module")
def outlook():
    rng = np.random.default_rng(3)
    items = {
        "slow": rng.poisson(0.3, 48),
        "steady": rng.poisson(20, 48),
        "seasonal": rng.poisson(30 * SEASON),
        "doubled": rng.poisson([40] * 45 + [90] * 3),
        "new": [0] * 40 + list(rng.poisson(9, 8)),
        "idle": [0] * 48,
    }
    return rsfeas.fit_demand(
        pd.DataFrame(items, pd.period_range("2021-01", periods=48, freq="M")).T
    )


@pytest.mark.parametrize("service", SERVICES)
@pytest.mark.parametrize(
    "supply",
    [
        {"lead_time": 2},
        {"lead_time": [0, 3], "review_period": 2, "case_pack": 4, "minimum_order": 9},
        {"demand": {"kind": "gamma", "mean": 3, "sd": 2}},
    ],
    ids=str,
)
def test_one_run_of_a_gap_gives_what_each_reorder_point_gives_alone(service, supply):
    data = {"horizon": 8, "start": "cycle", "demand": {"kind": "poisson", "mean": 3}}
    data |= {"costs": COSTS, "policies": {"listed": [{"base_stock": 0}]}}
    pilot = Pilot(Runner(validated(InventorySpec, data | supply)), 1.0)
    profile = pilot.profile(5, service, 400, None, lost_sales=False)
    assert len(profile.points) > 3 and profile.shortfalls[-1] == pytest.approx(0, abs=1e-12)
    for point, cost, shortfall in zip(*profile[:3], strict=True):
        runs = pilot.run(point, 5, False, 400, low=service == "stockout")[0]
        assert SERVICES[service].shortfall(runs) == pytest.approx(shortfall, abs=1e-12)
        costed = pilot.run(point, 5, False, 100 if service == "stockout" else 400)[0]
        assert costed["total_cost"].mean() == pytest.approx(cost)


@pytest.mark.parametrize("item", ["slow", "steady", "seasonal"])
@pytest.mark.parametrize(
    "changes",
    [{}, {"limit": 0.013}, {"unmet_demand": "lost"}, {"service": "fill", "limit": 0.95}],
    ids=str,
)
def test_a_row_is_its_studys_pick_and_holds_on_other_futures(outlook, item, changes):
    terms = TERMS.changed(**changes)
    row, study = plan_item(outlook, item, terms), item_study(outlook, item, terms)
    assert row.policy == study.known_best({terms.service: terms.limit}).best
    assert row.replications == study.replications
    assert (len(row.s) == 12) == (item == "seasonal")
    runs = study.model.sample(row.policy, 30_000, seed=8)
    if terms.service == "fill":
        assert 0.95 < runs.units_met.sum() / runs.units_demanded.sum() < 0.985
    else:
        assert terms.limit / 5 < (runs.stockouts_from_low > 0).mean() < terms.limit
    assert row.figures.cost == pytest.approx(runs.total_cost.mean(), rel=0.05)
    assert ItemPlan.model_validate_json(row.model_dump_json()) == row


def test_the_curve_trades_stock_for_risk(outlook):
    curve = plan_item(outlook, "steady", TERMS).curve
    assert [point.limit for point in curve] == list(SERVICES["stockout"].ladder)
    assert curve[0].s > curve[3].s > curve[-1].s
    assert all(point.figures.measure < point.limit for point in curve)


@pytest.mark.parametrize("on_hand", [0.0, 45.0, 5000.0])
def test_stock_on_hand_sets_the_first_order_and_never_the_levels(outlook, on_hand):
    terms = TERMS.changed(case_pack=6, minimum_order=30)
    row = plan_item(outlook, "steady", terms.changed(on_hand=on_hand))
    assert row.policy == plan_item(outlook, "steady", terms).policy
    spec = item_study(outlook, "steady", terms).model.spec
    today = InventoryModel(spec.changed(start="full", starting_stock=on_hand))
    assert row.order_now == today.trajectory(row.policy).ordered[0]
    assert row.early_stockout == pytest.approx(0 if on_hand else 1, abs=0.02)


def test_a_part_of_the_file_is_planned_as_the_whole_is(outlook):
    outlook.without_last(12)
    part = pickle.loads(pickle.dumps(outlook.only(["seasonal", "idle"])))
    for work in (plan_item, backtest_item):
        for item in part.items:
            assert work(part, item, TERMS) == work(outlook, item, TERMS)


def test_bad_data_is_skipped_and_a_recent_change_is_noticed(outlook):
    assert "all zeros" in plan_item(outlook, "idle", TERMS).reason
    assert "too short" in backtest_item(outlook, "new", TERMS).reason
    changes = {item: plan_item(outlook, item, TERMS).recent_change for item in outlook.items}
    assert changes.pop("doubled") == pytest.approx(1.25, abs=0.35) and not any(changes.values())


def test_a_backtest_counts_what_the_replay_shows(outlook):
    test = backtest_item(outlook, "doubled", TERMS.changed(current={"s": 900, "S": 1000}))
    assert (test.figures.stockout_chance, test.current.stockout_chance) == (1, 0)
    demand = outlook.demand("doubled")
    model = item_study(outlook.without_last(12), "doubled", TERMS).model
    shown = replay(model, test.policy, demand)
    assert test.figures.periods_short == len(shown["stockouts"]) / 12
    assert test.figures.fill_rate == pytest.approx(shown["fill_rate"])
    assert test.demand == sum(shown["demand"])


@pytest.mark.parametrize("unmet", ["backordered", "lost"])
def test_one_large_order_before_the_season_cannot_hide_a_low_reorder_point(outlook, unmet):
    terms = Terms(lead_time=1, costs={"holding": 1}, minimum_order=800, unmet_demand=unmet)
    study = item_study(outlook, "seasonal", terms)
    runs = study.model.sample(study.known_best({"stockout": 0.05}).best, 10_000, seed=8)
    assert (runs.stockout_periods > 0).mean() < 0.05 > (runs.stockouts_from_low > 0).mean()
    assert study.settings.constraints["stockout"].output == "stockouts_from_either"
    usual = item_study(outlook, "steady", TERMS)
    assert usual.settings.constraints["stockout"].output == "stockouts_from_low"


def test_a_suggested_question_sees_through_such_an_order_too(outlook):
    data = {"horizon": 12, "start": "cycle", "lead_time": 1, "minimum_order": 800}
    data |= {"demand": outlook.demand("seasonal", 12), "policies": {"listed": [{"s": 95, "S": 96}]}}
    question = suggest_question(validated(InventorySpec, data), "stockout")
    assert question.constraints["stockout"].output == "stockouts_from_either"


def test_an_item_that_cannot_be_decided_near_its_limit_gets_a_margin(outlook, monkeypatch):
    monkeypatch.setattr("rsfeas.planning.item.BUDGET", 40_000)
    terms = TERMS.changed(service="fill", limit=0.95, costs={"order": 20, "holding": 1})
    row, study = plan_item(outlook, "slow", terms), item_study(outlook, "slow", terms)
    assert row.status == "selected" and WITH_MARGIN in row.warnings
    assert row.policy == study.known_best({"fill": 0.95}).best
    runs = study.model.sample(row.policy, 30_000, seed=8)
    assert runs.units_met.sum() / runs.units_demanded.sum() > 0.95
    assert backtest_item(outlook, "slow", terms).figures


def test_a_row_says_when_it_keeps_todays_lots(outlook):
    terms = TERMS.changed(case_pack=40)
    [point] = plan_item(outlook, "steady", terms).s
    rows = [
        plan_item(outlook, "steady", terms.changed(current={"r": point - less, "Q": 40}))
        for less in (0, 1, 30)
    ]
    kept = [row.policy.startswith("r=") for row in rows]
    assert any(kept) and kept == ["lots of 40" in "".join(row.warnings) for row in rows]


def test_levels_are_fixed_when_no_order_of_the_horizon_can_arrive_in_it(outlook):
    assert len(plan_item(outlook, "seasonal", TERMS.changed(lead_time=12)).s) == 1


def test_weeks_as_pandas_periods_are_read_as_their_dates():
    weeks, sales = pd.period_range("2021-01-04", periods=40, freq="W"), np.arange(40) % 5 + 3
    futures = [
        rsfeas.fit_demand(pd.Series(sales, index, name="A")).paths("A", horizon=4, n=50, seed=1)
        for index in (weeks, weeks.start_time)
    ]
    assert np.array_equal(*futures)
