"""The recommendation in words and figures, and everywhere that it must reach."""

import html
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from streamlit.testing.v1 import AppTest

import rsfeas
from rsfeas.charts.places import policy_columns
from rsfeas.cli import main
from rsfeas.core.paths import DASHBOARD
from rsfeas.models.inventory import InventoryModel, InventorySpec
from rsfeas.models.model_file import model_file_text
from rsfeas.planning import backtest
from rsfeas.planning.recommendation import recommendation, steady_estimates
from rsfeas.ui import actions, session
from rsfeas.ui.workspace import Workspace
from rsfeas.wording.assumptions import assumptions
from rsfeas.wording.policies import rule_words

LIMITS = {"stockout": 0.2}
WARNING = "Two rows had *no* date <b>at all</b>."
STEADY = [21, 17, 25, 19, 23, 16, 20, 26, 18] * 3
SURGE = [*STEADY[:24], 20, 400, 20]
PLAIN = {
    "period": "month",
    "horizon": 3,
    "lead_time": 1,
    "start": "cycle",
    "demand": {"kind": "poisson", "mean": 20},
    "costs": {"order": 50, "holding": 1},
    "policies": {
        "current": {"s": 5, "S": 30},
        "listed": [{"s": 80, "S": 120}, {"s": 99, "S": 400}],
    },
}


def spec(**changes):
    question = {
        "constraints": {
            "stockout": {"constraint": rsfeas.Chance("stockout_periods", above=0), "limit": 0.2}
        },
        "objective": rsfeas.Minimize("total_cost", 10),
    }
    return InventorySpec(**PLAIN | question | changes)


def fitted(sales):
    months = pd.period_range("2023-01", periods=len(sales), freq="M")
    demand = rsfeas.fit_demand(pd.Series(sales, months)).demand(horizon=3, notes=[WARNING])
    return spec(demand=demand)


def picked(specification):
    study = rsfeas.Study.from_model(InventoryModel(specification))
    study.screen(LIMITS)
    study.best(LIMITS)
    return study


def recommended(study):
    return recommendation(study, study.known_at(LIMITS), study.known_best(LIMITS))


@pytest.mark.parametrize(
    ("policy", "when", "words"),
    [
        ({"s": 42, "S": 1055}, "at_or_below", "reorder when stock falls to 42, up to 1,055"),
        ({"s": 42, "S": 43}, "below", "reorder when stock falls below 42, up to 43"),
        ({"s": 42, "S": 43}, "at_or_below", "top stock up to 43 every month"),
        ({"r": 4, "Q": 2.5}, "at_or_below", "order 2.5 when stock falls to 4"),
        ({"base_stock": 55}, "at_or_below", "top stock up to 55 every month"),
    ],
)
def test_a_policy_is_an_instruction(policy, when, words):
    model = InventoryModel(spec(policies={"listed": [policy], "reorder_when": when}))
    assert rule_words(model, model.names[0]) == words


def test_time_phased_levels_start_with_those_of_the_first_period():
    demand = {"kind": "poisson", "mean": 20, "seasonal_factors": [0.5, 1, 1.5]}
    policies = {"listed": [{"s": 40, "S": 80, "phased": True}]}
    found = recommended(picked(spec(demand=demand, policies=policies, lead_time=0)))
    assert found.headline.startswith("Reorder when stock falls to 20, up to 40 at first")
    assert found.levels.to_numpy().tolist() == [[1, 20, 40], [2, 40, 80], [3, 60, 120]]


@pytest.mark.parametrize(
    ("period", "span", "scale"), [("month", "a year", 4), ("shift", "in 3 shifts", 1)]
)
def test_estimates_are_steadied_without_changing_a_verdict(period, span, scale):
    study = picked(spec(period=period))
    before = study.known_at(LIMITS).verdicts
    assert recommended(study).current.runs < 200 and not recommended(study).is_steady
    steady_estimates(study, LIMITS)
    pd.testing.assert_frame_equal(study.known_at(LIMITS).verdicts, before)

    found = recommended(study)
    assert (found.span, found.is_steady, found.backtest_words) == (span, True, "")
    assert (found.recommended.meets_limits, found.current.meets_limits) == ("yes", "no")
    for one in found.columns.values():
        runs = study.model.sample(one.policy, 10_000, seed=1)
        assert one.cost == pytest.approx(scale * runs["total_cost"].mean())
        assert one.orders == pytest.approx(scale * runs["orders_placed"].mean())
        assert one.average_stock == pytest.approx(runs["average_stock"].mean())
        assert one.fill_rate == pytest.approx(
            runs["units_met"].sum() / runs["units_demanded"].sum()
        )
        assert [*one.chances.values()] == [(runs["stockout_periods"] > 0).mean()]


def test_nothing_uncertified_is_recommended():
    study = picked(spec())
    assert recommended(study.revised(objective=rsfeas.Minimize("average_stock", 5))) is None


def test_assumptions_name_each_setting():
    lead_time = {"periods": [1, 3], "weights": [3, 1], "orders_cross": False}
    changes = {"start": "full", "starting_stock": 7, "unmet_demand": "lost", "review_period": 2}
    told = assumptions(spec(lead_time=lead_time, minimum_order=10, case_pack=6, **changes))
    assert "1 to 3 months (1 for 75%, 3 for 25%), and cannot" in told["Lead time"]
    assert "every 2 months" in told["Review"] and "with 7 on hand" in told["Starting stock"]
    assert "minimum of 10" in told["Order sizes"] and "cases of 6" in told["Order sizes"]
    assert told["Costs"].endswith("a unit lost.") and "History" not in told


