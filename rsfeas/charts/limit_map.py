"""The map over limits: how many systems are cleared at each point, or which is cheapest."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from rsfeas.charts import theme
from rsfeas.charts.figures import Spec, axis, figure, line, markers
from rsfeas.charts.limit_axes import LEGEND, limit_axis, point_words
from rsfeas.charts.map_labels import Labels
from rsfeas.core.compiled import Flags, Floats, Ints
from rsfeas.models.base import Simulator
from rsfeas.review.limit_map import LimitMap
from rsfeas.review.notes import Position
from rsfeas.selection.selector import NOBODY
from rsfeas.wording.text import short

Region = Mapping[str, tuple[float, float]]

_HUES = 6
_MOST_NAMED = 8
_INERT = {"hoverinfo": "skip", "unselected": {"marker": {"opacity": 1}}}
"""For marks that neither answer the pointer nor fade when a region is drawn."""


def limit_map_chart(
    model: Simulator,
    found: LimitMap,
    limits: Mapping[str, float],
    *,
    by_cheapest: bool = False,
    positions: Sequence[Position] = (),
    region: Region | None = None,
    drawing: bool = False,
    height: int = 360,
) -> go.Figure:
    """Cells are evenly spaced: a point's x and y are its column and row in the map."""
    is_open = found.pick_open if by_cheapest else found.undecided > 0
    traces = _by_cheapest(found) if by_cheapest else _by_count(found)
    traces += [
        _marks(found.ruled_out, "infeasible", "None cleared"),
        _marks(is_open, "undecided", "Undecided"),
        _targets(model, found),
        _rings([_places(found, limits)], "Pick", 17) | {"name": "Limits"},
    ]
    labels = Labels(found.cleared.shape)
    labels.keep_clear(*_places(found, limits))
    traces += _positions(found, positions, labels)
    # Only what is certified or final is written. The hover text tells the rest.
    if by_cheapest:
        sure = found.picked & found.picks_covered
        labels.name_areas(found.cheapest, sure, lambda system: short(model.names[system]))
    else:
        labels.name_areas(found.cleared, (found.cleared > 0) & ~is_open, "{:,}".format)
    constraints = found.table.settings.constraints
    across, *up = (limit_axis(constraints[name], values) for name, values in found.axes.items())
    return figure(
        traces,
        height,
        xaxis=across,
        yaxis=up[0] if up else axis(visible=False, range=[-0.5, 0.5]),
        annotations=labels.annotations,
        shapes=[_outline(found, region)] if region else [],
        legend=LEGEND,
        hovermode="closest",
        # Streamlit reports clicks or boxes, never both at once.
        **({"dragmode": "select"} if drawing else {"dragmode": False, "clickmode": "event+select"}),
        selectdirection="any" if up else "h",
    )


def _fill(values: Floats | Ints, shown: Flags, colours: Sequence[str], top: float) -> Spec:
    z = np.where(shown, values.astype(object), np.array(None)).tolist()
    scale = [[at / (len(colours) - 1), colour] for at, colour in enumerate(colours)]
    heatmap = {"type": "heatmap", "z": z, "zmin": 0, "zmax": top, "colorscale": scale}
    return heatmap | {"showscale": False, "hoverinfo": "skip"}


def _key(name: str, colour: str) -> Spec:
    return markers([None], [None], colour, 12, "square", name=name)


def _by_count(found: LimitMap) -> list[Spec]:
    most = int(found.cleared.max())
    shades = [theme.translucent(theme.FEASIBLE, opacity) for opacity in (0.16, 0.62)]
    fill = _fill(np.log(found.cleared.clip(min=1)), found.cleared > 0, shades, np.log(max(most, 2)))
    name = f"1 to {most:,} cleared" if most > 1 else "1 cleared"
    return [fill, _key(name, shades[most > 1])] if most else []


