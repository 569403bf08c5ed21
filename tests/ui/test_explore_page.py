"""Explore's first screen, its messages and buttons, and its background passes."""

import threading

import pytest

import rsfeas
from rsfeas.models.inventory import InventoryModel
from rsfeas.ui import actions, launch, revising, settling
from rsfeas.ui.workspace import SETTLE_UNASKED, TIME_BUDGET
from rsfeas.wording import policies, sentences
from tests.ui.test_search_page import Explore, launched  # noqa: F401

FIND = "Find the cheapest policy that meets these limits"
STRICT = {"overrun": 0.01, "stockout": 0.01}


@pytest.fixture
def page(launched, monkeypatch):  # noqa: F811
    """On the sample, as with no model on the command line."""
    launched()
    monkeypatch.setattr(launch, "options", launch.Options())
    return Explore()


def labels(page):
    return [button.label for button in page.app.button]


def history(page):
    return page.app.table[-1].value.map(lambda cell: cell.replace("\\", ""))


def advanced(page, label, value):
    page.app.session_state["advanced"] = True
    page.settle()
    boxes = [*page.app.text_input, *page.app.selectbox]
    next(box for box in boxes if box.label == label).set_value(value)
    page.app.session_state["advanced"] = True
    page.settle()


def answer_dialog(page, label):
    page.app.session_state["advanced"] = True
    page.click(label)


def move(page, **limits):
    page.workspace.set_limits(limits)
    page.settle()


def rest(page):
    """What the page does once the sliders have rested."""
    started = settling.start(page.workspace)
    page.settle()
    return started


def after(calls):
    """An interrupt that stops a pass once it has been asked so often."""
    asked = iter(range(calls))
    return lambda: next(asked, None) is None


def test_the_first_screen_is_one_click_from_the_answer_in_words(page):
    assert {"Try the sample", "Bring my sales", "Bring my simulation"} <= set(labels(page))
    assert not page.app.toggle
    page.click("Try the sample")
    assert page.app.subheader[0].value == "Reorder when stock falls below 32\\, up to 70"
    assert "“s=32, S=70” means: reorder when stock falls below 32, up to 70." in page.said
    assert "1 of 77 policies is cleared" in page.said and "Bring my sales" not in labels(page)


def test_the_first_screen_is_only_for_an_untouched_sample(page, monkeypatch):
    move(page, overrun=0.1)
    assert "Try the sample" not in labels(page)
    monkeypatch.setattr(launch, "options", launch.Options(model="inventory77"))
    assert "Try the sample" not in labels(Explore("new"))


def test_each_kind_of_policy_is_explained():
    spec = rsfeas.load_model("inventory77").spec.model_dump(exclude_none=True, exclude={"policies"})
    for policy, words in (
        ({"r": 20, "Q": 50}, "order 50 when stock falls to 20"),
        ({"base_stock": 60}, "top stock up to 60 every month"),
    ):
        model = InventoryModel(spec | {"policies": {"listed": [policy]}})
        assert policies.meaning(model, model.names[0]) == f"“{model.names[0]}” means: {words}."
    assert not policies.meaning(rsfeas.Model(lambda *_: {}, ["s=1, S=2"]), 0)


@pytest.mark.parametrize(
    ("label", "value", "difference", "start"),
    [
        ("Method", "brf", "BRF", "It starts empty"),
        ("Confidence, %", "99", "99% confidence", "They have been seen"),
        ("Seed", "7", "seed 7", "It starts empty"),
    ],
)
def test_a_new_study_is_asked_for_named_apart_and_has_a_way_back(
    page, label, value, difference, start
):
    page.click("Run pass")
    first, name = page.workspace, page.workspace.name
    settings, made = first.study.settings, first.study.replications
    advanced(page, label, value)
    assert page.workspace is first and start in page.said
    answer_dialog(page, "Cancel")
    assert first.study.settings == settings and "Start the new study" not in labels(page)

    advanced(page, label, value)
    answer_dialog(page, "Start the new study")
    assert page.workspace.name == f"{name} ({difference})"
    assert page.workspace.study.settings != settings and f"is kept as “{name}”" in page.said
    page.click("Go back to the earlier study")
    assert (page.workspace.name, page.workspace.study.replications) == (name, made)