@pytest.mark.slow
def test_a_failed_backtest_and_the_warnings_reach_every_hand_out(tmp_path):
    model, saved, report = (tmp_path / name for name in ("m.toml", "s.rsfeas", "r.html"))
    model.write_text(
        model_file_text(fitted(SURGE).changed(policies={"listed": [{"s": 9000, "S": 9500}]}))
    )
    command = ["run", str(model), "--save", str(saved), "--report", str(report)]
    printed = CliRunner().invoke(main, command).output
    study = rsfeas.Study.load(saved)
    rsfeas.write_verdicts(study, tmp_path / "v.xlsx")
    found = recommended(study)
    assert found.backtest.failed and found.backtest.stockouts[0] == 1
    assert found.backtest_words.startswith("The back-test fell short. Planned without the last 3")

    about = openpyxl.load_workbook(tmp_path / "v.xlsx")["About"]
    sheet = " ".join(str(cell) for row in about.values for cell in row)
    page = report.read_text(encoding="utf-8")
    assert WARNING not in page and '<p class="warning">The back-test fell short' in page
    for text in (printed, sheet, html.unescape(page)):
        assert found.backtest_words in text and WARNING in text
        assert "eorder when stock falls to 9,000, up to 9,500" in text
    assert all(words in html.unescape(page) for words in assumptions(study.model.spec).values())

    data = json.loads(CliRunner().invoke(main, ["run", str(model), "--json"]).stdout)
    assert data["recommendation"]["recommended"] == found.recommended._asdict()
    assert data["recommendation"]["backtest"]["failed"] and WARNING in data["warnings"]
    other = study.restarted(model=InventoryModel(fitted(STEADY)))
    assert backtest.noted_backtest(other, LIMITS) is None
    with pytest.raises(rsfeas.InputError, match="other limits"):
        rsfeas.write_report(study, report, {"stockout": 0.1}, found.backtest)


def explored(monkeypatch, specification):
    workspace = Workspace(rsfeas.Study.from_model(InventoryModel(specification)))
    actions.run_pass(workspace)
    workspace.job.wait(60)
    return explore(monkeypatch, workspace)


def explore(monkeypatch, workspace):
    monkeypatch.setattr(session, "workspace", lambda: workspace)
    monkeypatch.setattr("streamlit.page_link", lambda *args, **options: None)
    monkeypatch.setattr("rsfeas.ui.drawing.show", lambda *args, **options: None)
    page = AppTest.from_file(DASHBOARD / "pages" / "explore.py", default_timeout=60)
    assert not page.run().exception
    if workspace.job:  # One that the redraw may have started.
        workspace.job.wait(60)
    assert not page.run().exception
    return page


@pytest.mark.slow
def test_a_short_history_says_why_there_is_no_backtest(monkeypatch):
    page = explored(monkeypatch, fitted(STEADY[:7]))
    assert any("too short" in caption.value for caption in page.caption)
    assert not any("Back-test" in button.label for button in page.button)


@pytest.mark.slow
def test_a_backtest_that_cannot_run_is_shown_and_the_recommendation_stays(monkeypatch):
    def broken(*args):
        raise rsfeas.InputError("Too large")

    monkeypatch.setattr(backtest, "backtest", broken)
    page = explored(monkeypatch, fitted(STEADY))
    assert "could not be run" in page.error[0].value and "Reorder" in page.subheader[0].value


def test_a_reopened_study_gets_its_steady_estimates_back(monkeypatch, tmp_path):
    study = picked(spec())
    study.notes = {actions.FOLLOW_BEST: True}
    steady_estimates(study, LIMITS)
    study.save(tmp_path / "saved.rsfeas")
    page = explore(monkeypatch, Workspace(rsfeas.Study.load(tmp_path / "saved.rsfeas")))
    assert any("from 10\\,000 simulated runs" in caption.value for caption in page.caption)


def test_two_estimates_of_one_chance_say_why_they_differ(monkeypatch):
    study = picked(spec())
    study.notes = {actions.FOLLOW_BEST: True}
    steady_estimates(study, LIMITS)
    workspace = Workspace(study)

    def details():
        page = explore(monkeypatch, workspace)
        return next(one.value for one in page.markdown if ", after " in one.value.replace("\\", ""))

    assert "table rests on 10,000 runs" in details()
    workspace.choose(study.model.index("s=99, S=400"))
    assert "table rests on" not in details()


@pytest.mark.parametrize("count", [20, 100])
def test_policies_along_a_curve_each_get_a_place_of_their_own(count):
    curve = [{"s": s, "S": s * s} for s in range(2, 2 + count // 2)]
    listed = [*curve, *(policy | {"phased": True} for policy in curve)]
    model = InventoryModel(spec(policies={"listed": listed}))
    column, row, labels = policy_columns(model)
    assert len(set(zip(column, row, strict=True))) == count and max(*column, *row) < 10
    assert (np.diff(column[np.argsort(model.axes["s"], kind="stable")]) >= 0).all()
    assert labels[0] == "2"
    assert policy_columns(rsfeas.load_model("inventory77")) is None
