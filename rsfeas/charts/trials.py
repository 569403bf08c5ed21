"""Cost and error over repeated runs, side by side."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from rsfeas.charts import theme
from rsfeas.criteria import percent
from rsfeas.lab.trials import Summary

Data = dict[str, Any]
RIGHT = {"xaxis": "x2", "yaxis": "y2"}
"""Puts a trace in the right-hand plot."""


def axis(title: str, **settings: Any) -> Data:
    return {"title": {"text": title}, "automargin": True, "fixedrange": True} | settings


def two_plots(
    traces: list[Data], left: Sequence[Data], right: Sequence[Data], **layout: Any
) -> go.Figure:
    """`left` and `right` are each an x axis and a y axis."""
    return theme.figure(
        traces,
        xaxis=left[0] | {"domain": [0, 0.45]},
        yaxis=left[1],
        xaxis2=right[0] | {"domain": [0.56, 1], "anchor": "y2"},
        yaxis2=right[1] | {"anchor": "x2"},
        **layout,
    )


def line(x: Any, y: Any, name: str, colour: str, dash: str = "solid", **settings: Any) -> Data:
    trace = {"type": "scatter", "mode": "lines", "x": list(x), "y": list(y), "name": name}
    return trace | {"line": {"color": colour, "dash": dash, "width": 2.5}} | settings


def error_bars(summaries: Sequence[Summary]) -> Data:
    """The exact 95% intervals around the measured errors."""
    above = [one.error_interval[1] - one.error for one in summaries]
    below = [one.error - one.error_interval[0] for one in summaries]
    return {"array": above, "arrayminus": below, "color": theme.NEUTRAL}


def upright(x: float, on: str, label: str = "") -> Data:
    """A dashed line up the plot whose x axis is `on`, with its label on top."""
    place = {"xref": on, "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1}
    words = {"text": label, "textposition": "end", "textangle": 0, "yanchor": "bottom"}
    style = {"color": theme.ACCENT, "dash": "dash", "width": 2}
    return {"type": "line", "line": style, "label": words} | place


def _errors(summaries: Mapping[str, Summary], alpha: float) -> tuple[Data, Data]:
    """A trace and its axis. An error that is surely above α is a cross."""
    runs = list(summaries.values())
    looks = [
        theme.VERDICTS["infeasible" if one.error_interval[0] > alpha else "feasible"]
        for one in runs
    ]
    trace = {
        "type": "scatter",
        "mode": "markers",
        "x": [one.error for one in runs],
        "y": list(summaries),
        "error_x": error_bars(runs),
        "marker": {
            "size": 13,
            "color": [look.colour for look in looks],
            "symbol": [look.symbol for look in looks],
        },
        "cliponaxis": False,
        "hovertemplate": "%{y}: %{x:.2%}<extra></extra>",
    }
    top = 1.15 * max(alpha, *(one.error_interval[1] for one in runs))
    title = "Share of runs that were wrong, with 95% interval"
    return trace, axis(title, range=[0, top], tickformat=".2~%", showgrid=True)


def guarantee_figure(method: str, summary: Summary, alpha: float) -> go.Figure:
    errors, error_axis = _errors({method: summary}, alpha)
    counts, edges = np.histogram(summary.costs, bins=40)
    costs = {
        "type": "bar",
        "x": ((edges[:-1] + edges[1:]) / 2).tolist(),
        "y": counts.tolist(),
        "marker": {"color": theme.SERIES[0]},
        "hovertemplate": "%{y:,} studies near %{x:,.0f}<extra></extra>",
    }
    return two_plots(
        [errors, costs | RIGHT],
        (error_axis, axis("", type="category")),
        (axis("Replications in one study"), axis("Studies")),
        shapes=[
            upright(alpha, "x", f"Allowed: α = {percent(alpha)}"),
            upright(summary.cost, "x2", f"Mean: {summary.cost:,.0f}"),
        ],
        showlegend=False,
        bargap=0.05,
        height=320,
    )


def comparison_figure(
    summaries: Mapping[str, Summary], default: str, alpha: float, unit: str, floor: float | None
) -> go.Figure:
    errors, error_axis = _errors(summaries, alpha)
    runs = summaries.values()
    costs = {
        "type": "bar",
        "orientation": "h",
        "x": [one.cost for one in runs],
        "y": list(summaries),
        "error_x": {"array": [2 * one.cost_standard_error for one in runs], "color": theme.NEUTRAL},
        "marker": {"color": [theme.SERIES[0 if name == default else 3] for name in summaries]},
        "hovertemplate": "%{y}: %{x:,.0f}<extra></extra>",
    }
    shapes = [upright(alpha, "x2", f"Allowed: α = {percent(alpha)}")]
    if floor is not None:
        shapes.append(upright(floor, "x", f"Floor: {floor:,.0f}"))
    methods = axis("", type="category", range=[len(summaries) - 0.5, -0.5])
    return two_plots(
        [costs, errors | RIGHT],
        (axis(f"Mean {unit}, ± 2 standard errors", showgrid=True), methods),
        (error_axis, methods | {"showticklabels": False}),
        shapes=shapes,
        showlegend=False,
        height=110 + 32 * max(len(summaries), 3),
    )
