"""Close calls, and the closer look that settles them."""

import io
import time
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import norm

from rsfeas import Chance, InputError, Maximize, Mean, Minimize, Percentile, Ratio, Study
from rsfeas.criteria import shift
from rsfeas.models.known import KnownModel, coins
from rsfeas.report import document, sheets
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import sentences

FIXTURES = Path(__file__).parents[1] / "fixtures"
CHANCES = np.array([0.4, 0.045, 0.01, 0.04])
COSTS = np.array([100, 200, 350, 500])
QUESTIONS = {
    "chance": (Chance("wait", above=0), 0.05),
    "percentile": (Percentile("wait", 0.95), 0.0),
    "mean": (Mean("late", 0.008), 0.05),
    "bounded": (Mean("late", 0.008, between=(0, 1)), 0.05),
    "ratio": (Ratio("late", "one", 0.008, share=True), 0.05),
}


def staffing(batch):
    """Of those that wait in under 5% of runs, the cheapest and the dearest lie in the band."""
    wait = batch.normal() + norm.ppf(CHANCES)[batch.rows]
    cost = COSTS[batch.rows] + 20 * batch.normal(1)
    return {
        "wait": wait,
        "late": 1.0 * (wait > 0),
        "one": 1 + 0 * wait,
        "cost": cost,
        "gain": -cost,
    }


def asked(kind="chance", objective=None, **settings):
    limit, threshold = QUESTIONS[kind]
    model = KnownModel(["two", "three", "four", "five"], staffing)
    study = Study(model, {"late": limit}, objective or Minimize("cost", 10), **settings)
    return study, {"late": threshold}


@pytest.mark.parametrize("kind", QUESTIONS)
def test_the_better_system_in_the_band_is_named_and_a_closer_look_picks_it(kind):
    study, limits = asked(kind)
    study.screen(limits)
    first = study.best(limits)
    [call] = first.close_calls
    assert (first.best, call.system, call.saving) == ("four", "three", pytest.approx(150))
    assert call.estimates == {"late": study.estimates("late")[1]} and not first.narrow

    copy, before, expected = study.narrowed(), study.replications, study.closer_forecast(limits)
    pick = study.look_closer(limits)
    assert (pick.best, pick.close_calls, pick.narrow) == ("three", [], True) and pick.certified
    assert "by 2.5 or more" in pick.promise and 1 / 5 < (pick.cost - before) / expected < 5
    assert copy.replications == before and copy.best(limits) == pick
    assert study.known_best(limits) == study.best(limits) == pick


def test_words_and_hand_outs():
    study, limits = asked()
    pick, goal = study.best(limits), study.settings.objective
    told = "Turned down as too close to a limit: three, which might save about 150."
    assert sentences.pick_headline(pick, goal, study.model.noun).endswith(f"to within 10. {told}")
    report = document.report_html(study, limits).decode()
    assert told in report and "three, which might save about 150: the chance of wait" in report
    about = dict(sheets._about(study, limits, study.known(limits)))
    assert about["Turned down as too close"].endswith("(the limit is 5%).")
    pick = study.look_closer(limits)
    assert sentences.pick_headline(pick, goal, study.model.noun).endswith("to within 2.5.")
    report = document.report_html(study, limits).decode()
    assert "at or below 4.58% beats it" in report and "too close" not in report.split("<script")[0]


def test_a_saving_is_positive_when_higher_is_better():
    study, limits = asked(objective=Maximize("gain", 10), crn=False)
    [call] = study.best(limits).close_calls
    assert call.saving == pytest.approx(150, abs=10)


def test_with_nothing_cleared_a_close_call_has_no_saving():
    def every_22nd(batch):
        late = np.arange(batch.start[0], batch.stop[0]) % 22 == 0
        return {"late": 1.0 * late, "cost": batch.normal()}

    study = Study(KnownModel(1, every_22nd), {"late": Chance("late", 0)}, Minimize("cost", 10))
    pick = study.best({"late": 0.05})
    assert pick.status == "none" and [call[:2] for call in pick.close_calls] == [("System 1", None)]
    assert study.look_closer({"late": 0.05}).best == "System 1"


