"""The map over limits: how many systems are cleared at each point, or which is cheapest."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from rsfeas import promises, text
from rsfeas.charts import theme
from rsfeas.compiled import Flags, Floats, Ints
from rsfeas.criteria import Constraint
from rsfeas.models.base import Simulator
from rsfeas.review.comparison import capital
from rsfeas.review.costs import cost_words
from rsfeas.review.limit_map import LimitMap
from rsfeas.review.notes import Position
from rsfeas.selection.selector import NOBODY

Region = Mapping[str, tuple[float, float]]
Plain = dict[str, Any]

_MOST_LABELS = 7
_HUES = 6
_SEEN = {"opacity": 1}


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
        _ring(found, limits, "Your limits", theme.ring("Pick", 17)),
    ]
    labels = _labels(model, found) if by_cheapest else _counts(found)
    for position in positions:
        if all(position.limits.get(name) in values for name, values in found.axes.items()):
            ring = _ring(found, position.limits, "", theme.ring("Chosen", 12))
            traces.append(ring | {"showlegend": False})
            words = f"<i>{text.plotly(short(position.name))}</i>"
            labels.append(_label(words, ring["x"][0], ring["y"][0], found) | {"yshift": 16})
    constraints = found.table.settings.constraints
    across, *up = (limit_axis(constraints[name], values) for name, values in found.axes.items())
    return theme.figure(
        traces,
        height,
        xaxis=across,
        yaxis=up[0] if up else {"visible": False, "range": [-0.5, 0.5], "fixedrange": True},
        annotations=labels,
        shapes=[_outline(found, region)] if region else [],
        legend=theme.layout()["legend"] | {"itemsizing": "constant", "itemclick": False},
        hovermode="closest",
        # Streamlit reports clicks or boxes, never both at once.
        **({"dragmode": "select"} if drawing else {"dragmode": False, "clickmode": "event+select"}),
        selectdirection="any" if up else "h",
    )


def limit_axis(constraint: Constraint, values: Floats) -> Plain:
    """An axis of places 0, 1, 2…, with ticks at the roundest thresholds that fit."""
    names, ticks = [constraint.format(value) for value in values], list[int]()
    digits = [f"{abs(value):.6e}"[:8].rstrip("0.") for value in values]
    for place in sorted(
        range(len(values)), key=lambda at: (digits[at] not in "125", len(digits[at]))
    ):
        if all(abs(place - other) >= len(values) / 11 for other in ticks):
            ticks.append(place)
    side = "at most" if constraint.sign > 0 else "at least"
    title = text.plotly(f"{short(capital(constraint.words), 48)}, {side}")
    return {
        "title": {"text": title, "font": {"size": 12}, "standoff": 8},
        "tickvals": sorted(ticks),
        "ticktext": [names[place] for place in sorted(ticks)],
        "range": [-0.5, len(values) - 0.5],
        **{"fixedrange": True, "showgrid": False, "zeroline": False, "automargin": True},
    }


def point_words(model: Simulator, found: LimitMap, row: int, column: int) -> str:
    settings, limits = found.table.settings, found.limits_at(column, row)
    where = (f"{name} {settings.constraints[name].format(limits[name])}" for name in found.axes)
    undecided = found.undecided[row, column]
    lines = [
        f"<b>{text.plotly(', '.join(where))}</b>",
        f"{found.cleared[row, column]:,} cleared" + f", {undecided:,} undecided" * bool(undecided),
    ]
    if settings.objective and (system := found.cheapest[row, column]) != NOBODY:
        sure = found.picked[row, column] and found.picks_covered
        best = capital(promises.best_word(settings.objective))
        cost = cost_words(settings.objective, found.costs[system])
        claim = best if sure else f"{best} so far, not certified"
        lines.append(f"{claim}: {text.plotly(model.names[system])}, {cost}")
    return "<br>".join(lines)


def short(name: str, most: int = 22) -> str:
    return name if len(name) <= most else f"{name[: most - 9]}…{name[-8:]}"


def _fill(values: Floats, shown: Flags, colours: Sequence[str], top: float) -> Plain:
    return {
        "type": "heatmap",
        "z": np.where(shown, values.astype(object), np.array(None)).tolist(),
        "colorscale": [[at / (len(colours) - 1), colour] for at, colour in enumerate(colours)],
        **{"zmin": 0, "zmax": top, "showscale": False, "hoverinfo": "skip"},
    }


def _key(name: str, colour: str) -> Plain:
    marker = {"symbol": "square", "color": colour, "size": 12}
    return {"mode": "markers", "x": [None], "y": [None], "name": name, "marker": marker}


def _by_count(found: LimitMap) -> list[Plain]:
    most = int(found.cleared.max())
    shades = [theme.translucent(theme.FEASIBLE, opacity) for opacity in (0.18, 0.8)]
    fill = _fill(np.log(found.cleared.clip(min=1)), found.cleared > 0, shades, np.log(max(most, 2)))
    name = f"1 to {most:,} cleared" if most > 1 else "1 cleared"
    return [fill, _key(name, shades[most > 1])] if most else []


def _by_cheapest(found: LimitMap) -> list[Plain]:
    """A hue for each system, strong where it is the certified pick, and a line between them."""
    systems, places = np.unique(found.cheapest, return_inverse=True)
    rank = np.argsort(np.argsort(found.costs[systems]))[places].reshape(found.cheapest.shape)
    sure, traces = found.picked & found.picks_covered, []
    for shown, opacity in ((sure, 0.6), ((found.cheapest != NOBODY) & ~sure, 0.18)):
        hues = [theme.translucent(theme.series(index), opacity) for index in range(_HUES)]
        traces += [_fill(rank % _HUES, shown, hues, _HUES - 1)] * bool(shown.any())
    x, y = list[float | None](), list[float | None]()
    for row, column in np.argwhere(np.diff(found.cheapest, axis=1)).tolist():
        x += [column + 0.5, column + 0.5, None]
        y += [row - 0.5, row + 0.5, None]
    for row, column in np.argwhere(np.diff(found.cheapest, axis=0)).tolist():
        x += [column - 0.5, column + 0.5, None]
        y += [row + 0.5, row + 0.5, None]
    border = {"mode": "lines", "x": x, "y": y, "line": {"color": theme.NEUTRAL, "width": 1}}
    traces.append(border | {"hoverinfo": "skip", "showlegend": False})
    return traces + [_key("★ Certified", theme.translucent(theme.series(0), 0.6))] * bool(
        sure.any()
    )


def _marks(where: Flags, verdict: str, name: str) -> Plain:
    rows, columns = np.nonzero(where)
    look, size = theme.VERDICTS[verdict], 5 if len(where) > 1 else 9
    return {
        **{"mode": "markers", "x": columns.tolist(), "y": rows.tolist(), "name": name},
        "marker": {"symbol": look.symbol, "color": look.colour, "size": size, "opacity": 0.7},
        "unselected": {"marker": {"opacity": 0.7}},
        "hoverinfo": "skip",
    }


def _targets(model: Simulator, found: LimitMap) -> Plain:
    """Unseen markers that take hovers and clicks, which a heatmap cannot report."""
    rows, columns = (part.ravel().tolist() for part in np.indices(found.cleared.shape))
    words = [point_words(model, found, *place) for place in zip(rows, columns, strict=True)]
    if len(found.cleared) == 1:
        # A single row is tall, so it is covered from top to bottom.
        heights = np.linspace(-0.45, 0.45, 13)
        rows, columns = np.repeat(heights, len(columns)).tolist(), columns * len(heights)
        words *= len(heights)
    return {
        **{"mode": "markers", "x": columns, "y": rows, "showlegend": False},
        "marker": {"symbol": "square", "size": 10, "color": theme.translucent(theme.NEUTRAL, 0)},
        "hovertext": words,
        "hoverinfo": "text",
    }


def _places(found: LimitMap, limits: Mapping[str, float]) -> list[int]:
    places = [int(values.searchsorted(limits[name])) for name, values in found.axes.items()]
    return [*places, 0][:2]


def _ring(found: LimitMap, limits: Mapping[str, float], name: str, marker: Plain) -> Plain:
    column, row = _places(found, limits)
    point = {"mode": "markers", "x": [column], "y": [row], "name": name, "marker": marker}
    return point | {"hoverinfo": "skip", "unselected": {"marker": _SEEN}, "cliponaxis": False}


def _outline(found: LimitMap, region: Region) -> Plain:
    (x0, y0), (x1, y1) = (
        _places(found, {name: ends[side] for name, ends in region.items()}) for side in (0, 1)
    )
    corners = {"x0": x0 - 0.5, "x1": x1 + 0.5, "y0": y0 - 0.5, "y1": y1 + 0.5}
    return {"type": "rect", "line": {"color": theme.ACCENT, "width": 2, "dash": "dash"}} | corners


def _label(words: str, column: float, row: float, found: LimitMap) -> Plain:
    share = (column + 0.5) / found.cleared.shape[1]
    anchor = "left" if share < 0.12 else "right" if share > 0.88 else "center"
    place = {"x": column, "y": row, "xanchor": anchor}
    return place | {"text": words, "showarrow": False, "font": {"size": 11}}


def _middles(areas: Ints, shown: Flags, apart: tuple[float, float]) -> list[tuple[int, int]]:
    """The middle cell of each of the largest areas, leaving out any too near an earlier one."""
    values, sizes = np.unique(areas[shown], return_counts=True)
    middles: list[tuple[int, int]] = []
    for value in values[np.argsort(-sizes, kind="stable")][: 4 * _MOST_LABELS]:
        cells = np.argwhere(shown & (areas == value))
        middle = cells[np.square(cells - cells.mean(axis=0)).sum(axis=1).argmin()]
        if all((np.abs(middle - other) / areas.shape >= apart).any() for other in middles):
            middles.append((int(middle[0]), int(middle[1])))
    return middles


def _counts(found: LimitMap) -> list[Plain]:
    """The count is written only where it is final."""
    final = (found.cleared > 0) & (found.undecided == 0)
    return [
        _label(f"<b>{found.cleared[row, column]:,}</b>", column, row or _lift(found), found)
        for row, column in _middles(found.cleared, final, (0.08, 0.08))
    ]


def _lift(found: LimitMap) -> float:
    """In a single row, words stand clear of the marks along its middle."""
    return 0.25 * (len(found.cleared) == 1)


def _labels(model: Simulator, found: LimitMap) -> list[Plain]:
    """Only certified picks are named; the rest are in the hover text."""
    flat, labels = len(found.cleared) == 1, []
    sure = found.picked & found.picks_covered
    for row, column in _middles(found.cheapest, sure, (0.06, 0.04 if flat else 0.28)):
        name = text.plotly(short(model.names[found.cheapest[row, column]]))
        label = _label(f"★ {name}", column, row or _lift(found), found)
        labels.append(label | {"textangle": -90, "xanchor": "center"} if flat else label)
    return labels[:_MOST_LABELS]
