"""What the Select page says about awkward studies, without a browser."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

import rsfeas
from rsfeas.lab.selection_instances import DuelInstance
from rsfeas.lab.selection_samples import SAMPLES
from rsfeas.models.known import normals
from rsfeas.ui import drawing, jobs, session
from rsfeas.ui.workspace import Workspace
from rsfeas.wording.glossary import OF_DUELS, OF_FIDELITIES

PAGE = Path(__file__).resolve().parents[2] / "pages" / "select.py"
LOWEST = rsfeas.Minimize("value", 0.5)


class Page:
    def __init__(self, study, monkeypatch):
        self.workspace, self.film, self.drafts = Workspace(study), None, {}
        monkeypatch.setattr(session, "workspace", lambda: self.workspace)
        monkeypatch.setattr(session, "drafts", lambda: self.drafts)
        monkeypatch.setattr(drawing, "play", lambda film: setattr(self, "film", film))
        monkeypatch.setattr("streamlit.page_link", lambda page, label: setattr(self, "link", page))
        self.app = AppTest.from_file(PAGE, default_timeout=60).run()
        self.settle()

    def settle(self):
        if self.workspace.job:
            self.workspace.job.wait(60)
        self.app.run()
        state, key = self.app.session_state, "job:select:replay"
        if key in state and state[key].job:
            state[key].job.wait(60)
        assert not self.app.run().exception

    def press(self, label):
        (button,) = self.app.main.button
        assert label in button.label
        button.click().run()
        self.settle()

    def use(self, method):
        self.app.selectbox[0].select(method).run()
        self.settle()

    @property
    def words(self):
        main = self.app.main
        parts = [*main.subheader, *main.markdown, *main.caption, *main.error]
        return " ".join(part.value for part in parts).replace("\\", "")


@pytest.fixture
def show(monkeypatch):
    return lambda study: Page(study, monkeypatch)


def test_no_objective_points_to_the_model_page(show):
    page = show(rsfeas.Study(normals([0, 1])))
    assert "no objective" in page.words and page.link == "pages/model.py"


@pytest.mark.parametrize("method", ["paired", "ends", "kn"])
def test_a_spent_budget_resumes_to_the_answer_of_an_unbroken_run(show, method):
    def study(**settings):
        return rsfeas.Study(normals([0, 0.1, 3], [2, 3, 1]), None, LOWEST, crn=False, **settings)

    pick = study().best(method=method)
    page = show(study(budget=int(0.7 * pick.cost)))
    page.use(method)
    assert page.workspace.study.replications == 0
    page.press("Find the best")
    assert "not certified" in page.words and "Choose" not in page.words
    page.press("Double the budget")
    assert f"Choose {pick.best}" in page.words and pick.promise in page.words
    assert list(page.film.stops) == pick.trace["cost"].tolist()
    assert "ideal split of the budget is not shown" in page.words

    page.use("ends" if method == "kn" else "kn")
    assert "Choose" not in page.words
    page.press("Find the best")
    page.use(method)
    assert "Choose" in page.words and "That simulated nothing" in page.words


@pytest.mark.parametrize(("gap", "words"), [(5, "Choose A"), (0, "table ran out")])
def test_a_table_is_replayed_row_by_row(show, gap, words):
    noise = np.random.default_rng(1).normal(size=(40, 2)) * (1 if gap else 9)
    rows = "".join(f"A,{a}\nB,{b + gap}\n" for a, b in noise)
    model = rsfeas.read_replications(io.BytesIO(f"design,value\n{rows}".encode()), system="design")
    page = show(rsfeas.Study(model, objective=replace(LOWEST, normal=True)))
    page.press("Find the best")
    assert words in page.words and len(page.film.stops) > 5
    assert not page.app.main.button  # Another press could add nothing.
    assert ("more runs" in page.words) == (gap == 0)


def test_a_pick_that_no_guarantee_covers_is_not_recommended(show):
    study = rsfeas.Study(normals([0, 5]), objective=LOWEST)
    study.best()
    page = show(study.revised(confidence=0.8))
    assert "No guarantee covers" in page.words
    assert "Choose" not in page.words and "What is promised" not in page.words
    assert page.app.main.button[0].label == "Confirm on fresh random numbers"


@pytest.mark.parametrize("method", ["paired", "ends", "kn"])
def test_a_lone_system_is_chosen(show, method):
    page = show(rsfeas.Study(normals([0]), objective=LOWEST))
    page.use(method)
    if page.app.main.button:
        page.press("Find the best")
    assert "Choose System 1" in page.words


def test_a_close_call_is_named_and_can_be_looked_at_closer(show):
    def simulate(staff, rng, n):
        return {"late": rng.random(n) < {3: 0.185, 4: 0.02}[staff], "value": np.full(n, staff)}

    late = {"late": rsfeas.Chance("late", above=0)}
    model = rsfeas.Model(simulate, [3, 4], vectorized=True, constraints=late, limits={"late": 0.2})
    study = rsfeas.Study.from_model(model, objective=replace(LOWEST, normal=True))
    study.best({"late": 0.2})
    page = show(study)
    assert "Choose 4" in page.words and page.words.count("too close to a limit: 3") == 1
    page.press("Look closer")
    assert "Choose 3" in page.words and "A closer look changed the pick" in page.words


def test_every_method_and_a_policys_name_are_explained(show):
    for sample in SAMPLES.values():
        meanings = OF_DUELS if isinstance(sample.instance, DuelInstance) else OF_FIDELITIES
        assert sample.instance.methods.keys() - {"grad"} <= meanings.keys()
    study = rsfeas.Study.from_file("inventory77")
    best = study.best(study.model.question.limits).best
    page = show(study)
    assert f"{best}” means: reorder when stock falls below 32, up to 70." in page.words
    page.use("ends")
    assert "Estimate" in page.app.sidebar.caption[0].value


def test_a_replay_that_ends_while_the_page_is_drawn_is_still_shown(show, monkeypatch):
    study = rsfeas.Study(normals([0, 5]), objective=LOWEST)
    study.best(method="kn")
    study.best()
    page, cached, polls = show(study), jobs.cached, []

    def just_too_late(name, subject, work):
        before = jobs.in_session(name).job
        cached(name, subject, work)
        (job := jobs.in_session(name).job).wait(60)
        return job.result if job is before else None

    monkeypatch.setattr(jobs, "cached", just_too_late)
    monkeypatch.setattr(
        "streamlit.fragment", lambda run_every: polls.append(run_every) or (lambda f: f)
    )
    page.app.selectbox[0].select("kn").run()
    assert "That simulated nothing" not in page.words and polls[-1]
    page.app.run()
    assert "That simulated nothing" in page.words and polls[-1] is None


def test_a_failing_model_is_named(show):
    page = show(rsfeas.Study(rsfeas.Model(lambda system, rng: 1 / 0, ["A", "B"]), None, LOWEST))
    page.press("Find the best")
    assert "ZeroDivisionError" in page.words and "Choose" not in page.words
