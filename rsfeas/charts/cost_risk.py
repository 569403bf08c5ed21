"""Each system's objective against one limited quantity, for systems that no map can place."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rsfeas.charts import svg, theme
from rsfeas.charts.intervals import limit_scale
from rsfeas.charts.verdict_map import RING_WORDS, marked, system_tip
from rsfeas.core.compiled import Floats
from rsfeas.criteria import Objective
from rsfeas.criteria.judge import VERDICT_NAMES
from rsfeas.models.system_settings import varied_settings
from rsfeas.review.costs import cost_words, estimate_title
from rsfeas.searching.finalists import Finalists
from rsfeas.study import StudyView
from rsfeas.study.results import Screening
from rsfeas.wording import text
from rsfeas.wording.sentences import VERDICT_WORDS


def needs_cost_risk(study: StudyView) -> bool:
    """Whether it has costs to draw, and systems that a map of two settings cannot place."""
    model = study.model
    if not (study.settings.objective and study.replications):
        return False
    if found := Finalists.of(study):
        return len(found.ranges) > 2 or not model.axes
    return len(varied_settings(model)) > 2


def cost_risk_chart(
    study: StudyView,
    answer: Screening,
    name: str,
    *,
    chosen: int | None = None,
    pick: Any = None,
    height: int = 390,
) -> str:
    """The constraint `name` runs across. A system with no estimate yet is left out."""
    model, objective = study.model, study.settings.objective
    assert objective is not None
    constraint, limit = study.settings.constraints[name], answer.limits[name]
    risks, costs = answer.intervals[name].estimate, study.objective_means()
    known = np.isfinite(risks) & np.isfinite(costs)
    falling, ticks = limit_scale(constraint, risks[known], [limit])
    across = svg.Scale(falling.last, falling.first, falling.log)
    up = cost_axis(costs[known], objective)
    xs, ys = across(risks).tolist(), up.scale(costs).tolist()

    parts = list(up.parts())
    for tick in ticks:
        parts.append(svg.line(across(tick), 0, across(tick), 100, svg.GRID))
        parts.append(svg.label(constraint.format(tick), across(tick), 100, dy=16))
    parts.append(svg.label(text.short(text.capital(constraint.words), 56), 50, 100, dy=36))
    parts += _limit(f"limit {constraint.format(limit)}", across(limit), constraint.sign)

    radius = 7.0 if known.sum() <= 40 else 3.5
    keys: list[svg.Key] = []
    marks: list[str] = []
    for code, verdict in VERDICT_NAMES.items():
        symbol, members = svg.Symbol(theme.VERDICTS[verdict], radius), answer.overall == code
        parts.append(symbol.definition)
        for system in np.flatnonzero(members & known).tolist():
            cost = f"{objective.words}: {cost_words(objective, costs[system])}"
            tip = f"{system_tip(model, answer, system)}\n{cost}"
            marks.append(svg.mark(symbol, xs[system], ys[system], system, tip))
        keys.append((symbol.style, f"{VERDICT_WORDS[code].capitalize()} ({members.sum():,})"))
    parts += reversed(marks)  # So that the cleared lie on top.
    for label, system in marked(model, chosen, pick).items():
        if known[system]:
            parts.append(svg.ring(label, radius + 5, xs[system], ys[system]))
            keys.append((theme.RINGS[label], RING_WORDS[label]))
    if not known.all():
        keys.append((None, f"{(~known).sum():,} with no estimate yet are not drawn"))
    about = f"{text.capital(objective.words)} against {constraint.words}"
    return svg.legend(keys) + svg.plot(parts, about, height - 18, (20, 42, up.width))


def cost_axis(costs: Floats, objective: Objective) -> svg.ValueAxis:
    low, high = (costs.min(), costs.max()) if len(costs) else (0.0, 0.0)
    # Differences under the tolerance are noise, and must not fill the chart.
    pad = max(0.08 * (high - low), 4 * objective.tolerance - (high - low) / 2, 1e-9 * abs(high))
    title = text.short(text.capital(estimate_title(objective)), 48)
    return svg.ValueAxis(svg.Scale(high + pad, low - pad), title)


def _limit(words: str, x: float, sign: int) -> Iterator[str]:
    """The side that breaks the limit is tinted."""
    left, width = (x, 100 - x) if sign > 0 else (0, x)
    tint = f'fill="{theme.INFEASIBLE}" opacity="0.07"'
    yield f'<rect x="{left}%" width="{width:.2f}%" height="100%" {tint}/>'
    yield svg.line(x, 0, x, 100, f'stroke="{theme.ACCENT}" stroke-width="2"')
    yield svg.label(words, x, 0, 0, -6, fill=theme.ACCENT, opacity="1", **{"font-weight": "700"})
