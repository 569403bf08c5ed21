"""The Walks film against the study's own results, and against walks taken one step at a time."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest

import rsfeas
from rsfeas.charts import film
from rsfeas.charts.film_data import film_data
from rsfeas.charts.walks import walks_film
from rsfeas.core.choices import METHODS
from rsfeas.core.streams import uniform_at
from rsfeas.criteria.judge import VERDICT_NAMES
from rsfeas.sampling.sampler import never
from rsfeas.walks import narration
from rsfeas.walks.scene import Scene

CHANCES = {"low": 0.02, "near": 0.17, "high": 0.5}
SLIDERS = {"late": 0.3, "fill": 0.5}


def make_study(method="interval", seed=1, **settings):
    def simulate(system, rng, n):
        return {"late": rng.random(n) < CHANCES[system], "fill": rng.normal(1, 1, n)}

    constraints = {
        "late": rsfeas.Chance("late", above=0, odds_ratio=1.5),
        "fill": rsfeas.Mean("fill", tolerance=0.2, at_least=True),
    }
    model = rsfeas.Model(simulate, list(CHANCES), vectorized=True)
    return rsfeas.Study(model, constraints, method=method, seed=seed, **settings)


def scene_of(study, number, system=1, name="late"):
    return Scene.of(study, system, name, number, study.passes[number - 1].thresholds, SLIDERS)


def layers(plot, kind):
    return [layer for layer in plot.layers if isinstance(layer, kind)]


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("method", METHODS)
def test_each_pass_is_shown_as_it_ended(method, seed):
    study = make_study(method, seed)
    first = study.screen(SLIDERS)
    second = study.check({"late": [0.2, 0.3]})
    for system in range(3):
        shown = [scene_of(study, number, system) for number in (1, 2)]
        shown[1].walk_on(never)
        for scene, table in zip(shown, (first, second), strict=True):
            assert [verdict for verdict, _ in scene.own.values()] == [*table.codes["late"][system]]
            assert scene.used == table.counts[system]
            assert scene.own[scene.limit][1] <= scene.used
            json.dumps(film_data(walks_film(scene)), allow_nan=False)
    cells = walks_film(scene_of(study, 1)).side[0].cells
    assert [cell.changes[-1][1] for cell in cells] == [VERDICT_NAMES[v] for v in first.overall]
    # Neither walking on nor looking back moves the study.
    after = study.known({"late": [0.2, 0.3]})
    assert after.verdicts.equals(second.verdicts)


def test_the_walk_is_the_one_that_brf_takes_on_the_same_replications():
    study = make_study()
    study.check({"late": [0.2]})
    scene = scene_of(study, 1)
    scene.walk_on(never)
    plot = walks_film(scene).panels[0]
    ((line,), (marker,)) = layers(plot, film.Line), layers(plot, film.Marker)

    events = study.model.sample("near", n=len(line.y), seed=1)["late"]
    key, centre, path = scene.walker.dummy_keys[1], 1 / 7, [0]  # odds of 1/4, over θ = 1.5
    while abs(path[-1]) < scene.walker.height:
        n = len(path) - 1
        path.append(path[-1] + int(events[n]) - (uniform_at(key, n) <= centre))
    assert list(line.y) == path

    by_brf = make_study("brf").check({"late": [0.2]}).verdicts.iloc[1]
    assert (marker.x, marker.verdict) == (by_brf.replications, by_brf.verdict)
    assert scene.used < marker.x <= study.sampler.store.made[1] <= 1.05 * marker.x
    stops = [moment.x for moment in layers(plot, film.Moment)]
    assert stops == [scene.used, marker.x]


def test_an_added_threshold_replays_the_store_before_new_replications():
    study = make_study("brf")
    stored = study.check({"late": [0.3]}).counts[1]
    study.check({"late": [0.2, 0.3]})
    shown = walks_film(scene_of(study, 2))
    new, old = layers(shown.panels[0], film.Line)
    (replay,) = layers(shown.panels[0], film.Stretch)
    assert (new.whole, old.whole, replay.start, replay.end) == (False, True, 0, stored)
    assert len(new.y) > len(old.y) == stored + 1
    assert (new.y[: len(old.y)] >= old.y).all()  # one uniform orders the walks
    assert "new replications start" in dict(shown.captions)[stored]


def test_an_added_threshold_leaves_the_headline_and_the_overview_at_the_limit():
    study = make_study()
    answer = study.screen(SLIDERS)
    study.check({"late": [0.05, 0.06, 0.07, 0.08, 0.09, 0.1, 0.3], "fill": [0.5]})
    scene = scene_of(study, 2)
    assert narration.headline(scene).startswith("near was cleared at the late limit of 30%")
    assert "at 10% it is not cleared" in narration.added_thresholds(scene)
    assert (scene.deciding_constraint(), len(scene.thresholds)) == ("late", 6)
    cells = walks_film(scene).side[0].cells
    assert [cell.changes[-1][1] for cell in cells] == [VERDICT_NAMES[v] for v in answer.overall]
    assert "as they stood after pass 1" in narration.key(scene_of(study, 1))


@pytest.mark.parametrize("name", SLIDERS)
@pytest.mark.parametrize("method", METHODS)
def test_whatever_is_abbreviated_is_defined(method, name):
    study = make_study(method)
    study.screen(SLIDERS)
    scene = scene_of(study, 1, name=name)
    terms = narration.terms(scene)
    said = json.dumps([film_data(walks_film(scene)), narration.remarks(scene), terms])
    used = set(re.findall(r"\b(?:H|BRF|MPB|RF)\b", said))
    assert used <= set(re.findall(r"\w+", " ".join(terms)))
    assert ("H" in used) == (name == "late")


def test_the_envelope_is_the_one_that_decided_a_later_mpb_pass():
    study = make_study("mpb-n")
    study.check({"late": [0.3]})
    study.check({"late": [0.2]})
    scene = scene_of(study, 2)
    (envelope,) = layers(walks_film(scene).panels[1], film.Range)
    _, n = scene.own[0.2]
    is_open = (envelope.lower < 1 / 7) & (envelope.upper > 1 / 7)
    assert not is_open[n - 1]
    assert is_open[scene.stored - 1 : n - 1].all()
    assert scene_of(study, 1).guarantee.covered
    assert not scene.guarantee.covered


def test_a_mean_shows_its_interval_in_the_outputs_own_units():
    study = make_study()
    row = study.check({"fill": [0.5]}).verdicts.iloc[1]
    (plot,) = walks_film(scene_of(study, 1, name="fill")).panels
    ((interval,), (band,)) = layers(plot, film.Range), layers(plot, film.Zone)
    assert (interval.lower[-1], interval.upper[-1]) == (row.lower, row.upper)
    assert (band.lower, band.upper) == pytest.approx((0.5, 0.9))


@pytest.mark.parametrize("name", SLIDERS)
@pytest.mark.parametrize("method", METHODS)
def test_before_any_pass_nothing_is_claimed(method, name):
    study = make_study(method)
    scene = Scene.of(study, 0, name, 1, {key: [one] for key, one in SLIDERS.items()}, SLIDERS)
    film_data(walks_film(scene))
    scene.walk_on(never)
    assert narration.headline(scene).startswith("No pass has checked low")
    assert (study.replications, study.passes, replace(scene).steps_wanted()) == (0, [], 0)


def test_a_walk_stops_at_the_budget_and_says_so():
    study = make_study(budget=30)
    scene = Scene.of(study, 1, "late", 1, {"late": np.linspace(0.1, 0.3, 50).tolist()}, SLIDERS)
    scene.walk_on(never)
    assert len(scene.thresholds) == 6
    assert "is drawn no further after 30 replications" in narration.remarks(scene)[-1]


def test_a_table_walks_until_its_rows_run_out(tmp_path):
    rows = [f"{system},{run % 5 == 0:d}" for system in "AB" for run in range(40)]
    (tmp_path / "runs.csv").write_text("\n".join(["design,late", *rows]), encoding="utf-8")
    model = rsfeas.read_replications(tmp_path / "runs.csv", system="design")
    study = rsfeas.Study(model, {"late": rsfeas.Chance("late", above=0)})
    Scene.of(study, 1, "late", 1, {"late": [0.2]}, SLIDERS).walk_on(never)
    study.screen({"late": 0.2})
    scene = scene_of(study, 1)
    assert (walks_film(scene).end, scene.steps_wanted()) == (40, 0)
    assert narration.remarks(scene)[-1] == "The 20% walk runs out of rows after 40 replications."
