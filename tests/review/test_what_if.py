"""A what-if against closed forms, with what it keeps, its page and its command."""

import io
import json
import math

import numpy as np
import pytest
from click.testing import CliRunner
from streamlit.testing.v1 import AppTest

import rsfeas
from rsfeas.charts.what_if import breaking_chart
from rsfeas.cli import main
from rsfeas.lab.what_if_truth import POLICY, SPEC, truth
from rsfeas.models.inventory import InventoryModel
from rsfeas.models.known import KnownModel
from rsfeas.review import comparison, notes, what_if_notes
from rsfeas.review.what_if_result import Ladder, Step
from rsfeas.review.what_if_verdicts import BREAKS, HOLDS, TOO_CLOSE, Trial
from rsfeas.sampling.sampler import never
from rsfeas.ui.review import what_if as page_part
from rsfeas.ui.workspace import SETTLE_UNASKED, Workspace

LIMITS = {"stockout": 0.05, "cost": 16}
SAMPLE_LIMITS = {"overrun": 0.05, "stockout": 0.05}


def exact_study(**settings):
    return rsfeas.Study.from_model(InventoryModel(SPEC), **settings)


def is_right(verdict, value, limit):
    return {HOLDS: value <= limit, BREAKS: value > limit, TOO_CLOSE: True}[verdict]


@pytest.fixture
def picked():
    study = rsfeas.Study.from_file("inventory77")
    study.best(SAMPLE_LIMITS)
    return study


def test_every_verdict_and_bracket_agrees_with_the_closed_form():
    together = {"demand": 0.1, "variability": 0.2, "late": 0.05, "holding": 0.1}
    scenarios = [{name: size} for name, size in together.items()] + [together, {"lead_time": 1}]
    found = rsfeas.what_if(exact_study(), POLICY, LIMITS, scenarios)
    for scenario in found.findings.scenarios:
        for name, exact in truth(scenario.changes).items():
            finding = scenario.findings[name]
            assert finding.estimate == pytest.approx(exact, rel=0.01, abs=0.008)
            assert is_right(finding.verdict, exact, LIMITS[name])
            assert finding.verdict != TOO_CLOSE or exact == pytest.approx(LIMITS[name], rel=0.08)
    points = found.breaking_points.set_index("direction")
    assert len(points) == 6
    for point in points.itertuples():
        assert point.broken
        assert all(truth({point.assumption: point.breaks_at})[n] > LIMITS[n] for n in point.broken)
        if not math.isnan(point.holds_at):
            held = truth({point.assumption: point.holds_at})
            assert all(held[name] <= LIMITS[name] for name in LIMITS)
    assert points.loc["more demand", "broken"] == ("stockout",)
    assert points.loc["less demand", "broken"] == ("cost",)


def test_a_policy_that_the_safe_band_turns_down_is_not_said_to_break():
    limits = {"stockout": 1.1 * truth({})["stockout"]}
    seed = next(n for n in range(50) if exact_study(seed=n).screen(limits).infeasible)
    found = rsfeas.what_if(exact_study(seed=seed), POLICY, limits, [])
    assert found.table["verdict"].tolist() == [HOLDS]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("constraint", "limit"),
    [
        (rsfeas.Chance("x", above=1.2815515655446004), 0.1),
        (rsfeas.Percentile("x", 0.1, at_least=True), -1.2815515655446004),
        (rsfeas.Mean("x", 0.05, at_least=True), 0),
        (rsfeas.Ratio("part", "whole", 0.01, share=True), 0.5),
    ],
    ids=lambda one: getattr(one, "kind", ""),
)
def test_at_the_very_limit_each_wrong_verdict_is_within_its_error(constraint, limit):
    def draw(batch):
        whole = 1 + batch.uniform(1)
        return {"x": batch.normal(), "part": whole * batch.uniform(), "whole": whole}

    model, beta = KnownModel(1, draw), 0.2
    settings = rsfeas.Study(model, {"c": constraint}).settings

    def verdict(limit, seed):
        trial = Trial(model, model.names[0], settings, {"c": limit}, beta, seed)
        return trial.run(100, 4000, never)["c"].verdict

    verdicts = [verdict(limit, seed) for seed in range(150)]
    for wrong in (HOLDS, BREAKS):
        assert verdicts.count(wrong) <= beta * len(verdicts)
    assert verdicts.count(TOO_CLOSE) < len(verdicts)
    slack = constraint.sign * (0.05 if constraint.in_percent else 0.3)
    assert [verdict(limit + slack, 1), verdict(limit - slack, 1)] == [HOLDS, BREAKS]


