"""A back-test's closing stock, period by period, with its reorder point and stockouts."""

from html import escape

import numpy as np

from rsfeas.charts import svg, theme
from rsfeas.core import round_numbers
from rsfeas.criteria import amount
from rsfeas.planning.backtest import Backtest

_STOCK = theme.VERDICTS["feasible"]
_STOCKOUT = theme.VERDICTS["infeasible"]
_REORDER = f'stroke="{theme.ACCENT}" stroke-width="2" stroke-dasharray="5 4"'
_MOST_MARKED = 60


def stock_path(test: Backtest, height: int = 190) -> str:
    """The back-test must have a policy."""
    count, values = len(test.stock), [0, *test.stock, *test.reorder_points]
    low, high = min(values), max(*values, min(values) + 1e-3)
    across, down = svg.Scale(0.5, count + 0.5), svg.Scale(high + (high - low) / 20, low)
    periods = np.arange(1, count + 1)
    xs, ys = across(periods).tolist(), down(np.array(test.stock)).tolist()
    parts = []
    for tick in {0.0, *(one for one in round_numbers.across(low, high, 4) if low <= one <= high)}:
        style = f'stroke="currentColor" opacity="{0.12 if tick else 0.6}"'
        parts.append(svg.line(0, down(tick), 100, down(tick), style))
        parts.append(svg.label(amount(tick), 0, down(tick), -5, 4, "end"))
    for period in periods[:: -(-count // 13)].tolist():
        parts.append(svg.label(f"{period:,}", xs[period - 1], 100, dy=19))
    parts.append(svg.label(f"The last {test.span}", 50, 100, dy=34))

    edges = across(np.arange(count + 1) + 0.5).repeat(2)[1:-1]
    steps = down(np.array(test.reorder_points)).repeat(2)
    parts.append(svg.curve(edges, steps, _REORDER))
    parts.append(svg.curve(xs, ys, f'stroke="{_STOCK.colour}" stroke-width="2"'))
    stocked = set(range(count if count <= _MOST_MARKED else 0)) - set(test.stockouts)
    marks = {svg.Symbol(_STOCK, 3.5): sorted(stocked), svg.Symbol(_STOCKOUT, 9): test.stockouts}
    for symbol, places in marks.items():
        parts.append(symbol.definition)
        for at in places:
            tip = f"Demand {amount(test.demand[at])}, closing stock {amount(test.stock[at])}"
            place = f'href="#{symbol.id}" x="{xs[at]}%" y="{ys[at]}%"'
            parts.append(f"<use {place}><title>{escape(tip)}</title></use>")
    keys: list[svg.Key] = [
        (_STOCK, "Closing stock"),
        (svg.dash(_REORDER), "Reorder point, with orders"),
        (_STOCKOUT, f"Ran out ({len(test.stockouts):,})"),
    ]
    about = f"Closing stock in the back-test. {test.words}"
    return svg.legend(keys) + svg.plot(parts, about, height - 18, (8, 38, 50))
