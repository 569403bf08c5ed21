"""The price of caution as steps: the pick's cost against one limit, or else the number cleared."""

from collections.abc import Iterator

import numpy as np

from rsfeas.charts import svg, theme
from rsfeas.charts.cost_risk import cost_axis
from rsfeas.charts.figures import stretches
from rsfeas.charts.limit_axes import Cells, chart
from rsfeas.core.compiled import Flags, Floats
from rsfeas.models.base import Simulator
from rsfeas.review.price import Price
from rsfeas.selection.selector import NOBODY
from rsfeas.study import promises
from rsfeas.wording.text import capital, short

_SURE = f'stroke="{theme.FEASIBLE}" stroke-width="3"'
_SO_FAR = f'stroke="{theme.NEUTRAL}" stroke-width="2" stroke-dasharray="2 3"'
_CURRENT = f'stroke="{theme.series(1)}" stroke-width="1.5" stroke-dasharray="6 4"'
_COMPARED = f'stroke="{theme.ACCENT}" stroke-width="1.5"'


def price_chart(model: Simulator, price: Price, height: int = 360) -> str:
    line, objective = price.line, price.line.table.settings.objective
    current: list[float] = []
    if objective:
        known, sure = line.cheapest[0] != NOBODY, line.picked[0] & line.picks_covered
        heights = np.where(known, line.costs[line.cheapest[0]], np.nan)
        if model.current and known.any() and np.isfinite(price.current_cost):
            current = [price.current_cost]
        up = cost_axis(np.append(heights[known], current), objective)
        names = "The pick", f"{capital(promises.best_word(objective))} so far"
    else:
        known, sure = np.ones_like(line.is_open[0]), ~line.is_open[0]
        heights = line.cleared[0].astype(float)
        pad = max(0.08 * np.ptp(heights), 0.5)
        scale = svg.Scale(heights.max() + pad, heights.min() - pad)
        up = svg.ValueAxis(scale, f"{capital(short(model.noun[1]))} cleared", whole=True)
        names = "Cleared", "Cleared so far"

    cells = Cells(line)
    parts, hatch_keys = cells.hatching(line.is_open)
    parts += up.parts() if known.any() else [svg.upright(up.title, up.width - 12)]
    keys = list[svg.Key]()
    for shown, style, name in ((sure, _SURE, names[0]), (known & ~sure, _SO_FAR, names[1])):
        if shown.any():
            parts += _steps(cells, up.scale(heights), shown, style)
            keys.append((svg.dash(style), name))
    for cost in current:
        parts.append(svg.line(0, up.scale(cost), 100, up.scale(cost), _CURRENT))
        keys.append((svg.dash(_CURRENT), "Current"))
    for x in cells.across(line.axes[price.name].searchsorted([price.loose, price.tight])):
        parts.append(svg.line(x, 0, x, 100, _COMPARED))
    keys += [*hatch_keys, (svg.dash(_COMPARED), "Limits compared")]
    parts += [*cells.bottom_axis(), *cells.targets(model)]
    return chart(parts, keys, f"{up.title}, as one limit moves", height, up.width)


def _steps(cells: Cells, ys: Floats, shown: Flags, style: str) -> Iterator[str]:
    for first, last in stretches(shown):
        corners = np.repeat(cells.xs[first : last + 2], 2)[1:-1]
        yield svg.curve(corners, ys[first : last + 1].repeat(2), style)