def test_a_closer_look_leaves_other_limits_and_the_verdicts_at_the_usual_width():
    study, limits = asked()
    study.screen(limits), study.look_closer(limits)
    grid = {"late": np.linspace(0.01, 0.5, 200)}
    usual, narrow = (one.known(grid).codes["late"] for one in (study, study.narrowed()))
    assert np.array_equal(usual == 1, narrow == 1) and (usual == 0).sum() < (narrow == 0).sum()
    assert not study.best({"late": 0.2}).narrow and study.known_best(limits).narrow


def test_a_stopped_look_keeps_the_first_answer_and_resumes_to_the_unbroken_one():
    (study, limits), (unbroken, _) = asked(), asked()
    first, _ = study.best(limits), unbroken.best(limits)
    stopped = study.look_closer(limits, interrupt=lambda: study.replications > first.cost + 200)
    assert stopped.ending == "stopped" and study.known_best(limits).best == first.best
    assert study.look_closer(limits) == unbroken.look_closer(limits) and len(study.passes) == 2


@pytest.mark.parametrize("whole", [False, True])
def test_it_is_saved_and_copied_but_a_new_question_starts_at_the_usual_width(whole):
    study, limits = asked("percentile")
    study.best(limits)
    study = study.narrowed() if whole else study
    pick, file = study.best(limits) if whole else study.look_closer(limits), io.BytesIO()
    study.save(file)
    for copy in (Study.load(file, study.model), study.revised(), study.narrowed().narrowed()):
        assert copy.known_best(limits) == pick and pick.narrow
    assert study.snapshot().known_best(limits) == pick
    for other in (study.revised(objective=Minimize("cost", 3)), study.restarted()):
        assert not other.best(limits).narrow


@pytest.mark.parametrize("by", ["a moved limit", "another job"])
def test_an_unasked_look_gives_way(by):
    def until_stopped(interrupt):
        while not interrupt():
            time.sleep(0.001)

    workspace = Workspace(asked()[0])
    workspace.start_unasked("Looking closer", until_stopped, 100)
    unasked = workspace.job
    assert unasked.running
    if by == "another job":
        workspace.start("Running the pass", lambda interrupt: None)
    else:
        workspace.set_limits({"late": 0.1})
    assert unasked.stopping
    unasked.wait(10)
    assert not unasked.running


def test_the_narrowed_band_is_decided_in_bounded_time():
    """The estimate sits on the narrowed band's centre for ever."""

    def every_twentieth(batch):
        return {"event": 1.0 * (np.arange(batch.start[0], batch.stop[0]) % 20 == 10)}

    study = Study(KnownModel(1, every_twentieth), {"c": Chance("event", 0)}, band="centred")
    closer = study.narrowed()
    assert not closer.screen({"c": 0.05}).undecided and closer.replications < 254_000
    assert closer.settings.band_at("c", 0.05).hi == pytest.approx(shift(0.05, 1.2**0.25))


@pytest.mark.parametrize("method", ["brf", "mpb-b", "rf"])
def test_other_methods_say_why_they_cannot(method):
    study = Study(coins([0.1]), {"c": Chance("event", 0)}, method=method)
    with pytest.raises(InputError, match="only the interval method can look closer"):
        study.narrowed()


def test_a_released_study_keeps_its_test_and_says_why_it_cannot():
    study, file = Study.load(FIXTURES / "inventory-v1.rsfeas"), io.BytesIO()
    name = next(iter(study.settings.constraints))
    ends = study.known({name: 0.3}).intervals[name]
    study.save(file)
    for same in (Study.load(file), study.revised(band="centred")):
        assert np.array_equal(same.known({name: 0.3}).intervals[name], ends)
        with pytest.raises(InputError, match="saved by an earlier rsfeas"):
            same.narrowed()
    afresh = Study(study.model, **study.settings.keywords)
    afresh.sampler.fetch(systems := np.arange(len(study.counts)), study.counts)
    afresh.sampler.store.use(systems, study.counts)
    assert not np.array_equal(afresh.known({name: 0.3}).intervals[name].upper, ends.upper)
    assert study.restarted().narrowed().settings.width == "narrow"
