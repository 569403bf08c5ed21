"""The report's sliders: their stops, and the answer at every combination of them.

Each answer is worked out here as the Review page would, so `report.js` only looks it up.
"""

import time
from itertools import product
from typing import Any

import numpy as np

from rsfeas.charts import theme
from rsfeas.criteria.judge import INFEASIBLE
from rsfeas.report import facts
from rsfeas.report.answer import Answer, answer_at
from rsfeas.review import costs, noted_sliders, notes, steps
from rsfeas.review.limit_map import limit_map
from rsfeas.review.price import noted_price
from rsfeas.searching.finalists import SCOPE, Finalists
from rsfeas.study import StudyView
from rsfeas.wording import sentences
from rsfeas.wording.text import capital

Axes = dict[str, list[float]]

MOST_ANSWERS = 1000
MOST_SECONDS = 3.0
"""Of processor time, after which no stop is added. One answer takes from 2 ms to about a second."""
_MOST_STOPS = 40
_FIRST_MARKS = 4
_MOST_NAMED = 6
_STANDINGS = {"feasible": "Settled", "infeasible": "None cleared", "undecided": "Undecided"}


def slider_table(study: StudyView, limits: dict[str, float], own: Answer) -> dict[str, Any] | None:
    """Plain data for the script, or None if no limits are settled besides these.

    own: The answer at `limits`.
    """
    finalists, marks = Finalists.of(study), _marks(study, limits)
    offered = {
        name: _in_order(_settled(study, limits, name, marks[name]), marks[name]) for name in limits
    }
    # Most answers share most of their sentences and tables, so each is held once.
    places: dict[Any, int] = {}

    def entry(answer: Answer) -> list[int]:
        parts = _parts(study, answer, own) + ([("promise", SCOPE)] if finalists else [])
        shown = [places.setdefault(part, len(places)) for part in parts if part[1]]
        return [list(_STANDINGS).index(_standing(answer)), *shown]

    axes = {name: [limit] for name, limit in limits.items()}
    answers, deadline = {tuple(limits.values()): entry(own)}, time.thread_time() + MOST_SECONDS
    # The sliders take turns to gain a stop, so that every combination so far has its answer.
    for place, name in product(range(1, _MOST_STOPS), limits):
        is_full = len(answers) * (1 + 1 / place) > MOST_ANSWERS or time.thread_time() > deadline
        if is_full or place >= len(offered[name]):
            continue
        stop = offered[name][place]
        for values in product(*(axes | {name: [stop]}).values()):
            answers[values] = entry(
                answer_at(study, dict(zip(axes, values, strict=True)), finalists)
            )
        axes[name] = sorted([*axes[name], stop])
    if len(answers) == 1:
        return None
    return {
        "sliders": [_slider(study, name, axes[name], limit) for name, limit in limits.items()],
        "standings": [
            {"words": words, **theme.VERDICTS[verdict]._asdict()}
            for verdict, words in _STANDINGS.items()
        ],
        "parts": list(places),
        "answers": [answers[values] for values in product(*axes.values())],
    }


def _marks(study: StudyView, limits: dict[str, float]) -> Axes:
    """The thresholds that a reader will look for: the report's own, and then the likeliest."""
    price = noted_price(study, limits)
    named = [
        limits,
        noted_sliders.in_force_if_changed(study),
        {price.name: price.tight},
        {price.name: price.loose},
    ]
    named += [one.limits for one in notes.decisions(study)]
    named += [one.limits for one in notes.positions(study)]
    named += facts.asked_limits(study)
    return {name: list(dict.fromkeys(one[name] for one in named if name in one)) for name in limits}


def _settled(
    study: StudyView, limits: dict[str, float], name: str, marks: list[float]
) -> list[float]:
    """Those that a finished pass had, or that have an answer with the other limits held.

    Of those that clear nothing even alone, only the loosest and the marked are worth a stop.
    """
    values = steps.meeting_steps(study, name, *marks)
    line = limit_map(study, {name: values}, limits)
    settled = {limits[name], *values[~line.is_open[0]].tolist()}
    for past in study.passes:
        if past.ending == "finished":
            settled.update(notes.noted_thresholds(study, past.thresholds)[name])
    codes = study.known({name: sorted(settled)}).codes[name]
    too_tight = np.array(sorted(settled))[(codes == INFEASIBLE).all(axis=0)].tolist()
    needless = set(too_tight[:: study.settings.constraints[name].sign][:-1]) - set(marks)
    return sorted(settled - needless)


def _in_order(values: list[float], marks: list[float]) -> list[float]:
    """As they become stops: a few marks, and then in turn a mark and the furthest from any."""
    marked = [values.index(mark) for mark in marks if mark in values]
    places = marked[:_FIRST_MARKS]
    while len(places) < min(len(values), _MOST_STOPS):
        distances = np.abs(np.arange(len(values))[:, None] - places).min(axis=1)
        places.append(int(distances.argmax()))
        places += [place for place in marked if place not in places][:1]
    return [values[place] for place in places]


def _slider(study: StudyView, name: str, values: list[float], limit: float) -> dict[str, Any]:
    constraint = study.settings.constraints[name]
    return {
        "label": f"{capital(constraint.words)}, {constraint.side}",
        "steps": [constraint.format(value, 12) for value in values],
        "start": values.index(limit),
    }


def _standing(answer: Answer) -> str:
    screening, pick = answer.outcome.answer, answer.outcome.pick
    if screening.all_ruled_out:
        return "infeasible"
    is_settled = pick.status == "selected" if pick else not screening.undecided
    return "feasible" if is_settled else "undecided"


def _parts(study: StudyView, answer: Answer, own: Answer) -> list[tuple[str, Any]]:
    """What the script draws, in order: each a kind, and its text or its rows."""
    lines, found = [*answer.lines], answer.recommendation
    if _standing(answer) == "undecided":
        lines.insert(0, "Undecided: the study has not settled these limits.")
    if (cleared := answer.outcome.answer.feasible) and not found:
        lines.append(f"Cleared: {sentences.some(cleared, _MOST_NAMED)}")
    lines.append(_change_words(study, answer, own))
    parts: list[tuple[str, Any]] = [("first", lines[0]), *(("line", line) for line in lines[1:])]
    if found:
        parts += [("table", tuple(map(tuple, found.rows))), ("small", found.footnote)]
        is_failed = found.backtest and found.backtest.failed
        parts.append(("warning" if is_failed else "line", found.backtest_words))
        if found.levels is not None and answer.outcome.cheapest != own.outcome.cheapest:
            parts.append(("line", "For this policy's levels, make a report at these limits."))
    kind = "warning" if answer.warning else "promise"
    parts += [(kind, promise) for promise in answer.promises]
    return parts + [("promise", note) for note in answer.outcome.answer.notes]


def _change_words(study: StudyView, answer: Answer, own: Answer) -> str:
    objective, here, there = study.settings.objective, answer.outcome, own.outcome
    if not (objective and here.certified and there.certified) or here.cheapest == there.cheapest:
        return ""
    assert here.cheapest is not None and there.cheapest is not None
    change = costs.gap(study, here.cheapest, there.cheapest)
    if change is None:
        return ""
    return (
        f"Compared with {study.model.names[there.cheapest]}, the choice at this report's limits, "
        f"its {objective.words} is {costs.gap_words(objective, change)}."
    )
