"""A plan against its limit, as SVG: what it takes, and what its back-test delivered."""

from collections.abc import Callable, Sequence
from html import escape
from itertools import pairwise

import numpy as np

from rsfeas.charts import svg, theme
from rsfeas.charts.svg import Scale, Symbol
from rsfeas.core.currency import heading
from rsfeas.core.round_numbers import across
from rsfeas.criteria import amount, percent
from rsfeas.planning.plan_words import about, cost_span, horizon_words
from rsfeas.planning.pooled import PooledBacktest, share
from rsfeas.planning.totals import Totals
from rsfeas.planning.whole_plan import Plan

_CERTIFIED, _ESTIMATE = theme.VERDICTS["feasible"], theme.VERDICTS["undecided"]
_SHORT, _TODAY, _CHOSEN = theme.VERDICTS["infeasible"], theme.RINGS["Current"], "Pick"
_DASHED = 'stroke-width="2" stroke-dasharray="6 4"'


def totals_chart(plan: Plan, curve: Sequence[Totals], chosen: int, height: int = 220) -> str:
    """Three panels, with a point for each of the totals. A click gives its place among them."""
    first = curve[0]
    stock = ("Stock, in units", "stock_units", "")
    if first.valued:
        stock = ("Stock value", "stock_value", plan.currency)
    panels = [stock, (f"Cost {cost_span(plan)}", "cost", plan.currency)]
    panels.append((f"Items that run out in {horizon_words(plan)}", "stockouts", ""))
    has_today = first.compared == first.items
    drawn = "".join(
        '<div style="flex:1 1 180px;min-width:0">'
        f'<div style="font-size:13.5px;font-weight:600">{escape(heading(title, currency))}</div>'
        f"{_panel(title, figure, currency, curve, chosen, has_today, height)}</div>"
        for title, figure, currency in panels
    )
    keys = [(_CERTIFIED, "Certified policies"), (_ESTIMATE, "Estimated policies")]
    keys.append((theme.RINGS[_CHOSEN], "Your limit"))
    if has_today:
        keys.append((_TODAY, "Today's policies"))
    style = "display:flex;flex-wrap:wrap;align-items:flex-end;gap:4px 18px;margin-bottom:6px"
    return f'<div style="{style}">{drawn}</div>{svg.legend(keys)}'


def backtest_chart(backtest: PooledBacktest, height: int = 240) -> str:
    """What each limit promised, and what happened, with its sampling error."""
    curve = sorted(backtest.curve, key=lambda one: one.promised)
    ends = [value for one in curve for value in (one.promised, one.lower, one.upper)]
    is_fill = curve[0].service == "fill"
    ticks = across(min(ends), 1, 5) if is_fill else across(0, max(ends), 5)
    y, places = Scale(ticks[-1], ticks[0]), _places(len(curve))
    parts = _axes(ticks, y, percent, [one.promised for one in curve], "The limit planned for")
    promises = [y(one.promised) for one in curve]
    parts += _path(places, promises, f'stroke="{theme.ACCENT}" {_DASHED}')
    parts.append(svg.label("Promised", places[-1], promises[-1], -8, -6, "end", fill=theme.ACCENT))
    for at, (x, one) in enumerate(zip(places, curve, strict=True)):
        symbol = Symbol(_SHORT if one.failed else _CERTIFIED, 6)
        bar = f'stroke="{symbol.style.colour}" stroke-width="2" opacity="0.5"'
        tip = f"Planned for {percent(one.promised)}: {share(one.delivered)} delivered"
        parts += [symbol.definition, svg.line(x, y(one.lower), x, y(one.upper), bar)]
        parts.append(svg.mark(symbol, x, y(one.delivered), at, tip))
    title = {
        "stockout": "Items that really would have run out",
        "fill": "Units that really would have been met from stock",
        "periods": "Periods that really would have been short",
    }[curve[0].service]
    keys = [(_CERTIFIED, "Kept, or within sampling error"), (_SHORT, "Fell short")]
    legend = svg.legend([*keys, (None, "Bars are 90% intervals. These policies are estimated.")])
    above = f'<div style="font-size:13.5px;font-weight:600">{title}</div>'
    return above + svg.plot(parts, title, height, (14, 38, 44)) + legend


def _panel(
    title: str,
    figure: str,
    currency: str,
    curve: Sequence[Totals],
    chosen: int,
    has_today: bool,
    height: int,
) -> str:
    values = [getattr(one.planned, figure) for one in curve]
    today = getattr(curve[0].today, figure) if has_today else 0.0
    ticks = across(0, 1.08 * max(*values, today) or 1, 4)
    y, places = Scale(ticks[-1], 0), _places(len(curve))
    parts = _axes(ticks, y, _short, [one.limit for one in curve], "The limit", chosen)
    if has_today:
        parts.append(svg.line(0, y(today), 100, y(today), f'stroke="{_TODAY.colour}" {_DASHED}'))
        parts.append(svg.ring("Current", 5, 100, y(today)))
    heights = y(np.array(values)).tolist()
    parts += _path(places, heights, f'stroke="{theme.FEASIBLE}" stroke-width="2" opacity="0.6"')
    symbols = {True: Symbol(_CERTIFIED, 5.5), False: Symbol(_ESTIMATE, 5.5)}
    parts += [symbol.definition for symbol in symbols.values()]
    for at, one in enumerate(curve):
        tip = f"At {percent(one.limit)}: about {about(values[at], currency)}"
        parts.append(svg.mark(symbols[one.is_certified], places[at], heights[at], at, tip))
    parts.append(svg.ring(_CHOSEN, 10, places[chosen], heights[chosen]))
    return svg.plot(parts, f"{title}, against the limit", height, (12, 38, 40))


def _places(count: int) -> list[float]:
    """Limits are spaced evenly, as on the slider."""
    return np.linspace(5, 95, count).round(2).tolist()


def _axes(
    ticks: list[float],
    y: Scale,
    words: Callable[[float], str],
    limits: list[float],
    title: str,
    chosen: int | None = None,
) -> list[str]:
    """With a chosen limit, only every other one is labelled, to fit a narrow panel."""
    parts = [svg.label(title, 50, 100, dy=32)]
    for tick in ticks:
        parts.append(svg.line(0, y(tick), 100, y(tick), svg.GRID))
        parts.append(svg.label(words(tick), 0, y(tick), -5, 4, "end"))
    for at, (x, limit) in enumerate(zip(_places(len(limits)), limits, strict=True)):
        if chosen is None or (at - chosen) % 2 == 0:
            weight = {"font-weight": "700"} if at == chosen else {}
            parts.append(svg.label(percent(limit), x, 100, 0, 16, "middle", **weight))
    return parts


def _path(xs: Sequence[float], ys: Sequence[float], style: str) -> list[str]:
    return [svg.line(*start, *end, style) for start, end in pairwise(zip(xs, ys, strict=True))]


def _short(value: float) -> str:
    for size, letter in ((1e12, "tn"), (1e9, "bn"), (1e6, "m"), (1e3, "k")):
        if value >= size:
            return f"{amount(value / size, 3)}{letter}"
    return amount(value, 3)