def _by_cheapest(found: LimitMap) -> list[Spec]:
    """A hue for each system, strong where it is the certified pick, and a line between them."""
    systems, places = np.unique(found.cheapest, return_inverse=True)
    rank = np.argsort(np.argsort(found.costs[systems]))[places].reshape(found.cheapest.shape)
    sure, traces = found.picked & found.picks_covered, []
    for shown, opacity in ((sure, 0.6), ((found.cheapest != NOBODY) & ~sure, 0.18)):
        hues = [theme.translucent(theme.series(index), opacity) for index in range(_HUES)]
        if shown.any():
            traces.append(_fill(rank % _HUES, shown, hues, _HUES - 1))
    x, y = list[float | None](), list[float | None]()
    for row, column in np.argwhere(np.diff(found.cheapest, axis=1)).tolist():
        x += [column + 0.5, column + 0.5, None]
        y += [row - 0.5, row + 0.5, None]
    for row, column in np.argwhere(np.diff(found.cheapest, axis=0)).tolist():
        x += [column - 0.5, column + 0.5, None]
        y += [row + 0.5, row + 0.5, None]
    traces.append(line(x, y, theme.NEUTRAL, 1, hoverinfo="skip", showlegend=False))
    if sure.any():
        traces.append(_key("Certified", theme.translucent(theme.series(0), 0.6)))
    return traces


def _marks(where: Flags, verdict: str, name: str) -> Spec:
    rows, columns = np.nonzero(where)
    colour, symbol, _ = theme.VERDICTS[verdict]
    return markers(columns, rows, colour, 5 if len(where) > 1 else 9, symbol, name=name) | _INERT


def _targets(model: Simulator, found: LimitMap) -> Spec:
    """Unseen markers that take hovers and clicks, which a heatmap cannot report."""
    words = [point_words(model, found, *place) for place in np.ndindex(found.cleared.shape)]
    height, width = found.cleared.shape
    # A single row is tall, so it is covered from top to bottom.
    levels = np.arange(height) if height > 1 else np.linspace(-0.45, 0.45, 13)
    x, y = np.tile(range(width), len(levels)), np.repeat(levels, width)
    words *= len(levels) // height
    clear = theme.translucent(theme.NEUTRAL, 0)
    return markers(x, y, clear, 10, "square", showlegend=False, hovertext=words, hoverinfo="text")


def _positions(found: LimitMap, positions: Sequence[Position], labels: Labels) -> list[Spec]:
    """A ring for each that has a limit on every axis, between the steps if it lies between them."""
    names: dict[tuple[float, float], list[str]] = {}
    for position in positions:
        if found.axes.keys() <= position.limits.keys():
            x, *y = (
                float(np.interp(position.limits[name], values, np.arange(len(values))))
                for name, values in found.axes.items()
            )
            names.setdefault((x, y[0] if y else 0), []).append(position.name)
    if not names:
        return []
    is_crowded = len(names) > _MOST_NAMED
    for place, (first, *others) in names.items():
        if not is_crowded:
            labels.name_point(short(first) + (f" +{len(others)}" if others else ""), *place)
    rings = _rings(list(names), "Chosen", 9 if is_crowded else 12)
    return [rings | {"name": "Positions", "showlegend": is_crowded}]


def _places(found: LimitMap, limits: Mapping[str, float]) -> tuple[int, int]:
    column, *row = (int(values.searchsorted(limits[name])) for name, values in found.axes.items())
    return column, row[0] if row else 0


def _rings(places: Sequence[tuple[float, float]], label: str, size: int) -> Spec:
    colour, symbol, _ = theme.RINGS[label]
    x, y = zip(*places, strict=True)
    ring = markers(x, y, colour, size, symbol, cliponaxis=False)
    ring["marker"]["line"] = {"width": 2.5}
    return ring | _INERT


def _outline(found: LimitMap, region: Region) -> Spec:
    (x0, y0), (x1, y1) = (
        _places(found, {name: ends[side] for name, ends in region.items()}) for side in (0, 1)
    )
    corners = {"x0": x0 - 0.5, "x1": x1 + 0.5, "y0": y0 - 0.5, "y1": y1 + 0.5}
    return {"type": "rect", "line": {"color": theme.ACCENT, "width": 2, "dash": "dash"}} | corners