def test_before_any_pass_a_setting_changes_in_place_and_a_slip_is_named(page):
    first = page.workspace
    advanced(page, "Confidence, %", "100")
    assert "above 50% and below 100%, not 100%" in page.said
    advanced(page, "Confidence, %", "99")
    assert page.workspace is first and first.study.settings.confidence == 0.99


@pytest.mark.filterwarnings("ignore:No policy can be cleared")
def test_a_spent_budget_is_said_only_while_true_and_raised_on_the_spot(page):
    advanced(page, "Budget, in replications", "50")
    page.click("Run pass")
    assert "The budget of 50 replications does not cover" in page.said
    advanced(page, "Budget, in replications", "5000")
    page.click("Resume pass")
    assert "The budget of 5,000 replications is spent" in page.said
    advanced(page, "Budget, in replications", "9000")
    assert "is spent" not in page.said
    page.click("Resume pass")
    page.click(next(label for label in labels(page) if label.startswith("Raise the budget to")))
    assert history(page)["Outcome"].tolist() == ["Finished"] and "Advanced" not in page.said


def test_a_spent_time_budget_is_lifted_on_the_spot(page):
    page.workspace.note(TIME_BUDGET, 1e-9)
    page.click("Run pass")
    page.click("Go on with no time budget")
    assert history(page)["Outcome"].tolist() == ["Finished"] and "time budget" not in page.said


def test_only_a_limit_that_clears_something_is_offered(page):
    move(page, **STRICT)
    page.workspace.study.screen(STRICT)
    page.settle()
    assert "must relax is not yet known" in page.said and "1.2%" not in page.said
    assert "Use this" not in labels(page)

    page.workspace.replace_study(page.workspace.study.restarted(seed=2).restarted(seed=1))
    page.settle()
    page.click(FIND)
    assert "relaxing it to 21% clears" in page.said and "relaxing it to 40% clears" in page.said
    for place in range(2):
        move(page, **STRICT)
        page.click("Use this", place)
        assert page.workspace.study.known_at(page.workspace.limits).feasible


def test_a_looser_limit_that_is_known_to_clear_is_offered_meanwhile():
    study, limits = rsfeas.Study.from_file("inventory77"), {"overrun": 0.05, "stockout": 0.01}
    study.screen({"overrun": 0.05, "stockout": 0.05})
    assert study.screen(limits).all_ruled_out
    unproven = [one for one in study.known_relaxations(limits) if one.enough]
    assert unproven
    for one in unproven:
        assert not study.known_at(limits | one.limits).feasible
        assert study.known_at(limits | one.offered.limits).feasible
        assert "less will do" in sentences.relaxation_words(study.settings, study.model.names, one)


def test_each_kind_of_pass_resumes_as_itself(page):
    workspace = page.workspace
    study = workspace.study
    study.best(workspace.limits, interrupt=after(3))
    page.settle()
    assert "Resume pass" not in labels(page)
    page.click("Resume finding the cheapest policy")
    assert [(past.kind, past.ending) for past in study.passes][:1] == [("best", "finished")]

    workspace.set_limits(STRICT)
    study.screen(STRICT)
    study.relax(STRICT, interrupt=after(3))
    before = len(study.passes)
    actions.resume(workspace)
    page.settle()
    assert (len(study.passes), study.passes[-1].ending) == (before, "finished")


def test_a_stopped_pass_is_not_listed_as_running_beside_another_job(page):
    workspace, begun, end = page.workspace, threading.Event(), threading.Event()

    def outcome_during(work):
        workspace.start("Working", work, wait=0)
        assert begun.wait(30)
        page.app.run()
        end.set()
        workspace.job.wait(30)
        begun.clear()
        end.clear()
        return history(page)["Outcome"].tolist()

    def pause():
        begun.set()
        return end.wait(30)

    study, limits = workspace.study, workspace.limits
    assert outcome_during(lambda _: study.screen(limits, interrupt=pause)) == ["Running"]
    assert outcome_during(lambda _: pause()) == ["Stopped"]


