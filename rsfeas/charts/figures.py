"""The parts of a Plotly figure, as plain data. Plotly's checks take longer than a redraw may."""

from itertools import groupby
from typing import Any

import numpy as np
import plotly.graph_objects as go

from rsfeas.charts import theme
from rsfeas.core.compiled import Flags
from rsfeas.wording import text

Spec = dict[str, Any]

LEGEND = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"}
RIGHT = {"xaxis": "x2", "yaxis": "y2"}
"""Puts a trace in the right-hand one of `two_plots`."""


def figure(traces: list[Spec], height: int = 380, top: int = 32, **layout: Any) -> go.Figure:
    usual = {
        "height": height,
        "margin": {"l": 8, "r": 8, "t": top, "b": 8},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "legend": LEGEND,
        "hoverlabel": {"namelength": -1},
    }
    return go.Figure({"data": traces, "layout": usual | layout}, _validate=False)


def two_plots(traces: list[Spec], left: list[Spec], right: list[Spec], **layout: Any) -> go.Figure:
    """`left` and `right` are each an x axis and a y axis."""
    return figure(
        traces,
        xaxis=left[0] | {"domain": [0, 0.43]},
        yaxis=left[1],
        xaxis2=right[0] | {"domain": [0.58, 1], "anchor": "y2"},
        yaxis2=right[1] | {"anchor": "x2"},
        **layout,
    )


def axis(title: str | None = None, **settings: Any) -> Spec:
    """Even an empty title takes up room."""
    titled = {} if title is None else {"title": {"text": text.plotly(title)}}
    return titled | {"automargin": True, "fixedrange": True} | settings


def trace(kind: str, x: Any, y: Any, **settings: Any) -> Spec:
    return {"type": kind, "x": np.asarray(x).tolist(), "y": np.asarray(y).tolist()} | settings


def line(x: Any, y: Any, colour: str, width: float = 2, dash: str = "solid", **rest: Any) -> Spec:
    style = {"color": colour, "width": width, "dash": dash}
    return trace("scatter", x, y, mode="lines", line=style) | rest


def markers(x: Any, y: Any, colour: Any, size: int, symbol: Any = "circle", **rest: Any) -> Spec:
    style = {"color": colour, "size": size, "symbol": symbol}
    return trace("scatter", x, y, mode="markers", marker=style) | rest


def bars(x: Any, y: Any, colour: Any, **rest: Any) -> Spec:
    return trace("bar", x, y, marker={"color": colour}) | rest


def vertical(
    x: float, label: str = "", on: str = "x", dash: str = "dash", width: float = 2
) -> Spec:
    """A line up the plot whose x axis is `on`, with its label on top."""
    place = {"xref": on, "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1}
    words = {"text": label, "textposition": "end", "textangle": 0, "yanchor": "bottom"}
    style = {"color": theme.ACCENT, "dash": dash, "width": width}
    return {"type": "line", "line": style, "label": words} | place


def stretches(shown: Flags) -> list[tuple[int, int]]:
    """The first and last place of each unbroken run."""
    runs = (list(run) for on, run in groupby(range(len(shown)), shown.__getitem__) if on)
    return [(run[0], run[-1]) for run in runs]
