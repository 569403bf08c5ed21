"""The Model page: its forms' faults and races, and a table that grows."""

import csv
import io
import re
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

import rsfeas
from rsfeas.core.paths import DASHBOARD
from rsfeas.core.typed_numbers import tidy
from rsfeas.ui import downloads, session
from rsfeas.ui.model import form, inventory, opening, table
from rsfeas.ui.model.inventory_draft import InventoryDraft
from rsfeas.ui.model.uploads import Upload
from rsfeas.ui.workspace import Workspace


@pytest.fixture
def tab(monkeypatch):
    """What outlives a redraw: the drafts, the open study and the files on offer."""
    tab = SimpleNamespace(drafts={}, files={})
    tab.workspace = Workspace(rsfeas.Study.from_file("inventory77"))
    monkeypatch.setattr(session, "workspace", lambda: tab.workspace)
    monkeypatch.setattr(session, "drafts", lambda: tab.drafts)
    monkeypatch.setattr(downloads, "button", lambda _, name, data: tab.files.update({name: data}))
    return tab


def model_page():
    app = AppTest.from_file(DASHBOARD / "pages" / "model.py", default_timeout=60).run()
    assert not app.exception
    return app


def said(*kinds):
    return " ".join(part.value for kind in kinds for part in kind).replace("\\", "")


R_Q = {"grid": "r_Q", "grid_r": "10 20", "grid_Q": "30"}


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        (R_Q | {"grid_r": "10 to 20 step 0"}, "The step of “Values of r” must be at least"),
        (R_Q | {"grid_r": "20 to 10"}, "In “Values of r”: last (10) may not be below"),
        (R_Q | {"grid_Q": ""}, "“Values of Q” has 0 entries"),
        ({"grid": "base_stock", "grid_base_stock": "-1"}, "In “Policies to compare”: base stock"),
        ({"mean": None}, "“Average demand” is missing."),
        ({"demand": "normal", "sd": 99.0}, "In “Demand in a period”: Normal demand"),
        ({"demand": "history", "history": "1 -2"}, "Entry 2 of “Past demand” must be at least 0"),
        ({"holding": -1.0, "horizon": 0}, "“Horizon” must be at least 1, not 0. “Holding cost” m"),
        ({"lead_times": "1.5"}, "“Lead time” must be a whole number"),
        ({"weights": "1 2"}, "In “Lead time”: There are 1 lead times but 2 weights."),
        ({"seasons": "1 -1"}, "Entry 2 of “Seasonal factors” must be at least 0"),
        ({"listed": "s=1, S=9\ns=9, S=1"}, "In entry 2 of “Listed policies”: The reorder point"),
        ({"current": "s_S", "current_s": 5.0}, "Fill in both “My s” and “My S”"),
        ({"current": "r_Q", "current_r": 5.0, "current_Q": 0.0}, "“My Q” must be at least"),
        ({"grid": "none"}, "Type at least one policy under “Listed policies”."),
        ({"title": ""}, "“Name” must have at least 1 character"),
    ],
)
def test_the_builders_faults_name_its_boxes(tab, typed, message):
    draft = InventoryDraft.example()
    draft.values |= typed
    draft.grid_edited = True
    tab.drafts |= {"inventory_draft": draft, opening.WAY: inventory.TITLE}
    assert (told := said(model_page().error)).startswith(message)
    assert not re.search(r"[a-z][._][a-zA-Z]", told)


def runs(first, count):
    rng = np.random.default_rng(first)
    rows = [
        f"{name},{run},{mean + rng.normal(0, 20):.1f}"
        for name, mean in (("A", 307), ("B", 308))
        for run in range(first, first + count)
    ]
    return "\n".join(["design,replication,cost", *rows]).encode()


