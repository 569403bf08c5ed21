"""Colours and shapes that read on a light or a dark page, and without colour vision.

The hues follow Okabe and Ito's palette, moved to a lightness that has a contrast of at least 3
against both backgrounds. Text and grid colours are left to the page's theme.
"""

from dataclasses import dataclass
from typing import Any

import plotly.graph_objects as go


@dataclass(frozen=True)
class Look:
    colour: str
    symbol: str  # Plotly's name for the marker
    glyph: str  # the same shape in running text


FEASIBLE = "#1B86C9"
INFEASIBLE = "#D55E00"
NEUTRAL = "#858E99"
ACCENT = "#B8860B"  # the pick, the selection, a limit

VERDICTS = {
    "feasible": Look(FEASIBLE, "circle", "●"),
    "infeasible": Look(INFEASIBLE, "x", "✕"),
    "undecided": Look(NEUTRAL, "diamond-open", "◇"),
}

# The verdicts' two hues come last, so that a few series are never mistaken for verdicts.
SERIES = ("#009E73", "#C566A0", ACCENT, "#8470E0", "#2A9DB0", "#A0785A", FEASIBLE, INFEASIBLE)


def series(index: int) -> str:
    return SERIES[index % len(SERIES)]


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"


def layout(height: int = 380, **overrides: Any) -> dict[str, Any]:
    """The layout that every figure starts from: `go.Figure(traces, theme.layout(...))`."""
    return {
        "height": height,
        "margin": {"l": 8, "r": 8, "t": 32, "b": 8},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "colorway": SERIES,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "hoverlabel": {"namelength": -1},
    } | overrides


# For `st.plotly_chart(config=...)`. The toolbar's logo links to an outside site.
PLOTLY_CONFIG = {"displayModeBar": False}

RINGS = {
    "Chosen": ("square-open", NEUTRAL),
    "Current": ("hexagon-open", SERIES[1]),
    "Pick": ("circle-open", ACCENT),
}


def ring(label: str, size: float) -> dict[str, Any]:
    """The marker drawn around the system that is "Chosen", "Current" or the "Pick"."""
    symbol, colour = RINGS[label]
    return {"symbol": symbol, "color": colour, "size": size, "line": {"width": 2.5}}


def figure(traces: list[dict[str, Any]], height: int = 380, **overrides: Any) -> go.Figure:
    """A figure from plain data, without Plotly's checks, which take longer than a redraw may."""
    return go.Figure({"data": traces, "layout": layout(height, **overrides)}, _validate=False)