def test_an_empty_pass_adds_no_row(page):
    for label in ("Run pass", "Run pass", FIND, "Run pass"):
        page.click(label)
    assert [past.kind for past in page.workspace.study.passes] == ["screen", "best"]
    assert history(page)["New replications"].tolist() == ["10,733"]


def test_what_is_cleared_stays_listed_and_the_details_open_on_it(page):
    page.click("Run pass")
    assert "**s=32, S=70** is cleared" in page.said
    move(page, overrun=0.1, stockout=0.1)
    assert "still undecided" in page.said and "Cleared so far: s=30, S=70; s=32, S=70" in page.said
    assert "** is cleared, after" in page.said


def test_a_walks_verdict_that_its_interval_seems_to_deny_is_explained(page):
    advanced(page, "Method", "brf")
    page.click("Run pass")
    page.workspace.choose(page.workspace.study.model.index("s=32, S=50"))
    page.settle()
    assert "(between 3.94% and 4.58%), decided by BRF's walk and not by this interval" in page.said
    assert "too close to the limit to clear: anything above 3.53% may be turned down" in page.said


def test_the_switch_settles_each_move_and_the_pick_as_buttons_would(page):
    move(page, stockout=0.06)
    assert not rest(page) and not page.workspace.study.passes
    page.click(FIND)
    assert page.app.toggle[0].value
    for limit in (0.1, 0.2, 0.3):
        move(page, overrun=limit, stockout=limit)
        assert rest(page) and not rest(page)
        assert "undecided" not in page.said and page.workspace.pick.certified
    move(page, **STRICT)
    assert rest(page) and labels(page).count("Use this") == 2
    assert len(history(page)) == 2 and set(history(page)["Guarantee"]) == {"Covered"}


def test_the_switch_is_kept_with_the_study_and_when_off_nothing_runs(page, launched):  # noqa: F811
    page.click("Run pass")
    page.app.toggle[0].set_value(False)
    page.settle()
    address = page.opened.address
    launched()
    page = Explore(address)
    move(page, stockout=0.2)
    assert not page.app.toggle[0].value and not rest(page) and "undecided" in page.said


@pytest.mark.parametrize("why", ["seen", "mpb", "stopped", "dear"])
def test_nothing_runs_unasked_that_is_uncovered_stopped_or_dear(page, why):
    workspace = page.workspace
    if why == "mpb":
        workspace.replace_study(workspace.study.revised(method="mpb-bn"))
    page.click("Run pass")
    if why == "seen":
        workspace.replace_study(workspace.study.revised(confidence=0.9))
        page.click("Run pass")
    workspace.note(SETTLE_UNASKED, True)
    move(page, stockout=0.2, overrun=0.2)
    if why == "dear":
        workspace.study.budget = 20_000
    if why == "stopped":
        workspace.study.screen(workspace.limits, interrupt=after(1))
    assert workspace.study.forecast(workspace.limits).any() and not rest(page)


def test_a_slow_model_waits_for_the_switch(page):
    page.click("Run pass")
    workspace = page.workspace
    workspace.study.model.cheap, workspace.seconds_a_replication = False, 0.5
    assert not settling.is_on(workspace)
    workspace.seconds_a_replication = 1e-5
    assert settling.is_on(workspace)


def test_runs_that_nobody_asked_for_do_not_cost_a_new_question_its_guarantee(page):
    study = page.workspace.study
    with study.in_background():
        study.screen(STRICT)
    advanced(page, "Confidence, %", "90")
    answer_dialog(page, "Start the new study")
    revised = page.workspace.study
    assert revised.settings.confidence == 0.9 and revised.guarantee(STRICT).covered
    study.model.cheap = False  # Guests' passes on a slow model are too dear to make again.
    assert not revising.starts_afresh(study)


def test_a_chair_is_told_that_guests_stay_with_the_earlier_study(page):
    page.click("Run pass")
    page.app.session_state["opened_study"].has_meeting = True
    advanced(page, "Seed", "7")
    assert "Your guests stay with the earlier study" in page.said
    answer_dialog(page, "Start the new study")
    assert "Your guests stay with the earlier study" in page.said