def test_it_leaves_the_study_alone_and_uses_other_numbers(picked):
    picked.save(before := io.BytesIO())
    state = picked.made.tolist(), list(picked.passes), dict(picked.notes)
    found = rsfeas.what_if(picked, "s=32, S=70", SAMPLE_LIMITS, runs=1000)
    assert (picked.made.tolist(), picked.passes, picked.notes) == state
    assert not rsfeas.Study.load(before).read_only
    seen = picked.model.sample("s=32, S=70", 2000)["total_cost"].expanding().mean()
    assert not np.isclose(seen[900:], found.table["total_cost"][0], rtol=0, atol=1e-9).any()
    assert rsfeas.what_if(picked, "s=32, S=70", SAMPLE_LIMITS, interrupt=lambda: True) is None


def test_other_amounts_leave_the_breaking_points_as_they_were():
    one, other = (rsfeas.what_if(exact_study(), POLICY, LIMITS, [{"demand": x}]) for x in (1, 2))
    assert one.findings.ladders == other.findings.ladders


def test_a_policy_that_already_breaks_has_no_breaking_points():
    summary = rsfeas.what_if(exact_study(), POLICY, {"stockout": 0.01}).summary()
    assert "even as modelled" in summary.headline
    assert not summary.breaking_rows


def test_a_cost_that_no_limit_reads_is_said_to_move_none():
    found = rsfeas.what_if(exact_study(), POLICY, {"stockout": 0.05}, [{"holding": 0.5}])
    assert found.unmoved_words == "No limit depends on a higher holding cost."
    assert found.summary().rows[-1][-1].endswith("(+50%)")


@pytest.mark.parametrize(
    ("verdicts", "words"),
    [
        ("hhcb", "Holds at 2, breaks at 4"),
        ("b", "Breaks at 1, the smallest step tried"),
        ("ccb", "Too close to call at 1, breaks at 3"),
        ("hhh", "Holds as far as was tried, to 3"),
        ("hch", "Holds at 3, but some smaller steps are too close to call"),
        ("hcc", "Holds at 1, then too close to call as far as 3"),
        ("cc", "Too close to call as far as was tried, to 2"),
    ],
)
def test_a_bracket_claims_only_the_steps_that_were_shown(verdicts, words):
    found = rsfeas.what_if(exact_study(), POLICY, LIMITS, [], runs=10)
    named = {"h": HOLDS, "c": TOO_CLOSE, "b": BREAKS}
    steps = [
        Step(amount=size, words=str(size), verdict=named[letter], broken=())
        for size, letter in enumerate(verdicts, 1)
    ]
    assert found.bracket_words(Ladder(assumption="demand", words="", steps=steps)) == words


def test_a_range_stated_for_the_model_is_not_taken_to_hold_in_a_changed_one():
    limited = {"cost": rsfeas.Mean("total_cost", 0.1, between=(0, 34))}
    found = rsfeas.what_if(exact_study(constraints=limited), POLICY, {"cost": 16}, [{"holding": 2}])
    assert found.table["verdict"].tolist() == [HOLDS, BREAKS]
    assert "approximate" in found.summary().footnote