@pytest.mark.parametrize("limits", [{}, {"cost": rsfeas.Mean("cost", 50, normal=True)}])
def test_added_runs_reach_the_run_plan_and_the_tables_tab(tab, limits):
    first = Upload("first.csv", runs(1, 25))
    model = rsfeas.read_replications(first.data, name=first.name)
    study = rsfeas.Study(model, limits, rsfeas.Minimize("cost", 1, normal=True))
    tab.workspace = Workspace(study)
    tab.workspace.note("limits", dict.fromkeys(limits, 900))
    study.best(tab.workspace.limits)
    study.notes["upload"] = table._origin(first, model.layout)
    tab.drafts |= {"table_upload": first, "more_runs_upload": Upload("more.csv", runs(26, 25))}
    app = model_page()
    next(one for one in app.button if one.label == "Add these runs").click().run()
    tab.workspace.job.wait(60)
    assert "with 50 runs each" in said(app.run().subheader)
    plan = list(csv.DictReader(io.StringIO(tab.files["run-plan.csv"]().decode("utf-8-sig"))))
    assert [row["Runs so far"] for row in plan] == ["50", "50"]
    assert limits or study.replications == 100
    estimates = [value for row in plan for name, value in row.items() if "Estimated" in name]
    assert len(estimates) == 2 and all(re.fullmatch(r"\d+\.\d{1,3}", one) for one in estimates)

    tab.drafts[opening.WAY] = table.TITLE
    assert "from first.csv holds 2 scenarios with 50 runs each" in said(app.run().markdown)
    shown = app.dataframe[-1].value
    assert shown["Runs"].tolist() == [50, 50]
    assert shown["Average cost"].equals(shown["Average cost"].round(3))


def test_a_background_pass_neither_blocks_a_new_question_nor_is_said_to_be_kept(tab):
    study, go_on = tab.workspace.study, threading.Event()
    with study.in_background():
        study.screen(tab.workspace.limits)
    tab.workspace.start_unasked("A guest's pass", lambda _: go_on.wait(60), 0)
    app = model_page()
    next(box for box in app.text_input if box.label == "Limit 1 cut-off").set_value("1500").run()
    go_on.set()
    assert not next(one for one in app.button if one.label == "Ask this question").disabled
    assert "This keeps" not in said(app.warning)


def test_only_rounding_error_is_tidied():
    assert [tidy(one) for one in (307.75999999999993, 1 / (1 / 49), 100 * 0.07)] == [307.76, 49, 7]
    for exact in (1 / 3, 123_456_789_012.34, 2**63 + 1, 1e-300, 0.0):
        assert tidy(exact) == exact


def two_boxes():
    import streamlit as st

    from rsfeas.ui.model.form import Form, kept

    def edited(name):
        kept("edits", list).append(name)
        if kept("cuts", list):
            kept("cuts", list).pop()
            st.stop()  # As a further click stops a redraw that is still in its callbacks.

    boxes = Form("boxes", kept("boxes", lambda: {"kind": "a", "one_in": 1 / (1 / 49)}), edited)
    st.text(repr(boxes.values))
    boxes.choice("kind", "Kind", {"a": "a", "b": "b"})
    boxes.number("one_in", "One in")


def test_a_box_shows_no_rounding_error_and_keeps_its_number(tab):
    app = AppTest.from_function(two_boxes).run().run()
    assert (app.text_input[0].value, tab.drafts["boxes"]["one_in"]) == ("49", 1 / (1 / 49))


def test_a_choice_outlives_a_redraw_that_skips_its_callback(tab):
    app = AppTest.from_function(two_boxes).run()
    app.selectbox[0].select("b")
    app.text_input[0].input("60")
    tab.drafts["cuts"] = [True]
    app.run().run()
    assert app.text[0].value == repr({"kind": "b", "one_in": 60.0})
    assert (app.selectbox[0].value, app.text_input[0].value) == ("b", "60")
    assert sorted(tab.drafts["edits"]) == ["kind", "one_in"]

    tab.drafts["boxes"]["kind"] = "a"  # A draft that changes by other means still wins.
    assert app.run().selectbox[0].value == "a"


def test_an_abandoned_redraw_does_not_replace_the_result_in_use(tab):
    started, overtaken = threading.Event(), threading.Event()

    def slowly():
        started.set()
        overtaken.wait(10)
        return ["stale"]

    abandoned = threading.Thread(target=form.remembered, args=("cells", "file", slowly))
    abandoned.start()
    started.wait(10)
    in_use = form.remembered("cells", "file", list)
    overtaken.set()
    abandoned.join()
    assert form.remembered("cells", "file", list) is in_use
