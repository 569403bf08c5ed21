"""The HTML report of a study."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from rsfeas.charts.stock_path import stock_path
from rsfeas.core.atomic import write_whole
from rsfeas.core.errors import InputError
from rsfeas.criteria import amount, limit_words
from rsfeas.criteria.judge import FEASIBLE
from rsfeas.planning.backtest import Backtest, fits
from rsfeas.planning.recommendation import Recommendation
from rsfeas.report import estimates, facts, figures
from rsfeas.report.answer import answer_at
from rsfeas.report.sliders import slider_table
from rsfeas.report.templates import rendered
from rsfeas.review import comparison, costs, notes
from rsfeas.review.comparison import Outcome
from rsfeas.review.what_if_notes import kept_summary
from rsfeas.searching.finalists import SCOPE, Finalists
from rsfeas.selection.pick import Pick
from rsfeas.study import Limits, Study, StudyView
from rsfeas.wording import sentences
from rsfeas.wording.assumptions import data_warnings
from rsfeas.wording.history import pass_rows
from rsfeas.wording.text import capital

MOST_LISTED = 25
MOST_PASSES = 60
_MOST_COLUMNS = 7
_LONGEST_CELL = 45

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
    study, settings = live.snapshot(), live.settings
    limits, finalists = facts.limits_of(study, limits), Finalists.of(study)
    picked_freely = any(past.kind == "best" for past in study.passes)
    if limits or (settings.constraints and not picked_freely):
        content = _with_limits(study, facts.require_limits(study, limits), finalists, backtest)
    else:
        content = _without_limits(study, live.latest_pick(), finalists)
    if finalists:
        content["promises"].append(SCOPE)
    passes, decided = pass_rows(settings, study.passes_so_far()), notes.decision(study)
    return rendered(
        "report.html",
        **content,
        title=facts.title(study),
        decision=decided and (comparison.decision_words(study, decided), decided.note),
        earlier_decisions=[one for one in notes.decisions(study) if one.standing != "current"],
        passes=passes[-MOST_PASSES:],
        earlier_passes=max(len(passes) - MOST_PASSES, 0),
        data_warnings=data_warnings(study.model),
        assumptions=facts.assumptions(study),
        provenance=facts.provenance(study),
        about_the_model=sentences.ABOUT_THE_MODEL,
        about_estimates=estimates.STANDING,
        most_listed=MOST_LISTED,
    )


def _without_limits(study: StudyView, pick: Pick | None, finalists: Finalists | None) -> Plain:
    if pick is None or pick.status != "selected":
        pick = study.known_best()
    words = sentences.pick_headline(pick, study.settings.objective, study.model.noun)
    return {
        "answer": [words, *(finalists.qualifications({}) if finalists else [])],
        "promises": [pick.promise] if pick.promise else [],
        "expected": estimates.expected(study, pick),
    }


def _with_limits(
    study: StudyView,
    limits: dict[str, float],
    finalists: Finalists | None,
    backtest: Backtest | None,
) -> Plain:
    settings, answer = study.settings, answer_at(study, limits, finalists, backtest)
    here, screening = answer.outcome, answer.outcome.answer
    meanings = [] if answer.warning else facts.meanings(study, limits)
    content = {
        "answer": answer.lines,
        "warning": answer.warning,
        "limits": [capital(limit_words(settings.constraints[n], v)) for n, v in limits.items()],
        "whose_limits": facts.whose_limits(study, limits),
        "other_limits": facts.other_limits(study, limits),
        "departure": facts.departure(study, here),
        "promises": [*answer.promises, *meanings, *screening.notes],
        "close_calls": here.pick and sentences.close_call_details(here.pick, settings, limits),
        "expected": estimates.expected(study, here.pick),
        "what_if": kept_summary(study, limits),
        "cleared": _cleared(study, here),
        "more_cleared": max(len(screening.feasible) - MOST_LISTED, 0),
        "nouns": study.model.noun[1],
    }
    if answer.recommendation:
        content |= _recommended(answer.recommendation)
    if outcomes := comparison.compare(study):
        content |= _positions(study, outcomes)
    if study.replications:
        content |= _drawn(study, here, slider_table(study, limits, answer))
    return content


def _drawn(study: StudyView, here: Outcome, sliders: Plain | None) -> Plain:
    return {
        "prices": figures.price_charts(study, here.position.limits),
        "charts": figures.other_charts(study, here),
        "data": {"sliders": sliders},
        "script": sliders and Path(__file__).with_name("report.js").read_text(encoding="utf-8"),
    }


def _recommended(found: Recommendation) -> Plain:
    test, levels = found.backtest, found.levels
    return {
        "recommendation": found,
        "stock_path": stock_path(test, 230) if test and test.policy else "",
        "levels": [] if levels is None else levels.map(amount, digits=12).to_dict("records"),
    }


def _positions(study: StudyView, outcomes: list[Outcome]) -> Plain:
    """A row each, since forty columns fit no page. Long entries go on lines below it."""
    rows, choice = comparison.rows(study, outcomes), comparison.common_choice(study, outcomes)
    brief = [row for row in rows if row[0] != "Note" and max(map(len, row[1:])) <= _LONGEST_CELL]
    columns = brief[:_MOST_COLUMNS]
    return {
        "common_ground": f"{comparison.common_ground(study, outcomes)} {choice}",
        "strictest": comparison.strictest_words(study, outcomes) if len(outcomes) > 1 else "",
        "position_names": [one.position.label for one in outcomes],
        "position_columns": columns,
        "position_lines": [row for row in rows if row not in columns],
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