def test_a_wait_for_rare_outcomes_is_allowed_for_and_spent_runs_are_said_to_be():
    model = KnownModel(1, lambda batch: {"x": batch.normal()})
    study = rsfeas.Study(model, {"c": rsfeas.Mean("x", 0.1, rarest=1e-4)})
    waited, cut = (rsfeas.what_if(study, model.names[0], {"c": 5}, {}, runs=n) for n in (None, 500))
    assert waited.table["verdict"].tolist() == [HOLDS]
    assert cut.table["verdict"].tolist() == [TOO_CLOSE]
    assert "runs allowed were spent" in str(cut) and "spent" not in str(waited)


def test_labels_stay_text_in_the_picture():
    limited = {"c": rsfeas.Chance("stockout_periods", above=0, label="<img src=x>")}
    chart = breaking_chart(rsfeas.what_if(exact_study(constraints=limited), POLICY, {"c": 0.05}))
    assert "&lt;img" in chart and "<img" not in chart


def test_a_python_model_takes_its_scenarios_as_models():
    def desk(load):
        return rsfeas.Model(lambda staff, rng: {"wait": rng.exponential(load / staff)}, [1, 2])

    study = rsfeas.Study(desk(1), {"slow": rsfeas.Chance("wait", above=2)})
    found = rsfeas.what_if(study, 2, {"slow": 0.1}, {"busier": desk(3)})
    assert found.table["verdict"].tolist() == [HOLDS, BREAKS]  # Exactly 1.8% and 26%.
    with pytest.raises(rsfeas.InputError, match="make a model for each scenario"):
        rsfeas.what_if(study, 2, {"slow": 0.1})
    with pytest.raises(rsfeas.InputError, match="Give scenarios as a list"):
        rsfeas.what_if(study, 2, {"slow": 0.1}, {"demand": 0.2})


def subject(study):
    here = comparison.outcome(study, notes.Position("", SAMPLE_LIMITS))
    return what_if_notes.subject(study, here)


def test_the_policy_is_the_decisions_else_the_selected_one_else_the_pick(picked):
    assert subject(picked) == ("s=32, S=70", SAMPLE_LIMITS, "the pick")
    picked.notes["chosen"] = "s=34, S=70"
    assert subject(picked) == ("s=34, S=70", SAMPLE_LIMITS, "the selected policy")
    agreed = {"overrun": 0.1, "stockout": 0.2}
    picked.notes[notes.DECISION] = notes.decision_note(picked, "s=30, S=70", agreed, "")
    assert subject(picked) == ("s=30, S=70", agreed, "the decided policy")


def test_results_are_kept_only_while_they_match(picked):
    found = rsfeas.what_if(picked, "s=32, S=70", SAMPLE_LIMITS, runs=1000)
    picked.notes[what_if_notes.RESULTS] = what_if_notes.results_note(found)
    picked.save(file := io.BytesIO())
    study, about = rsfeas.Study.load(file), subject(picked)
    assert what_if_notes.kept_summary(study, SAMPLE_LIMITS) == found.summary("the pick")
    assert not what_if_notes.kept(study, about._replace(policy="s=34, S=70"))
    assert not what_if_notes.kept(study, about._replace(limits={"overrun": 0.05, "stockout": 0.1}))
    assert not what_if_notes.kept(study.revised(confidence=0.99), about)
    later = InventoryModel(study.model.spec.changed(lead_time=1))
    assert not what_if_notes.kept(study.restarted(later, seed=2).revised(seed=1), about)
    note = json.loads(what_if_notes.results_note(found))
    stray = note | {"scenarios": [note["scenarios"][0] | {"findings": {}}]}
    texts = map(json.dumps, [note | {"scenarios": []}, note | {"ladders": 3}, stray])
    for damaged in (None, [], "text", note, *texts):
        study.notes = {what_if_notes.RESULTS: damaged, what_if_notes.SCENARIOS: [damaged]}
        assert what_if_notes.kept_summary(study, SAMPLE_LIMITS) is None
        assert {"demand": 0.2} in what_if_notes.scenarios(study)


