"""Explore on models with ranges, or with many settings."""

import io
import json
import os
from collections import namedtuple
from types import SimpleNamespace

import pytest
from streamlit.testing.v1 import AppTest

import rsfeas
from rsfeas.cli.searching import search_results
from rsfeas.core.paths import DASHBOARD
from rsfeas.models.designs import Design
from rsfeas.models.system_settings import varied_settings
from rsfeas.report.document import report_html
from rsfeas.searching import keeping
from rsfeas.searching.finalists import SCOPE, Finalists
from rsfeas.ui import launch, owner, samples, session, warm_up

DEPOT = """
import rsfeas

def simulate(design, rng):
    {fault}
    cost = design["stock"] + (design["vans"] - 3) ** 2 + rng.normal()
    return {{"cost": cost, "late": rng.exponential(10) > design["stock"]}}

model = rsfeas.RangeModel(
    simulate,
    {{"stock": (0.0, {most}), "vans": (1, 8)}},
    constraints={{"late": rsfeas.Chance("late", above=0, odds_ratio=2)}},
    limits={{"late": 0.2}},
    objective=rsfeas.Minimize("cost", tolerance=1),
)
"""
FAULT = "assert design['stock'] < 58, 'no room'"


def _script(folder):
    import runpy

    from rsfeas.ui import studies

    studies.control("Explore")
    runpy.run_path(f"{folder}/pages/explore.py")


class Explore:
    def __init__(self, address=None):
        self.app = AppTest.from_function(_script, args=(str(DASHBOARD),), default_timeout=60)
        if address:
            self.app.query_params[session.URL_KEY] = address
        self.settle()

    def settle(self):
        self.app.run()
        while self.workspace.busy:
            self.workspace.job.wait(60)
            self.app.run()
        assert not self.app.exception

    def click(self, label, place=0):
        [one for one in self.app.button if one.label == label][place].click()
        self.settle()

    def type(self, label, value):
        next(one for one in self.app.text_input if one.label.replace("\\", "") == label).input(
            value
        )
        self.settle()

    @property
    def opened(self):
        return self.app.session_state["opened_study"]

    @property
    def workspace(self):
        return self.opened.workspace

    @property
    def said(self):
        app = self.app
        lines = (*app.subheader, *app.markdown, *app.caption, *app.error, *app.warning, *app.info)
        return " ".join(line.value for line in lines).replace("\\", "")


@pytest.fixture
def launched(tmp_path, monkeypatch):
    """Writes the model's file, and starts as a new server would: with no study in memory."""

    def start(source=None, fault="", most=60.0):
        (path := tmp_path / "depot.py").write_text(source or DEPOT.format(fault=fault, most=most))
        monkeypatch.setattr(launch, "options", launch.Options(model=str(path)))
        forget()
        return path

    def forget():
        samples.first_model.cache_clear()
        for opened in list(session.open_studies._all.values()):
            opened.saver.flush()
            session.open_studies._close(opened)

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("streamlit.context", SimpleNamespace(cookies={}, headers={}, url=""))
    monkeypatch.setattr(owner, "is_among", lambda _: True)
    monkeypatch.setattr("streamlit.page_link", lambda *_, **__: None)
    monkeypatch.setattr("rsfeas.ui.drawing._mount", lambda *_: None)
    yield start
    forget()


def _whole_app(folder):
    import runpy

    runpy.run_path(f"{folder}/app.py")["main"]()


def test_the_server_warms_up_behind_a_page_that_stops_before_its_search(launched, monkeypatch):
    launched()
    warmed = []
    monkeypatch.setattr(warm_up, "compiling", lambda: warmed.append(True))
    app = AppTest.from_function(_whole_app, args=(str(DASHBOARD),), default_timeout=60).run()
    assert not app.exception and any("Search" in button.label for button in app.button)
    assert warmed


