"""Every system's verdict, placed by its parameters when it has any."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go

from rsfeas import text
from rsfeas.charts import theme
from rsfeas.compiled import Floats, Ints
from rsfeas.feasibility.judge import VERDICT_NAMES
from rsfeas.models.base import Simulator
from rsfeas.results import Screening
from rsfeas.sentences import VERDICT_WORDS

_MOST_NAMED = 24
_MOST_DETAILED = 1000
_AXIS_WORDS = {"s": "s, the reorder point", "S": "S, the level to order up to"}


def verdict_map(
    model: Simulator,
    answer: Screening,
    *,
    chosen: int | None = None,
    pick: Any = None,
    height: int = 400,
) -> go.Figure:
    """Each point's custom data is its system's index."""
    x, y, axes = places(model)
    across = max(len(np.unique(x)) / 1.3, len(np.unique(y)))
    size = float(np.clip(0.45 * height / min(across, 2 * math.sqrt(len(x))), 4, 22))
    named = not model.axes and len(x) <= _MOST_NAMED
    traces = []
    for code, verdict in VERDICT_NAMES.items():
        look, systems = theme.VERDICTS[verdict], np.flatnonzero(answer.overall == code)
        traces.append(
            {
                **_points(x, y, systems),
                "name": f"{VERDICT_WORDS[code].capitalize()} ({len(systems):,})",
                "marker": {
                    "symbol": look.symbol,
                    "color": look.colour,
                    "size": size * (1 if verdict == "feasible" else 0.7),
                },
                "hovertext": hover_texts(model, answer, systems),
                "hoverinfo": "text",
            }
        )
        if named:
            labels = [text.plotly(text.short(model.names[system])) for system in systems]
            traces[-1] |= {"mode": "markers+text", "text": labels, "textposition": "bottom center"}
    marked = {
        "Chosen": chosen,
        "Current": model.index(model.current) if model.current else None,
        "Pick": None if pick is None else model.index(pick),
    }
    traces += _rings(x, y, marked, size)
    return theme.figure(traces, height, **axes, clickmode="event+select", dragmode=False)


def places(model: Simulator) -> tuple[Floats, Floats, dict[str, Any]]:
    """Where each system goes, and the layout of the two axes."""
    hidden = {"visible": False, "fixedrange": True}
    count = len(model.names)
    if not model.axes:
        columns = math.ceil(math.sqrt(count) * (1 if count <= _MOST_NAMED else 1.3))
        columns = min(columns, 4) if count <= _MOST_NAMED else columns
        row, column = np.divmod(np.arange(count, dtype=float), columns)
        xaxis = hidden | {"range": [-0.6, columns - 0.4]}
        return column, -row, {"xaxis": xaxis, "yaxis": hidden | {"range": [-row[-1] - 0.8, 0.6]}}
    (x_name, x), *rest = model.axes.items()
    if not rest:
        return x, np.zeros(count), {"xaxis": _axis(x_name, x), "yaxis": hidden}
    return x, rest[0][1], {"xaxis": _axis(x_name, x), "yaxis": _axis(*rest[0])}


def hover_texts(model: Simulator, answer: Screening, systems: Ints) -> list[str]:
    if len(model.names) > _MOST_DETAILED or not answer.replications:
        return [text.plotly(model.names[system]) for system in systems]
    return [_hover_text(model, answer, system) for system in systems.tolist()]


def _hover_text(model: Simulator, answer: Screening, system: int) -> str:
    lines = [f"<b>{text.plotly(model.names[system])}</b>, {answer.counts[system]:,} replications"]
    for name, codes in answer.codes.items() if answer.counts[system] else ():
        constraint = answer.settings.constraints[name]
        estimate = constraint.format(answer.intervals[name].estimate[system], constraint.digits)
        lines.append(f"{text.plotly(name)}: about {estimate}, {VERDICT_WORDS[codes[system, 0]]}")
    return "<br>".join(lines)


def _points(x: Floats, y: Floats, systems: Ints) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x[systems].tolist(),
        "y": y[systems].tolist(),
        "customdata": systems.tolist(),
        "unselected": {"marker": {"opacity": 1}},
    }


def _rings(
    x: Floats, y: Floats, marked: Mapping[str, int | None], size: float
) -> list[dict[str, Any]]:
    return [
        {
            **_points(x, y, np.array([system])),
            "name": label,
            "marker": theme.ring(label, size + 11),
            "hoverinfo": "skip",
        }
        for label, system in marked.items()
        if system is not None
    ]


def _axis(name: str, values: Floats) -> dict[str, Any]:
    ticks = np.unique(values)
    axis = {"title": {"text": text.plotly(_AXIS_WORDS.get(name, name))}, "fixedrange": True}
    axis |= {"showgrid": False, "zeroline": False}
    return axis | ({"tickvals": ticks.tolist()} if len(ticks) <= 14 else {})
