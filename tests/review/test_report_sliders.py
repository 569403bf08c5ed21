"""The report's table of answers and its estimates, against the study and against closed forms."""

import math

import numpy as np
import pandas as pd
import pytest

import rsfeas
from rsfeas.planning.recommendation import steady_estimates
from rsfeas.report import document, estimates, sliders
from rsfeas.review import notes
from rsfeas.wording.sentences import read_threshold
from tests.review.readers import Report

LIMITS = {"late": 0.1, "fill": 91.5, "waste": 0.2}
SLOW_MOVER = """
format = 1
horizon = 6
demand = { kind = "poisson", mean = 0.1 }
costs = { holding = 1 }
policies = { reorder_when = "below", listed = [{ s = 1, S = 1 }] }
constraints.stockout = { kind = "chance", output = "stockout_periods", above = 0, limit = 0.2 }
objective = { kind = "minimize", output = "total_cost", tolerance = 1 }
"""


@pytest.fixture
def settled(ladder, monkeypatch):
    monkeypatch.setattr(sliders, "MOST_SECONDS", 600)
    study = ladder(tuple(LIMITS), systems=24)
    for moved in ({}, {"late": 0.3}, {"fill": 94.5}, {"waste": 0.04}):
        study.best(LIMITS | moved)
    return study


def test_every_stop_has_the_answer_that_the_study_gives_there(settled, monkeypatch):
    monkeypatch.setattr(sliders, "MOST_ANSWERS", 150)
    spent, seen = settled.replications, set()
    answers = Report(document.report_html(settled, LIMITS)).answers()
    assert 100 < len(answers) <= 150 and ("10%", "91.5", "20%") in answers
    for stops, [(_, first), *_] in answers.items():
        asked = zip(settled.settings.constraints.items(), stops, strict=True)
        limits = {name: read_threshold(name, one, stop) for (name, one), stop in asked}
        pick = settled.known_best(limits)
        opening = {"selected": f"Choose {pick.best}:", "none": "No system can be cleared"}
        assert first.startswith(opening.get(pick.status, "Undecided"))
        seen.add(pick.status)
    assert seen == {"selected", "none", "undecided"} and settled.replications == spent


def test_the_limits_that_people_named_are_the_last_to_be_thinned(settled, monkeypatch):
    monkeypatch.setattr(sliders, "MOST_ANSWERS", 30)
    position = notes.Position("Quality", {"fill": 94.5, "waste": 0.04})
    settled.notes["positions"] = notes.with_position(settled, position)
    assert ("10%", "94.5", "4%") in Report(document.report_html(settled, LIMITS)).answers()


def test_no_stop_is_added_once_the_time_is_up(settled, monkeypatch):
    monkeypatch.setattr(sliders, "MOST_SECONDS", -1)
    report = document.report_html(settled, LIMITS)
    assert b"<script" not in report and b'id="sliders"' not in report


def test_without_a_guarantee_no_stop_recommends(settled, monkeypatch):
    monkeypatch.setattr(sliders, "MOST_ANSWERS", 30)
    report = Report(document.report_html(settled.revised(confidence=0.9), LIMITS))
    for parts in report.answers().values():
        assert "warning" in dict(parts) and not any("Choose" in text for _, text in parts)
    assert "What to expect" not in report.sections


@pytest.mark.slow
def test_a_slow_movers_fill_rate_is_of_all_units_and_its_margin_holds(tmp_path):
    """Topped up to 1 at once each month, it meets min(demand, 1), and keeps the rest."""
    (path := tmp_path / "slow.toml").write_text(SLOW_MOVER, encoding="utf-8")
    truth, within = [(1 - math.exp(-0.1)) / 0.1, math.exp(-0.1)], []
    for seed in range(40):
        study = rsfeas.Study.from_file(path, seed=seed)
        pick = study.best({"stockout": 0.2})
        steady_estimates(study, {"stockout": 0.2})
        [found] = estimates.expected(study.snapshot(), pick)
        assert [one.measure for one in found.estimates] == ["Fill rate", "Average stock"]
        pairs = zip(found.estimates, truth, strict=True)
        within.append([abs(one.value - true) / one.margin for one, true in pairs])
    # Errors of two standard errors' size have a root mean square of a half.
    assert np.sqrt(np.square(within).mean(axis=0)) == pytest.approx([0.5, 0.5], abs=0.16)
    by_run = study.runs(0, found.runs)["fill_rate"].mean()
    assert by_run - truth[0] > 3 * found.estimates[0].margin


def test_a_table_says_where_its_runs_came_from_and_what_the_pick_gave(tmp_path):
    rng, desks = np.random.default_rng(1), np.repeat([2, 3, 4], 400)
    outputs = {"wait": rng.normal(10 - 2 * desks), "cost": rng.normal(100 * desks), "open": 1}
    runs = pd.DataFrame({"desks": desks, **outputs, "fire": 1 * (np.arange(1200) % 400 == 7)})
    runs.to_csv(tmp_path / "runs.csv", index=False)
    model = rsfeas.read_replications(tmp_path / "runs.csv", system="desks")
    study = rsfeas.Study(model, {"wait": rsfeas.Mean("wait", 0.5)}, rsfeas.Minimize("cost", 5))
    study.best({"wait": 5})
    report = Report(document.report_html(study))
    assert "read from runs.csv: 400 for each" in report.sections["What is assumed"][0].text
    told = {one.row: one.text for one in report.sections["What to expect"]}
    assert told["Wait, on average"].startswith(f"about {runs.wait[desks == 3].mean():.2g}")
    assert told["Open, on average"] == "1 in every run"
    assert told["Fire, on average"] == "about 0.0025, from too few or too alike runs to bound it"