@pytest.mark.slow
def test_a_failing_design_is_named_and_the_mended_model_goes_on(launched):
    launched(fault=FAULT)
    page = Explore()
    page.click("Search these ranges")
    assert "system 'stock=5" in page.said and "no room" in page.said
    made = sum(json.loads(page.workspace.study.notes[keeping.UNFINISHED])["made"])
    assert made > 0

    launched()
    page = Explore(page.opened.address)
    assert f"Its {made:,} replications are kept" in page.said
    page.type("stock", "45")
    page.app.checkbox[0].check()
    page.click("Add this design")
    page.click("Resume search")
    assert page.workspace.pick.certified and SCOPE in page.said
    current = page.workspace.study.model.current
    assert current.startswith("stock=45,") and "Against the current design" in page.said

    first = page.opened.address
    page.type("stock", "33")
    page.click("Add this design")
    assert page.opened.address != first and page.workspace.pick.certified
    assert any(name.startswith("stock=33,") for name in page.workspace.study.model.names)

    launched()
    page = Explore(page.opened.address)
    assert not page.workspace.study.read_only and page.workspace.study.model.current == current

    launched(fault="rng.random()")
    page = Explore(page.opened.address)
    assert "For reading only" in page.said and "No finalist that" in page.workspace.pick.promise
    page.click("Start again on the same question")
    assert "Search for the cheapest design" in page.said and f"{current} (in use" in page.said


@pytest.mark.slow
def test_with_nothing_cleared_the_nearest_is_shown_and_wider_ranges_find_a_pick(launched):
    launched(most=5.0, fault=f"import os; assert os.getpid() != {os.getpid()}, 'in the server'")
    page = Explore()
    page.click("Search these ranges")
    assert "could be cleared. The nearest is stock=" in page.said and "★" not in page.said
    assert "The nearest is stock=" in report_html(page.workspace.study).decode()
    _, data = search_results(page.workspace.study, {"late": 0.2})
    assert data["pick"] is None and f"The nearest is {Design(data['nearest'])}," in page.said
    seed = page.workspace.study.settings.seed
    page.type("stock, to", "50")
    page.click("Search these ranges")
    study = page.workspace.study
    assert page.workspace.pick.certified and study.settings.seed != seed
    assert Finalists(study).ranges["stock"] == (0, 50)


@pytest.mark.slow
def test_a_search_without_limits_shows_its_pick(launched):
    lines = DEPOT.format(fault="", most=60.0).splitlines()
    launched("\n".join(line for line in lines if '={"late"' not in line))
    page = Explore()
    page.click("Search these ranges")
    assert "Choose stock=" in page.said and SCOPE in page.said
    assert SCOPE in report_html(page.workspace.study).decode()


@pytest.mark.slow
def test_listed_systems_of_three_settings_get_a_table_and_cost_against_risk(launched):
    listed = '[{"stock": s, "vans": v, "Runs": s + v} for s in (5, 30) for v in (2, 3)]'
    source = DEPOT.format(fault="", most=1.0).replace("RangeModel", "Model")
    launched(source.replace('{"stock": (0.0, 1.0), "vans": (1, 8)}', listed))
    page = Explore()
    page.click("Find the cheapest system that meets these limits")
    rows = page.app.dataframe[0].value.to_numpy().tolist()
    [pick] = [row for row in rows if "Pick" in row[0]]
    assert len(rows) == 4 and pick[1] == "● Cleared" and pick[2] == 30
    assert "against chance" in report_html(page.workspace.study).decode()


def test_settings_are_read_from_objects_and_from_a_saved_studys_names():
    Plan = namedtuple("Plan", "a b c")
    expected = {"a": ["1", "2"], "b": ["x, y", "z"], "c": ["0.5", "1.5"]}
    for kind in (Plan, lambda *values: dict(zip("abc", values, strict=True))):
        model = rsfeas.Model(lambda *_: {}, [kind(1, "x, y", 0.5), kind(2, "z", 1.5)])
        assert varied_settings(model) == expected
    rsfeas.Study(model).save(file := io.BytesIO())
    assert varied_settings(rsfeas.Study.load(file).model) == expected


def test_a_file_may_give_only_simulate_and_ranges(launched):
    source = "ranges = {'n': (1, 9)}\nallowed = lambda d: d['n'] > 6\nsimulate = lambda d, rng: {}"
    model = rsfeas.load_model(launched(source))
    assert model.space.ranges == {"n": (1, 9)} and model.systems[0]["n"] > 6
