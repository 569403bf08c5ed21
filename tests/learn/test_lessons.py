"""What each lesson says, against theory."""

import json
import re
from itertools import product

import numpy as np
import pytest

from rsfeas.charts.film import Film
from rsfeas.charts.film_data import film_data
from rsfeas.lab.comparison import PROBLEMS
from rsfeas.ui.learn import (
    adding,
    batches,
    cheap_model,
    check,
    cycle,
    nominee,
    odds,
    one_uniform,
    ruin,
    terms,
)
from rsfeas.ui.learn.lessons import LESSONS
from tests.learn.pages import labelled, opened, said


def numbers(sentence):
    return [float(one.replace(",", "")) for one in re.findall(r"\d[\d,]*(?:\.\d+)?", sentence)]


@pytest.mark.slow
@pytest.mark.parametrize("title", LESSONS)
def test_every_corner_of_the_controls_can_be_drawn(title):
    lesson = LESSONS[title]
    for values in product(*((one.options[0], one.options[-1]) for one in lesson.controls.values())):
        shown = lesson.build(*values, *[3] * lesson.random)
        assert not re.search(r"\b(nan|inf)\b", shown.sentence)
        if isinstance(shown.picture, Film):
            assert json.dumps(film_data(shown.picture), allow_nan=False)
        else:
            assert json.loads(shown.picture.to_json())["data"]


def test_ruin_gives_the_papers_expected_length():
    shown = ruin.build(15, 15, 1.2, 5, seed=1)
    height, ended, walks, chance, steps, expected = numbers(shown.sentence)
    # Table 1 of arXiv:2605.27237.
    assert (height, chance, expected) == (17, 50, 1133.3)
    assert ended == pytest.approx(walks / 2, abs=4 * np.sqrt(walks / 4))
    # A level walk's length has a standard deviation of √(2/3) times its mean.
    assert steps == pytest.approx(expected, rel=4 * np.sqrt(2 / 3 / walks))


def test_the_odds_ratios_error_is_the_same_at_every_threshold():
    curves = odds.build(1, 1.5, 2).picture.data
    assert np.allclose(curves[-1].y, 1 / (1 + 1.5**8))


def test_only_separate_uniforms_let_walks_cross():
    for seed in range(5):
        shared = one_uniform.build(one_uniform.SHARED, 20, 0.5, seed)
        apart = one_uniform.build(one_uniform.SEPARATE, 20, 0.5, seed)
        assert shared.sentence.startswith("None") and numbers(apart.sentence)[0] > 0


def test_rf_errs_at_least_as_often_as_its_first_batches_are_empty():
    errors, _, _, costs, _ = batches.build(1, 1.5, 1, seed=1).picture.data
    empty = (1 - 0.015 / 1.005) ** (20 * np.array(errors.x))
    assert (np.array(errors.y) >= empty - 4 * np.sqrt(0.25 / batches.RUNS)).all()
    assert errors.y[-1] < 0.05 and costs.y[-1] >= 20 * 500


def test_replay_costs_the_same_in_any_order_and_mpb_loses_the_guarantee():
    def totals(*thresholds):
        bars = adding.build(*thresholds, seed=1).picture.data
        return dict(zip(bars[0].y, np.sum([bar.x for bar in bars], axis=0), strict=True))

    one, other = totals(20, 10, 15), totals(15, 20, 10)
    replay = f"<b>{adding.REPLAY}</b><br>All passes together"
    assert one[replay] == pytest.approx(other[replay])
    assert "<b>MPB-BN</b><br>The first pass only" in one


def test_a_tie_has_two_right_answers():
    shown = nominee.build(0, 0.1, seed=1)
    assert [row[2] for row in shown.table] == ["A right answer", "No", "Yes", "No", "Yes", "No"]


@pytest.mark.slow
def test_a_cheap_model_misleads_only_under_a_false_bound():
    honest, false = (cheap_model.build(0.6, bound, 10, 1).sentence for bound in (0.6, 0.05))
    assert "prefers A" in honest and "picked C, which is right" in honest
    assert "is false" in false and "picked C" not in false


def test_only_verified_duels_see_a_cycle():
    sentence = cycle.build("ENDS as published", 60, 65, seed=1).sentence
    assert "Verified duels found no winner" in sentence and "ENDS as published named" in sentence


@pytest.mark.parametrize(
    ("bias", "words"),
    [
        (0, "prefers C, which is truly best"),
        (0.29, "prefers C, which is truly best"),
        (0.3, "sees a tie, but C is truly best"),
        (0.31, "prefers A, but C is truly best"),
    ],
)
def test_the_cheap_model_is_contradicted_only_when_it_is_wrong(bias, words):
    assert words in cheap_model.build(bias, bias, 2, seed=1).sentence


def test_the_full_models_part_of_the_cost_is_not_rounded_up_to_all_of_it():
    *_, spent, full = numbers(cheap_model.build(0.05, 0.6, 44, seed=987).sentence)
    assert 0.99 * spent < full < spent and full % 44 == 0


def test_no_side_is_called_wrong_inside_the_band():
    assert "wrong side" not in ruin.build(16, 15, 1.5, 20, seed=1).sentence
    assert "wrong side" in ruin.build(60, 50, 1.5, 20, seed=1).sentence  # Exactly on its edge.


def test_a_tiny_chance_is_not_called_zero():
    assert "says under 0.0001%." in ruin.build(5, 95, 1.1, 1, seed=1).sentence


def test_a_system_on_the_fixed_bands_edge_is_not_said_to_be_inside_it():
    assert "never fails" in odds.build(1, 1.5, 2).sentence
    assert "always fails" in odds.build(99, 1.5, 2).sentence
    assert "fails" not in odds.build(1, 1.5, 1).sentence + odds.build(99, 1.5, 1).sentence


def test_nine_in_ten_studies_lie_in_the_range_given():
    app = opened("learn", lesson=check.TITLE, **{"check.repeats": "10"})
    labelled(app.button, "Run the check").click().run()
    (job := app.session_state["drafts"]["job:check"].job).wait(60)
    low, high = numbers(re.search(r"took from \S+ to \S+", said(app.run()))[0])
    assert sum(low <= trial.cost <= high for trial in job.subject[1]) >= 9


@pytest.mark.parametrize("lesson", list(LESSONS.values())[4:], ids=lambda lesson: lesson.name)
def test_a_lesson_on_the_papers_defines_its_terms(lesson):
    words = " ".join(lesson.passages)
    assert set(re.findall(r"\b[A-Z]{2,}\b|[α-ω]", words)) - {"BN"} <= set(terms.used_in(words))
    if {"BRF", "ENDS"} & set(terms.used_in(words)):
        assert re.search(r"(BRF|ENDS)( is a|, a| are) method", lesson.idea)


def test_every_method_that_can_be_compared_is_defined():
    for cases in PROBLEMS.values():
        for case in cases.values():
            assert all(terms.used_in(name) for name in case.methods)
