"""The HTML report of a study."""

import json
import secrets
from os import PathLike
from typing import Any

import numpy as np
import plotly.graph_objects as go

from rsfeas.charts import theme
from rsfeas.charts.cost_risk import cost_risk_chart, needs_cost_risk
from rsfeas.charts.fan import fan_chart
from rsfeas.charts.intervals import interval_chart
from rsfeas.charts.limit_map import limit_map_chart
from rsfeas.charts.price import price_chart
from rsfeas.charts.stock_path import stock_path
from rsfeas.charts.verdict_map import verdict_map
from rsfeas.core.atomic import write_whole
from rsfeas.core.errors import InputError
from rsfeas.criteria import amount, limit_words
from rsfeas.criteria.judge import FEASIBLE
from rsfeas.models.inventory import InventoryModel
from rsfeas.models.inventory.fitted import Fitted
from rsfeas.planning.backtest import Backtest, fits
from rsfeas.planning.recommendation import Recommendation, recommendation
from rsfeas.report import facts
from rsfeas.report.templates import rendered
from rsfeas.review import comparison, costs, explanation, notes, steps
from rsfeas.review.comparison import Outcome
from rsfeas.review.limit_map import limit_map
from rsfeas.review.price import price_between
from rsfeas.searching.finalists import SCOPE, Finalists
from rsfeas.selection.pick import Pick
from rsfeas.study import Limits, Study, StudyView, promises
from rsfeas.wording import sentences
from rsfeas.wording.assumptions import data_warnings
from rsfeas.wording.history import pass_rows
from rsfeas.wording.text import capital

MOST_LISTED = 25
MOST_PASSES = 60
MOST_PRICES = 4
# A fixed width that fits A4 and Letter, because a printer does not wait for a chart to resize.
_WIDTH, _HEIGHT = 660, 370

Plain = dict[str, Any]


def write_report(
    study: Study,
    path: str | PathLike[str],
    limits: Limits | None = None,
    backtest: Backtest | None = None,
) -> None:
    """Write a report on `study` to `path`, as one HTML file that opens offline.

    limits: By default the decision's, else the sliders', the last pass's or the model's own.
    backtest: From `backtest`, to show with the recommendation. Its limits become the default.
    """
    limits = facts.limits_of(study, limits or (backtest.limits if backtest else None))
    if backtest and not fits(study, limits, backtest):
        raise InputError("The back-test was made for other limits, or for another question.")
    facts.steady(study, limits)
    write_whole(path, report_html(study, limits, backtest))


def report_html(
    live: Study, limits: Limits | None = None, backtest: Backtest | None = None
) -> bytes:
    from plotly.offline import get_plotlyjs

    study, settings = live.snapshot(), live.settings
    limits, decided = facts.limits_of(study, limits), notes.decision(study)
    picked_freely = any(past.kind == "best" for past in study.passes)
    if limits or (settings.constraints and not picked_freely):
        content = _with_limits(study, facts.require_limits(study, limits), backtest)
    else:
        content = _without_limits(study, live.latest_pick())
    if found := Finalists.of(study):
        content["answer"] += found.qualifications(limits)
        content["promises"] = [*content["promises"], SCOPE]
    passes = pass_rows(settings, study.passes_so_far())
    content |= {
        "title": facts.title(study),
        "decision": decided and (comparison.decision_words(study, decided), decided.note),
        "passes": passes[-MOST_PASSES:],
        "earlier_passes": max(len(passes) - MOST_PASSES, 0),
        "data_warnings": data_warnings(study.model),
        "assumptions": facts.assumptions(study),
        "provenance": facts.provenance(study),
    }
    return rendered(
        "report.html",
        **content,
        about_the_model=sentences.ABOUT_THE_MODEL,
        plotly=get_plotlyjs() if content.get("charts") else "",
        config=theme.PLOTLY_CONFIG,
        nonce=secrets.token_hex(16),
    )


def _without_limits(study: StudyView, pick: Pick | None) -> Plain:
    if pick is None or pick.status != "selected":
        pick = study.known_best()
    words = sentences.pick_headline(pick, study.settings.objective, study.model.noun)
    return {"answer": [words], "promises": _pick_promise(pick)}


def _pick_promise(pick: Pick | None) -> list[str]:
    return [pick.promise] if pick and pick.promise else []


