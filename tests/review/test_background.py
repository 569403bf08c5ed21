"""Settling with no click: when it is allowed, that it ends, and how the history shows it."""

import io
import time

import numpy as np
import pandas as pd
import pytest

import rsfeas
from rsfeas.models.inventory import InventoryModel
from rsfeas.review import notes, steps
from rsfeas.review.agenda import Agenda, settle_agenda
from rsfeas.review.price import noted_price
from rsfeas.ui.workspace import Workspace
from rsfeas.wording.history import pass_rows


def is_answered(study, limits):
    axes = {name: steps.meeting_steps(study, name, limit) for name, limit in limits.items()}
    is_open = rsfeas.limit_map(study, axes).undecided.any()
    is_open |= bool(noted_price(study, limits).open_questions)
    return not is_open and study.known_best(limits).certified


def until_stopped(interrupt):
    while not interrupt():
        time.sleep(0.001)


@pytest.mark.slow
def test_review_opens_answered_and_stays_so_in_one_row_of_history(review):
    """Exactly, s=32, S=70 runs out in 2.1% of years, and s=30, S=70 in 4.6%."""
    shown = review(study := rsfeas.Study.from_file("inventory77"))
    assert is_answered(study, shown.workspace.limits) and "Choose s=32, S=70" in shown.said
    assert f"{study.replications:,} replications were run in the background" in shown.said
    moved = {"overrun": 0.4, "stockout": 0.95}
    assert not is_answered(study, moved)
    shown.workspace.set_limits(moved)
    assert is_answered(shown.run().study, moved)
    guest = notes.Position("Guest", {"stockout": 0.0003}, guest="mark")
    assert study.known_at(guest.limits).undecided
    shown.workspace.change_note(notes.POSITIONS, lambda: notes.with_position(study, guest))
    assert not shown.run().study.known_at(guest.limits).undecided
    study.screen({"stockout": 0.3})
    study.save(file := io.BytesIO())
    folded, asked = pass_rows(study.settings, rsfeas.Study.load(file).passes)
    assert folded["Question"] == f"{len(study.passes) - 1} passes in the background"
    assert folded["New replications"] + asked["New replications"] == study.replications
    assert (folded["Guarantee"], asked["Pass"]) == ("Covered", len(study.passes))


@pytest.mark.slow
def test_the_price_is_announced_before_the_map_is_settled():
    study, limits = rsfeas.Study.from_file("inventory77"), {"overrun": 0.1, "stockout": 0.3}
    told = []

    def after_price():
        told.append((noted_price(study, limits).is_answered, is_answered(study, limits)))

    agenda = Agenda(limits, tuple(limits), None, picks=False)
    settle_agenda(study, agenda, lambda more: True, lambda: False, lambda: None, after_price)
    assert told[0] == (True, False) and told[-1] == (True, True)


@pytest.mark.parametrize("method", ["brf", "rf"])
def test_other_methods_that_cover_every_pass(ladder, review, method):
    shown = review(study := ladder(method=method), {"late": 0.1})
    assert "Choose System 3" in shown.said and all(past.covered for past in study.passes)
    assert "System 3 is in: it is cleared" in shown.said


def test_nothing_runs_that_no_guarantee_would_cover(ladder, review):
    review(unseen := ladder(method="mpb-bn"), {"late": 0.1})
    (seen := ladder()).screen({"late": 0.5})
    edited = seen.revised(constraints={"late": rsfeas.Chance("waste", above=0)})
    review(edited, {"late": 0.05})
    assert not unseen.passes and not edited.passes


def test_it_leaves_most_of_the_budget_and_can_be_switched_on(ladder, review):
    shown = review(study := ladder(budget=40_000), {"late": 0.1}, unasked=False)
    assert not study.passes
    assert "Choose System 3" in shown.put("toggle", "Settle as I move", True).said
    assert not is_answered(study, {"late": 0.1}) and study.replications < 20_000


@pytest.mark.slow
@pytest.mark.parametrize("shows_price", [False, True])
def test_a_pick_that_changes_unasked_is_announced(review, monkeypatch, shows_price):
    """Of two policies within the tolerance, more runs put the other in front.

    The page may be redrawn for the price once that has happened, and before the job has ended.
    """

    def watch(job, draw_results=lambda: None):
        job.wait(60)
        if shows_price:
            draw_results()

    monkeypatch.setattr("rsfeas.ui.progress.watch", watch)
    study, limits = rsfeas.Study.from_file("inventory77"), {"overrun": 0.05, "stockout": 0.1}
    before = study.best(limits).best
    shown = review(study, limits)
    after = study.known_best(limits).best
    assert before != after and f"changed the choice from {before} to {after}" in shown.said


def test_what_is_quick(ladder, tmp_path):
    small = Workspace(rsfeas.Study.from_file("inventory77"))
    spec = small.study.model.spec.data() | {"horizon": 5000}
    long = Workspace(rsfeas.Study.from_model(InventoryModel(spec)))
    assert small.is_quick(500_000) and not small.is_quick(2_400_000)
    assert long.is_quick(5000) and not long.is_quick(500_000)

    model = rsfeas.Model(lambda system, rng: {"x": rng.normal()}, ["a", "b"])
    python = Workspace(rsfeas.Study(model, {"x": rsfeas.Mean("x", 1)}))
    python.study.screen({"x": 5})
    assert not python.is_quick(1)
    python.seconds_a_replication = 0.01
    assert python.is_quick(150) and not python.is_quick(250)
    python.study.save(file := io.BytesIO())
    assert not Workspace(rsfeas.Study.load(file)).is_quick(0)

    pd.DataFrame({"design": ["a", "b"] * 9, "x": np.sin(range(18))}).to_csv(
        tmp_path / "t.csv", index=False
    )
    table = rsfeas.read_replications(tmp_path / "t.csv", system="design")
    assert not Workspace(rsfeas.Study(table, {"x": rsfeas.Mean("x", 1)})).is_quick(0)


@pytest.mark.parametrize("ending", ["stopped", "fruitless", "failed", "overran", "gave way"])
def test_a_question_is_asked_again_only_if_its_job_gave_way(ladder, ending):
    def fail(interrupt):
        raise rsfeas.InputError("No.")

    workspace = Workspace(ladder())
    work = {"fruitless": lambda interrupt: None, "failed": fail}.get(ending, until_stopped)
    assert workspace.start_once("one", "Settling", work, 10, 0.01 if ending == "overran" else 20)
    if ending == "stopped":
        workspace.job.stop()
    if ending in ("stopped", "gave way"):
        workspace.set_limits({"late": 0.3})
    workspace.job.wait(10)
    assert not workspace.busy
    assert workspace.start_once("one", "Settling", lambda _: None, 10) == (ending == "gave way")
