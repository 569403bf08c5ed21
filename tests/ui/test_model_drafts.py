"""What the Model page's boxes hold must stand for exactly the model that they were filled from."""

import re

import numpy as np
import pandas as pd
import pytest

import rsfeas
from rsfeas.charts import theme
from rsfeas.charts.previews import histogram, runs_chart, stock_chart
from rsfeas.core.validation import validated
from rsfeas.criteria import amount
from rsfeas.models.base import Question
from rsfeas.models.files.patterns import seasonal_factors
from rsfeas.models.inventory import InventoryModel, InventorySpec
from rsfeas.models.inventory.service import SERVICES
from rsfeas.models.loading import sample_models
from rsfeas.models.model_file import model_file_text, read_model_file
from rsfeas.ui.model import resampled_demand, trial, typed, uploads
from rsfeas.ui.model.inventory_draft import FIRST_MODEL, InventoryDraft
from rsfeas.ui.model.question_draft import QuestionDraft
from tests.review.readers import tips

THIRD = 1 / 3
EVERY_OPTION = {
    "title": "All of it",
    "currency": "CHF",
    "period": "week",
    "horizon": 9,
    "warm_up": 2,
    "starting_stock": 0,
    "start": "full",
    "review_period": 2,
    "unmet_demand": "lost",
    "minimum_order": 3,
    "case_pack": THIRD,
    "demand": {"kind": "gamma", "mean": THIRD, "sd": 2, "whole_units": True},
    "lead_time": {"periods": [0, 3], "weights": [THIRD, 1e-9], "orders_cross": False},
    "costs": {"order": 1, "unit": 2, "holding": THIRD, "shortage": 4, "unit_paid_on": "orders"},
    "policies": {
        "reorder_when": "below",
        "current": {"base_stock": 7.25, "phased": True},
        "grid": {"r": [-1, THIRD], "Q": {"first": 1, "last": 2.1, "step": THIRD}},
        "listed": [{"s": -2, "S": 1e-05}, {"base_stock": 3, "phased": True}, {"r": 1, "Q": THIRD}],
    },
    "constraints": {
        "low fill": {"kind": "chance", "output": "fill_rate", "below": THIRD, "odds_ratio": 1.5}
        | {"limit": THIRD, "thresholds": [1e-7, 0.07], "label": "mine"},
        "fill": {"kind": "mean", "output": "fill_rate", "tolerance": THIRD, "at_least": True}
        | {"limit": 1234.5, "thresholds": [-THIRD, 1e6]},
    },
    "objective": {"kind": "maximize", "output": "orders_placed", "tolerance": THIRD, "label": "x"},
}
DEMANDS = [
    {"kind": "history", "values": [0, THIRD, 1e6], "seasonal_factors": [0, 2.5]},
    {"kind": "normal", "mean": 10, "sd": THIRD, "seasonal_factors": [1, 1]},
]
SPECS = [
    *(read_model_file(path) for path in sample_models().values() if path.suffix == ".toml"),
    validated(InventorySpec, EVERY_OPTION),
    validated(InventorySpec, EVERY_OPTION | {"starting_stock": None, "start": "cycle"}),
    *(
        validated(InventorySpec, {"horizon": 1, "demand": one, "policies": {"current": policy}})
        for one, policy in zip(DEMANDS, [{"s": 0, "S": 2}, {"r": 0, "Q": 2}], strict=True)
    ),
]


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.demand.kind)
def test_the_form_loses_nothing(spec):
    draft = InventoryDraft.of(spec)
    assert validated(InventorySpec, draft.data()).asking(draft.question.question()) == spec


def test_no_option_of_a_model_file_is_left_out_of_that_check():
    assert set(EVERY_OPTION) == set(InventorySpec.model_fields)
    spec = validated(InventorySpec, EVERY_OPTION)
    for part in ("lead_time", "costs", "policies"):
        assert set(EVERY_OPTION[part]) == set(type(getattr(spec, part)).model_fields)