def _with_limits(study: StudyView, limits: dict[str, float], backtest: Backtest | None) -> Plain:
    model, settings = study.model, study.settings
    here = comparison.outcome(study, notes.Position("", limits))
    answer, outcomes = here.answer, comparison.compare(study)
    lines = [comparison.choice_words(study, here), sentences.headline(answer, model.noun)]
    lines = lines if here.certified else lines[::-1]
    if found := recommendation(study, answer, here.pick, backtest):
        assert here.pick is not None
        chosen = sentences.pick_headline(
            here.pick, settings.objective, model.noun, close_calls=False
        )
        lines = [f"{found.headline}.", found.notes, f"{chosen} {lines[1]}"]
    if here.pick and settings.objective:
        lines.append(sentences.close_call_words(here.pick, settings.objective))
    if answer.all_ruled_out:
        moves = study.known_relaxations(limits)
        lines += [sentences.relaxation_words(settings, model.names, move) for move in moves]
    if model.current is not None and not found:
        told = explanation.verdict_words(study, here, model.index(model.current))
        lines.append(f"The current {model.noun[0]}: {told}")
    covered = answer.guarantee.covered
    promised = [answer.guarantee.words, *_pick_promise(here.pick), *facts.meanings(study, limits)]
    content = {
        "answer": [line for line in lines if line],
        "warning": "" if covered else answer.guarantee.words,
        "limits": [capital(limit_words(settings.constraints[n], v)) for n, v in limits.items()],
        "promises": (promised if covered else [answer.guarantee.words]) + answer.notes,
        "close_calls": sentences.close_call_details(here.pick, settings, limits)
        if here.pick
        else [],
        "cleared": _cleared(study, here),
        "more_cleared": max(len(answer.feasible) - MOST_LISTED, 0),
        "nouns": model.noun[1],
        "charts": _charts(study, here) if study.replications else [],
    }
    if found:
        content |= _recommended(found)
    if outcomes:
        choice = comparison.common_choice(study, outcomes)
        content |= {
            "common_ground": f"{comparison.common_ground(study, outcomes)} {choice}",
            "position_names": [one.position.name for one in outcomes],
            "position_rows": comparison.rows(study, outcomes),
        }
    return content


def _recommended(found: Recommendation) -> Plain:
    test, levels = found.backtest, found.levels
    return {
        "recommendation": found,
        "stock_path": stock_path(test, 230) if test and test.policy else "",
        "levels": [] if levels is None else levels.map(amount, digits=12).to_dict("records"),
    }


def _cleared(study: StudyView, here: Outcome) -> list[dict[str, str]]:
    model, objective, answer = study.model, study.settings.objective, here.answer
    order = study.ranking() if objective else np.arange(len(model.names))
    rows = []
    for system in order[answer.overall[order] == FEASIBLE][:MOST_LISTED]:
        star = "★ " if here.certified and system == here.cheapest else ""
        row = {capital(model.noun[0]): f"{star}{model.names[system]}"}
        for name in answer.intervals:
            title = f"{capital(study.settings.constraints[name].words)} ({name})"
            row[title] = sentences.estimate_words(answer, name, system)
        if objective:
            cost = study.objective_means()[system]
            row[capital(objective.words)] = costs.cost_words(objective, cost)
        rows.append(row)
    return rows


def _charts(study: StudyView, here: Outcome) -> list[Plain]:
    model, objective, limits = study.model, study.settings.objective, here.position.limits
    axes = {name: steps.meeting_steps(study, name, limit) for name, limit in limits.items()}
    charts = []
    if isinstance(model, InventoryModel) and isinstance(demand := model.spec.demand, Fitted):
        fan = fan_chart(demand, model.spec.horizon, model.spec.period, 300)
        charts.append(_chart("Past sales, and the futures that were planned for", "", fan))
    for name, values in list(axes.items())[:MOST_PRICES]:
        ends = steps.comparison(study.settings.constraints[name], values, limits[name])
        price = price_between(study, limit_map(study, {name: values}, limits), list(ends))
        figure = price_chart(model, price, 320)
        charts.append(_chart(f"The price of caution on {name}", price.words, figure))
    found = limit_map(study, dict(list(axes.items())[:2]), limits)
    held = f"Held: {sentences.limits_words(study.settings, found.held)}. " if found.held else ""
    held += "" if found.table.guarantee.covered else found.table.guarantee.words
    views = {f"How many {model.noun[1]} are cleared at other limits": False}
    if objective:
        views[f"Which is {promises.best_word(objective)} at other limits"] = True
    for title, by_cheapest in views.items():
        marked = notes.positions(study)
        figure = limit_map_chart(
            model, found, limits, by_cheapest=by_cheapest, positions=marked, height=_HEIGHT
        )
        key = "A pale area is only the best estimate among those cleared so far. "
        charts.append(_chart(title, key + held if by_cheapest else held, figure))
    pick = here.pick.best if here.pick and here.certified else None
    if needs_cost_risk(study):
        every = cost_risk_chart(study, here.answer, next(iter(limits)), pick=pick, height=_HEIGHT)
    else:
        every = verdict_map(model, here.answer, pick=pick, height=_HEIGHT)
    evidence = interval_chart(model, here.answer, pick=pick, height=_HEIGHT)
    drawings = {f"Every {model.noun[0]} at these limits": every, "The evidence": evidence}
    return charts + [{"title": title, "drawing": one} for title, one in drawings.items()]


def _chart(title: str, words: str, figure: go.Figure) -> Plain:
    plain = json.loads(figure.to_json())
    # Once Streamlit is imported, the default template holds placeholders for its theme's colours.
    axis = {"automargin": True, "gridcolor": "#E3E8EE"}
    font = {"family": "system-ui, sans-serif", "color": "#1C2530"}
    template = {"layout": {"font": font, "xaxis": axis, "yaxis": axis}}
    plain["layout"] |= {"template": template, "width": _WIDTH}
    return {"title": title, "words": words, "figure": plain}
