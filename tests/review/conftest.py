"""Small studies whose truth is known."""

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

import rsfeas
from rsfeas.core.paths import DASHBOARD
from rsfeas.models.known import KnownModel
from rsfeas.ui import session
from rsfeas.ui.review import what_if
from rsfeas.ui.workspace import SETTLE_UNASKED, Workspace

LIMITS = {"overrun": 0.05, "stockout": 0.05}


def ladder_model(systems=6, names=None):
    """Each system is safer, better stocked and 31 dearer than the last. Costs share their noise."""
    rank = np.arange(systems) * 6 / systems
    risk, fill, cost = 0.24 * 0.5**rank, 90 + rank, 1000 + 31 * rank

    def draw(batch):
        at, coin, noise = batch.rows, batch.uniform(), batch.normal()
        return {
            "late": (coin < risk[at]).astype(float),
            "waste": (coin > 1 - 0.01 * (1 + rank[at])).astype(float),
            "fill": fill[at] + noise,
            "cost": cost[at] + (200 + rank[at]) * noise,
            "profit": -cost[at] + (200 + rank[at]) * noise,
        }

    return KnownModel(names or systems, draw)


CONSTRAINTS = {
    "late": rsfeas.Chance("late", above=0, odds_ratio=1.4),
    "fill": rsfeas.Mean("fill", tolerance=0.2, at_least=True),
    "waste": rsfeas.Chance("waste", above=0, odds_ratio=1.4),
}


@pytest.fixture
def ladder():
    def build(asked=("late",), objective="cost", systems=6, names=None, **settings):
        goals = {"cost": rsfeas.Minimize("cost", 5), "profit": rsfeas.Maximize("profit", 5)}
        constraints = {name: CONSTRAINTS[name] for name in asked}
        model = ladder_model(len(names) if names else systems, names)
        return rsfeas.Study(model, constraints, goals.get(objective), **settings)

    return build


@pytest.fixture
def inventory():
    study = rsfeas.Study.from_file("inventory77")
    study.screen(LIMITS)
    study.best({"overrun": 0.1, "stockout": 0.2})
    return study


class Review:
    """The page on one workspace, redrawn whenever a job has ended, as the app does."""

    def __init__(self, workspace):
        self.workspace, self.study = workspace, workspace.study
        self.page = AppTest.from_file(DASHBOARD / "pages" / "review.py", default_timeout=60)

    def run(self):
        for _ in range(6):
            before = self.workspace.job
            if before:
                before.wait(60)
                assert not before.error
            assert not self.page.run().exception
            if self.workspace.job is before:
                return self
        raise AssertionError("The page keeps starting jobs.")

    def widget(self, kind, label, nth=0):
        found = (one for one in getattr(self.page, kind))
        return [one for one in found if one.label.replace("\\", "").startswith(label)][nth]

    def press(self, label, nth=0):
        self.widget("button", label, nth).click()
        return self.run()

    def put(self, kind, label, value):
        self.widget(kind, label).set_value(value)
        return self.run()

    @property
    def said(self):
        kinds = ("subheader", "markdown", "caption", "text", "info", "warning", "error")
        lines = (line.value for kind in kinds for line in getattr(self.page, kind))
        return "\n".join(lines).replace("\\", "")


@pytest.fixture
def review(monkeypatch):
    """`review(study, limits)` opens the page. Opening a study again is a reload."""
    monkeypatch.setattr(what_if, "section", lambda *_: None)  # It has long runs of its own.

    def opened(study, limits=None, *, unasked=True):
        workspace = Workspace(study)
        if limits:
            workspace.set_limits(limits)
        if not unasked:
            workspace.note(SETTLE_UNASKED, False)
        monkeypatch.setattr(session, "workspace", lambda: workspace)
        return Review(workspace).run()

    return opened
