"""The report's sliders: their steps, and the answer at every combination of them.

Each answer is worked out here as the Review page would, so `report.js` only looks it up.
"""

import math
from itertools import product
from typing import Any

import numpy as np

from rsfeas.charts import theme
from rsfeas.report import facts
from rsfeas.report.answer import Answer, answer_at
from rsfeas.review import costs, notes, steps
from rsfeas.review.limit_map import limit_map
from rsfeas.review.price import noted_price
from rsfeas.searching.finalists import SCOPE, Finalists
from rsfeas.study import StudyView
from rsfeas.wording import sentences
from rsfeas.wording.text import capital

Axes = dict[str, list[float]]

MOST_ANSWERS = 1000
_SYSTEMS_A_DOUBLING = 2000
"""With this many systems, an answer takes twice as long as with a few."""
_MOST_STEPS = 40
_MOST_PARTNERS = 3
_LATEST_PASSES = 20
_MOST_NAMED = 6
_STANDINGS = {"feasible": "Settled", "infeasible": "None cleared", "undecided": "Undecided"}


def slider_table(study: StudyView, limits: dict[str, float], own: Answer) -> dict[str, Any] | None:
    """Plain data for the script, or None if no limits are settled besides these.

    own: The answer at `limits`.
    """
    axes, finalists = slider_steps(study, limits), Finalists.of(study)
    if all(len(values) == 1 for values in axes.values()):
        return None
    # Most answers share most of their sentences and tables, so each is held once.
    places: dict[Any, int] = {}
    answers = []
    for values in product(*axes.values()):
        at = dict(zip(axes, values, strict=True))
        answer = own if at == limits else answer_at(study, at, finalists)
        parts = _parts(study, answer, own) + ([("promise", SCOPE)] if finalists else [])
        shown = [places.setdefault(part, len(places)) for part in parts if part[1]]
        answers.append([list(_STANDINGS).index(_standing(answer)), *shown])
    return {
        "sliders": [_slider(study, name, axes[name], limit) for name, limit in limits.items()],
        "standings": [
            {"words": words, **theme.VERDICTS[verdict]._asdict()}
            for verdict, words in _STANDINGS.items()
        ],
        "parts": list(places),
        "answers": answers,
    }


def slider_steps(study: StudyView, limits: dict[str, float]) -> Axes:
    """Each constraint's limit and its settled thresholds, thinned to bound the combinations."""
    if not study.replications:
        return {name: [limit] for name, limit in limits.items()}
    marks = _marks(study, limits)
    mapped = {name: steps.meeting_steps(study, name, *marks[name]) for name in limits}
    settled = {name: _settled(study, limits, mapped, name, marks[name]) for name in limits}
    most = MOST_ANSWERS / (1 + len(study.model.names) / _SYSTEMS_A_DOUBLING)
    sizes = dict.fromkeys(limits, 1)
    for size, name in product(range(2, _MOST_STEPS + 1), limits):
        if size <= len(settled[name]) and math.prod((sizes | {name: size}).values()) <= most:
            sizes[name] = size
    return {name: _thinned(settled[name], marks[name], sizes[name]) for name in limits}


def _marks(study: StudyView, limits: dict[str, float]) -> Axes:
    """The thresholds that a reader will look for, the likeliest first."""
    price = noted_price(study, limits)
    named = [limits, facts.page_limits(study), {price.name: price.tight}, {price.name: price.loose}]
    named += [one.limits for one in notes.decisions(study)]
    named += [one.limits for one in notes.positions(study)]
    named += facts.asked_limits(study)[:_LATEST_PASSES]
    return {name: list(dict.fromkeys(one[name] for one in named if name in one)) for name in limits}


def _settled(
    study: StudyView,
    limits: dict[str, float],
    mapped: dict[str, Any],
    name: str,
    marks: list[float],
) -> list[float]:
    """Those with an answer on some map through `limits`, or at limits that a pass was run for.

    Of those that clear nothing, only the loosest and the marked are worth a step.
    """
    values, sign = mapped[name], study.settings.constraints[name].sign
    line = limit_map(study, {name: values}, limits)
    others = [other for other in limits if other != name][:_MOST_PARTNERS]
    maps = [limit_map(study, {name: values, other: mapped[other]}, limits) for other in others]
    answered = np.zeros(len(values), dtype=bool)
    for found in (line, *maps):
        counted = (found.cleared > 0) & (found.undecided == 0)
        answered |= (found.picked if study.settings.objective else counted).any(axis=0)
    too_tight = values[line.ruled_out[0]][::sign].tolist()
    asked = [one[name] for one in facts.asked_limits(study)[:_LATEST_PASSES] if name in one]
    kept = {limits[name], *values[answered].tolist(), *too_tight[-1:], *asked}
    return sorted(kept | (set(too_tight) & set(marks)))


def _thinned(values: list[float], marks: list[float], size: int) -> list[float]:
    """The likeliest marks take up to two thirds of the steps, and the rest are spread out."""
    places = [values.index(mark) for mark in marks if mark in values][: math.ceil(2 * size / 3)]
    while len(places) < size:
        distances = np.abs(np.arange(len(values))[:, None] - places).min(axis=1)
        places.append(int(distances.argmax()))
    return [values[place] for place in sorted(places)]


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
