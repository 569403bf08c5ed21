"""Pictures of a model and its data, before any verdict."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from rsfeas.charts import figures, theme
from rsfeas.charts.figures import axis, bars, figure, markers, vertical
from rsfeas.core.compiled import Floats, Ints
from rsfeas.criteria import Constraint
from rsfeas.models.inventory.policies import Policy
from rsfeas.wording import text

_BINS = 30
_MOST_PERIODS = 400
_MOST_SCENARIOS = 300
_MOST_NAMED = 30
_MOST_DOTS = 3000
_MAIN = theme.SERIES[0]


def stock_chart(
    path: pd.DataFrame, policy: Policy, points: pd.Series, period: str, height: int = 270
) -> go.Figure:
    """One run, from `InventoryModel.trajectory`, with each period's reorder point from `levels`."""
    path = path[path["period"] > 0].head(_MOST_PERIODS)
    x, short = path["period"].tolist(), np.maximum(path["backorders"], path["unmet"])
    rule = "Base stock" if policy.kind == "base_stock" else "Reorder point"
    ends, level = np.add.outer(x, [-0.5, 0.5]).ravel(), points.loc[x].repeat(2)
    traces = [
        bars(x, path["on_hand"], theme.translucent(_MAIN, 0.6), name="Closing stock"),
        bars(x, -short, theme.INFEASIBLE, name="Short", showlegend=bool(short.any())),
        markers(x, path["demand"], theme.NEUTRAL, 6 if len(x) < 60 else 3, name="Demand"),
        figures.line(ends, level, theme.ACCENT, dash="dot", name=rule, hoverinfo="skip"),
    ]
    if (path["position"] > path["on_hand"]).any():
        # With a lead time, this is what the reorder point is compared with.
        traces.append(figures.line(x, path["position"], theme.SERIES[3], name="With orders due"))
    xaxis, yaxis = axis(period.capitalize()), axis("Units")
    return figure(
        traces, height, xaxis=xaxis, yaxis=yaxis, barmode="relative", hovermode="x unified"
    )


def histogram(values: Floats, constraint: Constraint, limit: float, height: int = 125) -> go.Figure:
    """An output's runs with the event's cut-off, or the limit on their average, drawn across."""
    if constraint.event:
        direction, level = constraint.event
        line, event, label = direction * level, direction * values > level, "cut-off"
    else:
        line, event, label = limit, np.zeros(len(values), dtype=bool), "limit"
    written = constraint.amount(line) if constraint.event else constraint.format(line)
    edges, shift = bin_edges(values, line), 0.0
    if constraint.event and edges[1] - edges[0] == 1 and line.is_integer():
        # The event is strict, so the line goes between two whole numbers.
        shift = direction / 2 * bool(edges[0] % 1)
    middles, width = (edges[:-1] + edges[1:]) / 2, 0.92 * (edges[1] - edges[0])
    hover = "%{y:,} runs<extra></extra>"
    traces = [
        bars(middles, np.histogram(runs, edges)[0], colour, width=width, hovertemplate=hover)
        for runs, colour in [(values[~event], theme.NEUTRAL), (values[event], theme.INFEASIBLE)]
    ]
    note = {"x": line + shift, "yref": "paper", "y": 1, "yanchor": "bottom", "showarrow": False}
    return figure(
        traces,
        height,
        top=20,
        shapes=[vertical(line + shift, dash="solid")],
        annotations=[note | {"text": f"{label} {written}", "font": {"color": theme.ACCENT}}],
        xaxis=axis(tickformat="~%") if constraint.in_percent and not constraint.event else axis(),
        yaxis=axis(visible=False),
        barmode="stack",
        showlegend=False,
    )


def bin_edges(values: Floats, line: float) -> Floats:
    """A bin for each whole number if there are few; otherwise bins with an edge on the line."""
    low, high = values.min(), values.max()
    if high - low <= _BINS and np.all(values == np.rint(values)) and high < 2**50:
        return np.arange(low - 0.5, high + 1)
    width = max((high - low) / _BINS, max(abs(low), abs(high)) * 1e-9)
    first = low - (low - line) % width
    return first + width * np.arange(-1, _BINS + 3)


def demand_chart(history: pd.Series, used: int, period: str, height: int = 190) -> go.Figure:
    """The last `used` periods are in colour, and missing ones are marked on the axis."""
    index = history.index
    x = np.asarray(index.start_time.astype(str) if isinstance(index, pd.PeriodIndex) else index)
    first, missing = len(history) - used, x[history.isna()]
    traces = [
        bars(x[:first], history.iloc[:first], theme.NEUTRAL, name="Left out"),
        bars(x[first:], history.iloc[first:], _MAIN, name="Demand"),
        markers(missing, [0] * len(missing), theme.ACCENT, 6, "diamond-open", name="Missing"),
    ]
    traces = [trace for trace in traces if trace["x"]]
    xaxis = axis(type="date" if isinstance(index, pd.PeriodIndex) else "linear")
    yaxis = axis(f"Units a {period}")
    return figure(traces, height, top=8, xaxis=xaxis, yaxis=yaxis, barmode="overlay")


def runs_chart(names: Sequence[str], system: Ints, values: Floats, height: int = 220) -> go.Figure:
    """The runs of each scenario around its average. Many scenarios are put in order of average."""
    counts = np.bincount(system)
    means = np.bincount(system, values) / counts
    is_named = len(names) <= _MOST_NAMED
    order = np.arange(len(names)) if is_named else np.argsort(means, kind="stable")
    shown = order[np.unique(np.linspace(0, len(order) - 1, _MOST_SCENARIOS).round().astype(int))]
    sizes = counts[shown].clip(max=_MOST_DOTS // len(shown))
    starts = (np.cumsum(counts) - counts)[shown]
    dots = np.concatenate([values[at : at + size] for at, size in zip(starts, sizes, strict=True)])
    places, labels = np.arange(len(shown)), [text.plotly(names[at]) for at in shown]
    pale = theme.translucent(theme.NEUTRAL, 0.6)
    runs = markers(np.repeat(places, sizes), dots, pale, 6 if is_named else 3, hoverinfo="skip")
    averages = markers(places, means[shown], _MAIN, 11 if is_named else 4, "diamond")
    if is_named:
        ticks = [text.plotly(name if len(name) <= 20 else f"{name[:19]}…") for name in names]
        xaxis = axis("Scenario", tickvals=places.tolist(), ticktext=ticks)
    else:
        some = f"{len(shown):,} of {len(names):,} scenarios" if len(shown) < len(names) else ""
        xaxis = axis(f"{some or 'Scenarios'}, by average", showticklabels=False)
    xaxis |= {"zeroline": False, "showgrid": False, "range": [-0.6, len(shown) - 0.4]}
    traces = [runs, averages | {"hovertext": labels, "hoverinfo": "text+y"}]
    return figure(traces, height, top=8, xaxis=xaxis, yaxis=axis(), showlegend=False)
