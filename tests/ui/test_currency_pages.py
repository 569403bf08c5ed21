"""A currency on the pages: typed in the forms, changed on Review, and never read as LaTeX."""

import re

import pytest

import rsfeas
from rsfeas.models.inventory import InventoryModel
from rsfeas.review import notes
from rsfeas.ui import session
from rsfeas.ui.model import inventory, opening
from rsfeas.ui.workspace import Workspace
from tests.review.conftest import LIMITS, ladder_model
from tests.review.readers import Dashboard, Screen, plain

pytestmark = pytest.mark.slow


def box(page, label):
    return next(one for one in page.text_input if plain(one.label) == label)


def press(page, label):
    return next(one for one in page.button if one.label == label).click().run()


def use_currency(review, typed):
    box(review, "Currency").set_value(typed)
    return Screen().read(press(review, "Use this currency"))


def as_markdown(page):
    """Whatever Streamlit reads as Markdown."""
    for element in (*page.main, *page.sidebar):
        for part in ("body", "label", "help"):
            yield str(getattr(getattr(element, "proto", None), part, ""))
    for table in page.table:
        yield from map(str, [*table.value.columns, *table.value.to_numpy().ravel()])


def test_review_changes_the_currency_and_loses_nothing(monkeypatch):
    study = rsfeas.Study.from_file("inventory77")
    pick = study.best(LIMITS)
    study.notes[notes.DECISION] = notes.decision_note(study, pick.best, LIMITS, "")
    dashboard = Dashboard(Workspace(study), monkeypatch)
    review, before = dashboard.review, Screen().read(dashboard.review)
    assert before.says("Chance that 12 months cost more than €1,400, at most")

    use_currency(review, "US dollars")
    assert "A currency is a symbol or a code" in review.error[0].value
    assert dashboard.workspace.study is study
    after = use_currency(review, "$")
    assert not review.error and after.text == before.text.replace("€", "$")
    assert dashboard.workspace.study.passes == study.passes
    for page in (review, *map(dashboard.page, ("explore", "model", "select"))):
        shown = [one for one in as_markdown(page) if "$" in one]
        assert not page.exception and shown
        assert not [one for one in shown if re.search(r"(?<!\\)\$", one)]
    assert 'currency = "$"' in dashboard.files["Download model file"]
    assert b"$1,400" in dashboard.download()[0].content

    assert use_currency(review, "").text == before.text.replace("€", "")


def test_a_python_models_costs_are_named_and_typed_in_their_currency(monkeypatch):
    asked = {"cost": rsfeas.Mean("cost", 5), "fill": rsfeas.Mean("fill", 0.2, at_least=True)}
    workspace = Workspace(rsfeas.Study(ladder_model(), asked, rsfeas.Minimize("cost", 5)))
    workspace.set_limits({"cost": 1100, "fill": 91.5})
    workspace.study.best(workspace.limits)
    dashboard = Dashboard(workspace, monkeypatch)
    review = dashboard.review
    assert use_currency(review, "CHF").says("the cheapest system found, to within CHF 5")
    assert [box(review, f"Exact {name} limit").value for name in asked] == ["CHF 1100", "91.5"]
    box(review, "Exact cost limit").set_value("-1'200.50 chf").run()
    assert workspace.limits["cost"] == -1200.5
    assert box(review, "Exact cost limit").value == "-CHF 1200.50"

    monkeypatch.setattr(opening, "explore", lambda: None)
    model = dashboard.page("model")
    boxes = [one for one in model.text_input if one.label == "Currency"]
    assert [one.value for one in boxes] == ["CHF", "", "CHF"]
    boxes[0].set_value("£").run()
    box(model, "Objective tolerance").set_value("£5").run()
    passes = workspace.study.passes
    press(model, "Ask this question")
    assert workspace.study.settings.currencies == {"cost": "£"}
    assert workspace.study.passes == passes and not model.warning


def test_a_sample_in_another_currency_is_the_users_own_to_save():
    study = rsfeas.Study.from_file("inventory77")
    dollars = InventoryModel(study.model.spec.changed(currency="$"))
    assert session._untouched_sample(study) == "inventory77"
    assert session._untouched_sample(rsfeas.Study.from_model(dollars)) is None


def test_the_builder_shows_the_currency_and_takes_it_with_a_cost(monkeypatch):
    dashboard = Dashboard(Workspace(rsfeas.Study.from_file("inventory77")), monkeypatch)
    session.drafts()[opening.WAY], used = inventory.TITLE, []
    monkeypatch.setattr(opening, "use", lambda model, **_: used.append(model))
    monkeypatch.setattr(opening, "explore", lambda: None)
    page = dashboard.page("model")
    box(page, "Currency").set_value("100 €").run()
    assert plain(page.error[0].value).startswith("In “Currency”: A currency is a symbol or")
    box(page, "Currency").set_value("$").run()
    box(page, "Holding cost ($ per unit per month)").set_value("$0,35").run()
    press(page, "Use this model")
    assert (used[0].currency, used[0].spec.costs.holding) == ("$", 0.35)