def _script(workspace):
    from rsfeas.review import comparison, notes
    from rsfeas.ui.review import what_if

    here = comparison.outcome(workspace.study, notes.Position("", workspace.limits))
    what_if.section(workspace, here)


@pytest.fixture
def opened(monkeypatch):
    monkeypatch.setattr(page_part, "_STILL_SECONDS", 0)

    def open_page(study):
        workspace = Workspace(study)
        page = AppTest.from_function(_script, args=(workspace,), default_timeout=60)

        def settled():
            page.run()
            if job := page_part._runs[workspace].job:
                job.wait(60)
            assert not page.run().exception
            return page

        return workspace, settled

    return open_page


def scenarios_on(page):
    return [name.replace("\\", "") for name in page.table[0].value["What if"]]


@pytest.mark.slow
def test_the_page_runs_unasked_and_follows_the_amounts(picked, opened):
    workspace, settled = opened(picked)
    page = settled()
    assert workspace.job is None
    assert "Lead time +1 month" in scenarios_on(page)
    page.text_input("what_if_demand").set_value("5% −35")
    assert scenarios_on(settled())[1:3] == ["Demand +5%", "Demand −35%"]
    page.multiselect[0].set_value(["demand", "lead_time"])
    assert scenarios_on(settled())[-1] == "Demand +5% and lead time +1 month"
    page.text_input("what_if_lead_time").set_value("-1")
    assert "must be from 0" in settled().error[0].value
    assert page.text_input("what_if_lead_time").value == "-1"
    workspace.choose(0)
    assert "selected policy" in settled().markdown[1].value
    next(one for one in page.button if one.label == "Try the pick instead").click()
    assert "The pick" in settled().markdown[1].value
    workspace.set_limits({"stockout": 0.0001})
    assert not settled().table


@pytest.mark.parametrize("is_slow", [True, False])
def test_it_waits_for_the_button_if_slow_or_if_unasked_runs_are_off(is_slow, opened, monkeypatch):
    workspace, settled = opened(exact_study())
    if is_slow:
        monkeypatch.setattr(page_part, "_UNASKED_SECONDS", -1e9)
    else:
        workspace.note(SETTLE_UNASKED, False)
    settled().selectbox[0].set_value(POLICY)
    page = settled()
    assert not page.table
    next(one for one in page.button if one.label == "Try the scenarios").click()
    assert "Demand +20%" in scenarios_on(settled())


def test_the_page_says_why_other_models_have_none(ladder, opened):
    assert "assumptions are in its code" in opened(ladder())[1]().caption[0].value


def test_the_command_prints_and_saves_it(tmp_path):
    saved = tmp_path / "study.rsfeas"
    command = ["run", "inventory77", "--save", saved, "--scenario", "demand=-5%, lead_time=+1"]
    printed = CliRunner().invoke(main, command).output
    summary = what_if_notes.kept_summary(rsfeas.Study.load(saved), SAMPLE_LIMITS)
    assert summary.rows[-1][:2] == ["Demand −5% and lead time +1 month", "✕ breaks"]
    assert summary.headline in printed
    data = json.loads(CliRunner().invoke(main, [*command, "--json"]).stdout)["what_if"]
    assert [row["verdict"] for row in data["scenarios"]] == [HOLDS, BREAKS]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("inventory77 --scenario demand=20", "with %"),
        ("inventory77 --scenario lead_time=5%", "in periods"),
        ("inventory77 --scenario demand", "Write a scenario as"),
        ("inventory77 --scenario late=5%,late=6%", "twice"),
        ("inventory77 --policy nobody", "nobody"),
    ],
)
def test_the_command_refuses_a_slip_before_any_work(options, cause, tmp_path):
    result = CliRunner().invoke(main, ["run", *options.split(), "--save", tmp_path / "study"])
    assert result.exit_code == 1 and cause in result.output
    assert not (tmp_path / "study").exists()