@pytest.mark.slow
def test_fitted_demand_goes_through_the_form_and_a_file():
    months = pd.period_range("2021-01", periods=30, freq="M").astype(str)
    sales = pd.Series(np.random.default_rng(1).poisson(9, 30), months)
    fit = rsfeas.fit_demand(sales).demand(horizon=3, forecast=[THIRD, 20, 9], notes=["A note."])
    spec = validated(InventorySpec, EVERY_OPTION | {"demand": fit, "period": "month"})
    draft = InventoryDraft.of(spec)
    assert validated(InventorySpec, draft.data()).asking(draft.question.question()) == spec
    again = read_model_file(model_file_text(spec).encode())
    assert again == spec
    assert (again.demand.posterior.futures(1, 9, 50) == fit.posterior.futures(1, 9, 50)).all()
    draft.values["period"] = "week"
    with pytest.raises(rsfeas.InputError, match="fitted by the month"):
        draft.data()


def test_the_limit_on_stockouts_follows_the_start():
    spec = validated(InventorySpec, FIRST_MODEL)
    usual = {
        one: SERVICES["stockout"].constraint(spec.changed(start=one)) for one in ("cycle", "full")
    }
    draft = InventoryDraft.of(spec.asking(Question({"out": usual["cycle"]}, {"out": 0.05})))
    for stock, start in [(None, "cycle"), (5, "full"), (None, "cycle")]:
        draft.values["starting_stock"] = stock
        draft.follow_start()
        limit = draft.question.question().constraints["out"]
        assert (draft.data()["start"], limit, limit.words) == (
            start,
            usual[start],
            usual[start].words,
        )


def test_a_sample_run_shows_each_periods_own_reorder_point():
    demand = {"kind": "poisson", "mean": 10, "seasonal_factors": [0.5, 1.5]}
    policies = {"current": {"s": 10, "S": 30, "phased": True}}
    model = InventoryModel({"horizon": 4, "start": "cycle", "demand": demand, "policies": policies})
    name = model.names[0]
    chart = stock_chart(model.trajectory(name), model.policies[0], model.levels(name)["s"], "week")
    told = [re.match(r"(\d): .*reorder point (\d+)", tip).groups() for tip in sorted(tips(chart))]
    assert told == [("1", "5"), ("2", "15"), ("3", "5"), ("4", "15")]


@pytest.mark.parametrize(
    "pasted",
    [
        "1250\n2.5\n0\n",
        "Forecast\r\n1 250\r\n2,5\r\n0\r\n",
        "1.250\t2,5\t0\n",
        "1,250\t2.50\t0",
        "1,250.00\n2.50\n0.00",
        "1.250,00\n2,50\n0,00",
        "1250,000\n2,500\n0,000",
        "1250; 2,5; 0",
    ],
)
def test_a_forecast_as_spreadsheets_copy_it(pasted):
    assert typed.read_cells("it", pasted) == [1250, 2.5, 0]


@pytest.mark.parametrize(
    ("pasted", "cause"),
    [
        ("1,250\n980", "Is that 1250 or 1.25"),
        ("5\n\n7", "Value 2 of it is blank"),
        ("\t5\t7", "Value 1 of it is blank"),
        ("Jan\t5\nFeb\t7", "one column or one row"),
        ("5\n#N/A", "Value 2 of it must be a number"),
    ],
)
def test_an_unclear_forecast_is_refused(pasted, cause):
    with pytest.raises(rsfeas.InputError, match=cause):
        typed.read_cells("it", pasted)


def test_a_comma_inside_a_number_is_never_guessed_at():
    assert typed.read_policy("s=1,5, S=3") == typed.read_policy("s=1.5,S=3") == {"s": 1.5, "S": 3}
    with pytest.raises(rsfeas.InputError, match="Is that 1200 or"):
        typed.read_policy("s=1,200, S=3000")
    for unclear in ("s=1, s=2", "30 70"):
        with pytest.raises(rsfeas.InputError, match="Cannot read the policy"):
            typed.read_policy(unclear)


def test_wording_does_not_outlive_its_meaning():
    draft = InventoryDraft.of(rsfeas.load_model("inventory77").spec)
    draft.respan("6 weeks")
    overrun = draft.question.rows[0]
    overrun["cutoff"] = 700
    draft.question.rescale(overrun, "cutoff", trial.TrialRuns({}))
    assert [one.words for one in draft.question.question().constraints.values()] == [
        "chance of total cost above 700",
        "chance of any stockout in 6 weeks",
    ]


