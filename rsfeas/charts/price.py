"""The price of caution as steps: the pick's cost against one limit, or else the number cleared."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from rsfeas.charts import figures, theme
from rsfeas.charts.figures import Spec, axis, stretches
from rsfeas.charts.limit_axes import LEGEND, limit_axis, point_words
from rsfeas.core.compiled import Flags, Floats
from rsfeas.models.base import Simulator
from rsfeas.review.costs import estimate_title
from rsfeas.review.price import Price
from rsfeas.selection.selector import NOBODY
from rsfeas.study import promises
from rsfeas.wording import text
from rsfeas.wording.text import capital, short


def price_chart(model: Simulator, price: Price, height: int = 360) -> go.Figure:
    line, settings = price.line, price.line.table.settings
    values, objective = line.axes[price.name], settings.objective
    if objective:
        known, is_open = line.cheapest[0] != NOBODY, line.pick_open[0]
        heights = np.where(known, line.costs[line.cheapest[0]], np.nan)
        sure = line.picked[0] & line.picks_covered
        title, best = estimate_title(objective), capital(promises.best_word(objective))
        names = "Certified", f"{best} so far"
    else:
        known, is_open = np.ones(len(values), dtype=bool), line.undecided[0] > 0
        heights, sure = line.cleared[0].astype(float), ~is_open
        title, names = f"{model.noun[1]} cleared", ("Cleared", "Cleared so far")
    hovers = [point_words(model, line, 0, column) for column in range(len(values))]
    traces = [
        _steps(heights, sure, hovers, theme.FEASIBLE, width=3, name=names[0]),
        _steps(heights, known & ~sure, hovers, theme.NEUTRAL, dash="dot", name=names[1]),
        _band(line.ruled_out[0], "infeasible", "None cleared"),
        _band(is_open, "undecided", "Undecided"),
    ]
    if objective and model.current and known.any():
        x, y = [-0.5, len(values) - 0.5], [price.current_cost] * 2
        current = figures.line(x, y, theme.series(1), 1.5, "dash", name="Current", hoverinfo="skip")
        traces.append(current)
    # Differences under the tolerance are noise, and must not fill the chart.
    drawn = [y for trace in traces if "yaxis" not in trace for y in trace["y"] if y is not None]
    low, high = min(drawn, default=0), max(drawn, default=0)
    pad = max(0.08 * (high - low), 4 * objective.tolerance - (high - low) / 2 if objective else 0.5)
    yaxis = axis(range=[low - pad, high + pad], zeroline=False, separatethousands=True)
    yaxis |= {"showticklabels": bool(known.any()), "showgrid": bool(known.any())}
    yaxis["dtick"] = 1 if high < 6 and not objective else None
    label = text.plotly(short(capital(title), 48))
    yaxis["title"] = {"text": label, "font": {"size": 12}, "standoff": 16}
    compared = values.searchsorted([price.loose, price.tight]).tolist()
    return figures.figure(
        [trace for trace in traces if trace["x"]] or [{"x": [], "y": []}],
        height,
        xaxis=limit_axis(settings.constraints[price.name], values),
        yaxis=yaxis,
        yaxis2=axis(overlaying="y", visible=False, range=[0, 1]),
        shapes=[figures.vertical(place, dash="solid", width=1.5) for place in compared],
        showlegend=True,
        legend=LEGEND,
        dragmode=False,
    )


def _steps(heights: Floats, shown: Flags, hovers: list[str], colour: str, **style: Any) -> Spec:
    x, y, words = list[float | None](), list[float | None](), list[str]()
    for first, last in stretches(shown):
        for column in range(first, last + 1):
            x += [column - 0.5, column, column + 0.5]
            y += [float(heights[column])] * 3
            words += [hovers[column]] * 3
        x, y, words = [*x, None], [*y, None], [*words, ""]
    return figures.line(x, y, colour, hovertext=words, hoverinfo="text", **style)


def _band(shown: Flags, verdict: str, name: str) -> Spec:
    """Stretches of the axis, told apart by their hatching as well as their colour."""
    x, y = list[float | None](), list[float | None]()
    for first, last in stretches(shown):
        x += [first - 0.5, first - 0.5, last + 0.5, last + 0.5, None]
        y += [0, 1, 1, 0, None]
    colour = theme.VERDICTS[verdict].colour
    pale, hatch, behind = (theme.translucent(colour, opacity) for opacity in (0.08, 0.45, 0.06))
    shape = "x" if verdict == "infeasible" else "."
    pattern = {"shape": shape, "fgcolor": hatch, "bgcolor": behind, "solidity": 0.1}
    area = figures.trace("scatter", x, y, mode="none", yaxis="y2", name=name, hoverinfo="skip")
    return area | {"fill": "toself", "fillcolor": pale, "fillpattern": pattern}
