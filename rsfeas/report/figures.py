"""The report's pictures, each with its title and the lines under that."""

from typing import Any

from rsfeas.charts.cost_risk import cost_risk_chart, needs_cost_risk
from rsfeas.charts.fan import fan_chart
from rsfeas.charts.intervals import interval_chart
from rsfeas.charts.limit_map import limit_map_chart
from rsfeas.charts.price import price_chart
from rsfeas.charts.verdict_map import verdict_map
from rsfeas.models.inventory import InventoryModel
from rsfeas.models.inventory.fitted import Fitted
from rsfeas.report.prices import prices
from rsfeas.review import notes, steps
from rsfeas.review.comparison import Outcome
from rsfeas.review.limit_map import limit_map
from rsfeas.study import StudyView, promises
from rsfeas.wording import sentences

_HEIGHT = 350

Chart = dict[str, Any]


def price_charts(study: StudyView, limits: dict[str, float]) -> list[Chart]:
    charts = []
    for price, basis, at_sliders in prices(study, limits):
        lines = [price.words, basis]
        if at_sliders:
            charts.append(_chart("The price of caution at the page's sliders", lines))
        else:
            figure = price_chart(study.model, price, 320)
            charts.append(_chart(f"The price of caution on {price.name}", lines, figure))
    return charts


def other_charts(study: StudyView, here: Outcome) -> list[Chart]:
    model, objective, limits = study.model, study.settings.objective, here.position.limits
    charts = []
    if isinstance(model, InventoryModel) and isinstance(demand := model.spec.demand, Fitted):
        fan = fan_chart(demand, model.spec.horizon, model.spec.period, 300)
        charts.append(_chart("Past sales, and the futures that were planned for", [], fan))
    axes = {name: steps.meeting_steps(study, name, limits[name]) for name in list(limits)[:2]}
    found = limit_map(study, axes, limits)
    words = [f"Held: {sentences.limits_words(study.settings, found.held)}."] if found.held else []
    words += [] if found.table.guarantee.covered else [found.table.guarantee.words]
    views = {f"How many {model.noun[1]} are cleared at other limits": False}
    if objective:
        views[f"Which is {promises.best_word(objective)} at other limits"] = True
    for title, by_cheapest in views.items():
        marked = notes.positions(study)
        figure = limit_map_chart(
            model, found, limits, by_cheapest=by_cheapest, positions=marked, height=_HEIGHT
        )
        charts.append(_chart(title, words, figure))
    pick = here.certified_pick
    if needs_cost_risk(study):
        every = cost_risk_chart(study, here.answer, next(iter(limits)), pick=pick, height=_HEIGHT)
    else:
        every = verdict_map(model, here.answer, pick=pick, height=_HEIGHT)
    evidence = interval_chart(model, here.answer, pick=pick, height=_HEIGHT)
    charts.append(_chart(f"Every {model.noun[0]} at these limits", [], every))
    return [*charts, _chart("The evidence", [], evidence)]


def _chart(title: str, lines: list[str], drawing: str = "") -> Chart:
    return {"title": title, "lines": [line for line in lines if line], "drawing": drawing}
