"""The runs and their summary, the memory that they may take, and passes that cannot end."""

import io

import numpy as np
import pandas as pd
import pytest

import rsfeas
from rsfeas.charts.spread import spread_chart
from rsfeas.report.runs import runs_csv
from rsfeas.review import results
from rsfeas.sampling import driver, sampler

LIMITS = {"overrun": 0.1, "stockout": 0.1}


def queue(scale=1.0, names=("=1+1", "<b>007", "c")):
    def simulate(system, rng):
        wait = rng.exponential(1 + names.index(system))
        return {"wait": scale * wait, "late": float(wait > 3), "system": 7.0}

    study = rsfeas.Study(rsfeas.Model(simulate, names), {"late": rsfeas.Chance("late", above=0)})
    return study, study.screen({"late": 0.2})


@pytest.mark.parametrize("scale", [1, 1e-200, 1e300])
def test_the_summary_is_what_pandas_makes_of_the_runs(scale):
    study = queue(scale)[0]
    data, summary = study.data(), study.summary().set_index(["system", "output"])
    assert list(data) == ["system", "replication", "wait", "late", "system (output)"]
    for system, runs in data.groupby("system"):
        sample = study.model.sample(system, len(runs))
        assert runs.wait.tolist() == sample.wait.tolist() and runs.replication.iloc[0] == 1
        row, wait = summary.loc[system, "wait"], runs.wait / scale
        expected = [wait.mean(), wait.std(), wait.min(), wait.max()]
        expected += list(np.percentile(wait, [5, 50, 95], method="inverted_cdf"))
        found = row[["mean", "sd", "min", "max", "p5", "p50", "p95"]] / scale
        assert found.tolist() == pytest.approx(expected) and row.runs == len(runs)


def test_before_any_pass_both_are_empty():
    study = rsfeas.Study.from_file("inventory77")
    assert study.data().empty and study.summary().empty and "p95" in study.summary()


def test_the_download_reads_back_and_its_names_stay_text():
    study = rsfeas.Study.from_file("inventory77")
    study.screen(LIMITS)
    read = pd.read_csv(io.BytesIO(runs_csv(study)))
    pd.testing.assert_frame_equal(read, study.data(), check_dtype=False, check_exact=True)
    table = rsfeas.read_replications(runs_csv(study))
    assert dict(zip(table.names, table.available, strict=True)) == dict(
        zip(study.model.names, study.counts, strict=True)
    )
    assert b'"\'=1+1",1,' in runs_csv(queue()[0])


def test_the_table_leads_with_the_pick_and_the_plots_show_the_limits():
    study = rsfeas.Study.from_file("inventory77")
    answer, pick = study.screen(LIMITS), study.model.index(study.best(LIMITS).best)
    answer = study.known_at(LIMITS)
    table = results.results_table(study, answer, pick, study.summary(), "mean")
    assert table.iloc[0, :2].tolist() == [study.model.names[pick], "Cleared, the pick"]
    assert table["Verdict"].str.startswith("Cleared").sum() == len(answer.feasible)
    assert table.loc[pick, "Total cost (€)"] == pytest.approx(study.objective_means()[pick])
    assert results.marks_on(answer, "total_cost") == {1400: "above €1,400 in at most 10% of runs"}

    study, answer = queue()
    rows = study.summary().query("output == 'wait'").reset_index().assign(name=study.model.names)
    chart = spread_chart("<i>", rows, answer.overall, {3.0: "<u>"})
    assert "&lt;b&gt;007" in chart and not any(tag in chart for tag in ("<b>", "<i>", "<u>"))


@pytest.mark.parametrize("crn", [True, False])
def test_a_large_built_in_study_keeps_only_what_it_asks_and_loses_nothing(monkeypatch, crn):
    whole = rsfeas.Study.from_file("inventory77", crn=crn)
    expected, other = whole.best(LIMITS).best, {"objective": rsfeas.Minimize("peak_stock", 1)}
    monkeypatch.setattr(sampler, "ALL_KEPT", 20_000)
    thin = rsfeas.Study.from_file("inventory77", crn=crn)
    assert thin.best(LIMITS).best == expected
    thin.save(file := io.BytesIO())
    loaded = rsfeas.Study.load(file)
    assert set(loaded.evidence.store.outputs) == {"total_cost", "stockout_periods"}
    assert loaded.data().equals(whole.data()) and loaded.summary().equals(whole.summary())
    assert np.array_equal(loaded.values("orders_placed", 3), whole.values("orders_placed", 3))
    means = loaded.revised(**other).objective_means()
    monkeypatch.undo()
    assert np.array_equal(means, whole.revised(**other).objective_means())


def test_many_outputs_end_a_pass_at_the_memory_of_its_budget(monkeypatch):
    monkeypatch.setattr(driver, "LEAST_VALUES", 1000)
    names = [f"x{number}" for number in range(20)]
    model = rsfeas.Model(lambda _, rng: dict.fromkeys(names, rng.random()), ["A"])
    study = rsfeas.Study(model, {"x": rsfeas.Chance("x0", above=0.9)}, budget=1000)
    assert study.screen({"x": 0.12}).ending == "budget" and study.replications <= 4000 / 20
    assert "holds only 200 replications" in study.spent
    study.budget = 10**6
    assert not study.spent and study.screen({"x": 0.12}).ending == "finished"


def test_a_hopeless_pass_is_foreseen_and_a_fair_one_is_not():
    study = rsfeas.Study.from_file("inventory77", budget=5000)
    assert study.hopeless({"stockout": 0.2}) == ""
    assert "enough for 3 of the 77 policies" in study.hopeless({"stockout": 0.01})
    with pytest.warns(UserWarning, match="No policy can be cleared within the budget"):
        assert not study.screen({"stockout": 0.001}).feasible
    study.budget = 20_000
    assert "unlikely to finish" in study.hopeless({"stockout": [0.01, 0.02, 0.05]}, "check")


def test_the_least_that_is_foreseen_is_what_a_faultless_system_takes():
    model = rsfeas.Model(lambda _, rng, n: {"x": rng.random(n)}, ["A"], vectorized=True)
    study = rsfeas.Study(model, {"x": rsfeas.Chance("x", above=2)})
    study.screen({"x": 0.001})
    needed = study.replications
    assert not study.restarted(budget=int(1.3 * needed)).hopeless({"x": 0.001})
    assert study.restarted(budget=int(0.95 * needed)).hopeless({"x": 0.001})


def test_a_duel_is_not_taken_for_a_study_with_no_question():
    with pytest.raises(rsfeas.InputError, match=r"SelectionStudy\.of"):
        rsfeas.Study.from_file("taste_test")