@pytest.mark.parametrize("scale", [1e-6, 1, 1e7])
def test_defaults_follow_the_scale_of_the_output(scale):
    values = scale * np.random.default_rng(1).normal(50, 2, 1000)
    runs = trial.TrialRuns({"wait": values, "cost": 3 * values}, np.zeros(1000, dtype=int))
    draft = QuestionDraft.first(runs)
    draft.add("wait", runs)
    question = draft.question()
    mean, chance = question.constraints.values()
    assert question.limits["wait"] == pytest.approx(50 * scale, rel=0.02)
    assert 0.1 * scale < mean.tolerance < 0.5 * scale
    assert 0.03 < chance.happened(values).mean() < 0.25
    assert question.objective.output == "cost"


def test_previews_share_no_replications_with_a_study(monkeypatch):
    monkeypatch.setattr(trial, "SECONDS", 60)  # On a busy machine, the worker starts slowly.
    model = rsfeas.Model(lambda system, rng: {"u": rng.random()}, ["A", "B"])
    previewed = trial.timed(model, 0).values("u")
    assert len(previewed) > 1
    for seed in range(5):
        assert not np.isin(previewed, model.sample("A", 200, seed)["u"]).any()


def test_the_warning_is_given_exactly_when_the_guarantee_would_be_lost():
    model = rsfeas.Model(lambda system, rng: {"u": rng.random()}, ["A"])
    study = rsfeas.Study(model, {"high": rsfeas.Chance("u", above=0.1)})
    edits = [rsfeas.Chance("u", above=0.2), rsfeas.Chance("u", above=0.1, label="reworded")]
    assert not study.is_new_question(constraints={"high": edits[0]})
    study.screen({"high": 0.05})
    for edit, is_new in zip(edits, [True, False], strict=True):
        assert study.is_new_question(constraints={"high": edit}) == is_new
        covered = study.revised(constraints={"high": edit}).known({"high": 0.05}).guarantee.covered
        assert covered != is_new


@pytest.mark.parametrize(("freq", "cycle"), [("D", 7), ("M", 12), ("Q", 4), ("W", 52)])
def test_seasons_carry_on_from_the_end_of_the_history(freq, cycle):
    periods = pd.period_range("2022-02-09", periods=2 * cycle + 3, freq=freq)
    pattern = 1.0 + np.arange(4 * cycle) % cycle
    history = pd.Series(pattern[: len(periods)], periods)
    factors = resampled_demand.from_next_period(seasonal_factors(history), periods)
    coming = pattern[len(periods) :][:cycle]
    assert factors == pytest.approx(coming / coming.mean(), abs=1e-6)


@pytest.mark.parametrize("values", [[0, 0, 1, 2, 2], [0.5, 1.25, 1.0, 70.0], [1e9, 1e9], [0.1]])
@pytest.mark.parametrize("side", ["above", "below"])
def test_a_histogram_counts_every_run_on_its_side_of_the_cut_off(values, side):
    event, values = rsfeas.Chance("x", **{side: 1}), np.array(values, dtype=float)
    bars = re.findall(r'fill="(#\w+)"><title>(\d+) runs', histogram(values, event, 0.05))
    happened = sum(int(runs) for colour, runs in bars if colour == theme.INFEASIBLE)
    assert happened == event.happened(values).sum()
    assert sum(int(runs) for _, runs in bars) == len(values)


@pytest.mark.parametrize("scenarios", [2, 20, 1000])
@pytest.mark.parametrize("unit", [0, 1e-12, 1e15])
def test_each_scenario_is_drawn_at_its_average(scenarios, unit):
    names, system = [f"<b>{one}" for one in range(scenarios)], np.arange(scenarios).repeat(2)
    chart = runs_chart(names, system, unit * (system + np.tile([0, 2], scenarios)))
    assert f"<b>0: {amount(unit)}" in tips(chart) and len(tips(chart)) == min(scenarios, 300)
    assert "<b>" not in chart and "nan" not in chart


def test_messages_lose_their_keywords_but_not_the_users_names():
    kept = "In a.csv, row 2 is odd. Scenario 's=20, value=3' has one run."
    assert uploads.plain(f"{kept} Pass absent='zero' if they should be zero.") == kept
