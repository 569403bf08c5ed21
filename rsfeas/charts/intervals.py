"""Each system's interval against the limits: a panel for each constraint."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from rsfeas.charts import svg, theme
from rsfeas.charts.verdict_map import marked
from rsfeas.core import round_numbers
from rsfeas.core.compiled import Floats, Ints
from rsfeas.criteria import Constraint
from rsfeas.criteria.judge import INFEASIBLE, UNDECIDED, VERDICT_NAMES
from rsfeas.models.base import Simulator
from rsfeas.study.results import Screening
from rsfeas.wording import text
from rsfeas.wording.sentences import estimate_words

MOST_SHOWN = 100
_PANEL_HEIGHT = 140


def interval_chart(
    model: Simulator,
    answer: Screening,
    *,
    pinned: Mapping[str, Sequence[float]] | None = None,
    chosen: int | None = None,
    pick: object = None,
    height: int = 390,
) -> str:
    proviso = ", rare runs aside" if answer.guarantee.basis == "approximate" else ""
    key = f"A bar brackets one {model.noun[0]}'s true value{proviso}."
    one_ended = [answer.settings.constraints[name].has_one_end for name in answer.limits]
    if all(one_ended):
        key = (
            f"A bar runs from one {model.noun[0]}'s estimate to the tightest limit that it clears."
        )
    elif any(one_ended):
        key += " For a percentile it is one-sided."
    if len(answer.limits) > 1:
        key += " Faint ones fail another limit."
    panels, rings = [svg.legend([(None, key)])], marked(model, chosen, pick)
    each = max((height - 18) // len(answer.limits), _PANEL_HEIGHT)
    for name in answer.limits:
        title = text.short(text.capital(answer.settings.constraints[name].words), 60)
        if len(model.names) > MOST_SHOWN:
            title += f" (the {MOST_SHOWN} nearest)"
        parts = _panel(model, answer, name, (pinned or {}).get(name, ()), rings)
        heading = svg.label(title, 0, 0, -50, -11, "start", opacity="1", **{"font-weight": "600"})
        panels.append(svg.plot([heading, *parts], title, each, (30, 6, 50)))
    return "".join(panels)


def _panel(
    model: Simulator,
    answer: Screening,
    name: str,
    pinned: Sequence[float],
    rings: Mapping[str, int],
) -> Iterator[str]:
    constraint, limit = answer.settings.constraints[name], answer.limits[name]
    systems = _shown(answer.intervals[name].estimate, limit, list(rings.values()))
    estimate, lower, upper, _ = (field[systems] for field in answer.intervals[name])
    if constraint.has_one_end:
        lower, upper = (estimate, upper) if constraint.sign > 0 else (lower, estimate)
    band = answer.settings.band_at(name, limit)
    edges = [constraint.sign * float(edge) for edge in (band.lo, band.hi)]
    down, ticks = limit_scale(constraint, estimate, [*edges, *pinned])
    for tick, y in zip(ticks, down(ticks), strict=True):
        yield svg.line(0, y, 100, y, svg.GRID)
        yield svg.label(constraint.format(tick), 0, y, -5, 4, "end")
    top, bottom = sorted(down(edges))
    shade = f'fill="{theme.ACCENT}" opacity="0.2"'
    yield f'<rect y="{top}%" width="100%" height="{bottom - top:.2f}%" {shade}/>'
    for y in down(pinned):
        yield svg.line(0, y, 100, y, f'stroke="{theme.ACCENT}" stroke-dasharray="2 3"')

    xs, ys = svg.Scale(-1, len(systems))(np.arange(len(systems))).tolist(), down(estimate).tolist()
    bars = list(zip(xs, down(lower).tolist(), xs, down(upper).tolist(), strict=True))
    codes = answer.codes[name][systems, 0]
    moot = (codes == UNDECIDED) & (answer.overall[systems] == INFEASIBLE)
    groups = [(moot, "undecided", 0.3)]
    groups += [((codes == code) & ~moot, words, 1) for code, words in VERDICT_NAMES.items()]
    for members, verdict, opacity in groups:
        symbol = svg.Symbol(theme.VERDICTS[verdict], 3.2 if len(systems) > 30 else 5.5)
        places = np.flatnonzero(members).tolist()
        yield symbol.definition
        yield f'<g stroke="{symbol.style.colour}" stroke-width="2" opacity="{opacity / 2}">'
        yield from (svg.line(*bars[place]) for place in places)
        yield f'</g><g opacity="{opacity}">'
        for place in places:
            told = estimate_words(answer, name, systems[place])
            tip = f"{model.names[systems[place]]}\n{told}"
            yield svg.mark(symbol, xs[place], ys[place], systems[place], tip)
        yield "</g>"

    y = down(limit)
    yield svg.line(0, y, 100, y, f'stroke="{theme.ACCENT}" stroke-width="2" pointer-events="none"')
    bold = {"fill": theme.ACCENT, "opacity": "1", "font-weight": "700"}
    yield svg.label(f"limit {constraint.format(limit)}", 100, bottom, 0, 14, "end", **bold)
    for label, system in rings.items():
        for place in np.flatnonzero(systems == system).tolist():
            yield svg.ring(label, 8, xs[place], ys[place])


def _shown(estimate: Floats, limit: float, always: list[int]) -> Ints:
    """In order of estimate. Of very many systems, those nearest the limit are the ones in doubt."""
    distance = np.abs(estimate - limit)
    distance[always] *= 0
    nearest = np.argsort(distance, kind="stable")[:MOST_SHOWN]
    nearest = nearest[~np.isnan(estimate[nearest])]
    return nearest[np.argsort(estimate[nearest], kind="stable")]


def limit_scale(
    constraint: Constraint, estimates: Floats, lines: list[float]
) -> tuple[svg.Scale, list[float]]:
    """From top to bottom, with its ticks."""
    if constraint.is_probability:
        low = min(min(lines) / 8, 0.004)
        powers = range(0, math.floor(math.log10(low)), -1)
        ticks = [10.0**power for power in powers[:: math.ceil(len(powers) / 5)]]
        return svg.Scale(1.0, low, log=True), ticks
    values = np.concatenate([estimates, lines])
    pad = 0.15 * np.ptp(values) or abs(values[0]) / 100 or 1.0
    low, high = values.min() - pad, values.max() + pad
    ticks = [tick for tick in round_numbers.across(low, high, 5) if low <= tick <= high]
    return svg.Scale(high, low), ticks
