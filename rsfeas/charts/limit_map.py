"""The map over limits: how many systems are cleared at each point, or which is cheapest."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from rsfeas.charts import svg, theme
from rsfeas.charts.limit_axes import Cells, chart
from rsfeas.charts.map_labels import Labels
from rsfeas.core import round_numbers
from rsfeas.models.base import Simulator
from rsfeas.review.limit_map import LimitMap
from rsfeas.review.notes import Position
from rsfeas.selection.selector import NOBODY
from rsfeas.wording.text import capital, short

Region = Mapping[str, tuple[float, float]]

_HUES, _MOST_BANDS = 6, 5
_MOST_NAMED = 8
_SURE, _UNSURE = 0.6, 0.18
"""How strong a system's hue is where it is the pick, and where it only looks best."""
_OUTLINE = f'fill="none" stroke="{theme.ACCENT}" stroke-width="2" stroke-dasharray="7 5"'


def limit_map_chart(
    model: Simulator,
    found: LimitMap,
    limits: Mapping[str, float],
    *,
    by_cheapest: bool = False,
    positions: Sequence[Position] = (),
    region: Region | None = None,
    height: int = 360,
) -> str:
    """Its cells are numbered row by row, as `found.cleared.flat` is."""
    cells, (column, row) = Cells(found), _places(found, limits)
    parts, keys = _by_cheapest(cells) if by_cheapest else _by_count(cells, model.noun[1])
    hatched, hatch_keys = cells.hatching(found.pick_open if by_cheapest else found.undecided > 0)
    parts += hatched
    keys += [*hatch_keys, (theme.RINGS["Pick"], "Your limits")]
    if region:
        first, last = (
            _places(found, {name: ends[side] for name, ends in region.items()}) for side in (0, 1)
        )
        parts.append(cells.box((first[0], last[0]), (first[1], last[1]), _OUTLINE))
    parts.append(svg.ring("Pick", 9, cells.across(column), cells.down(row)))

    labels, named = Labels(cells), _position_places(found, positions)
    labels.keep_clear(column, row)
    is_crowded = len(named) > _MOST_NAMED
    for (x, y), (name, *others) in named.items():
        parts.append(svg.ring("Chosen", 4.5 if is_crowded else 6, cells.across(x), cells.down(y)))
        if not is_crowded:
            labels.name_point(short(name) + (f" +{len(others)}" if others else ""), x, y)
    if is_crowded:
        keys.append((theme.RINGS["Chosen"], "Positions"))
    if by_cheapest:  # Only a pick is named. The tips tell the rest.
        sure = found.picked & found.picks_covered
        labels.name_areas(found.cheapest, sure, lambda system: short(model.names[system]))

    left_axis, left = cells.left_axis()
    parts += [*labels.parts, *cells.bottom_axis(), *left_axis, *cells.targets(model)]
    shown = f"The best {model.noun[0]}" if by_cheapest else f"{capital(model.noun[1])} cleared"
    return chart(parts, keys, f"{shown} at other limits", height, left)


def count_bands(most: int) -> list[tuple[int, int]]:
    """The least and the most of each band of counts, from 1 up. Shades closer than these blur."""
    firsts = list(range(1, most + 1))
    if most > _MOST_BANDS:
        rounded = [int(one) for one in round_numbers.ladder((1, 2, 5), range(7)) if one <= most]
        places = np.linspace(0, len(rounded) - 1, min(len(rounded), _MOST_BANDS)).round()
        firsts = [rounded[int(place)] for place in places]
    return [(first, beyond - 1) for first, beyond in pairwise([*firsts, most + 1])]


def _by_count(cells: Cells, nouns: str) -> tuple[list[str], list[svg.Key]]:
    cleared = cells.found.cleared
    bands = count_bands(int(cleared.max()))
    parts, keys = list[str](), list[svg.Key]()
    for (least, most), opacity in zip(bands, np.linspace(0.22, 0.72, len(bands)), strict=True):
        if (shown := (least <= cleared) & (cleared <= most)).any():
            style = f'fill="{theme.FEASIBLE}" opacity="{opacity:.2f}"'
            parts.append(cells.area(shown, style))
            keys.append((svg.swatch(style), f"{least:,}–{most:,}" if most > least else f"{most:,}"))
    return parts, [(None, f"{capital(short(nouns))} cleared:"), *keys] if keys else []


def _by_cheapest(cells: Cells) -> tuple[list[str], list[svg.Key]]:
    """A hue for each system, strong where it is the pick, and a line between them."""
    found = cells.found
    systems, places = np.unique(found.cheapest, return_inverse=True)
    rank = np.argsort(np.argsort(found.costs[systems]))[places].reshape(found.cheapest.shape)
    sure = found.picked & found.picks_covered
    parts, keys = list[str](), list[svg.Key]()
    for shown, opacity, words in (
        (sure, _SURE, "Strong: the pick"),
        ((found.cheapest != NOBODY) & ~sure, _UNSURE, "Pale: the best so far"),
    ):
        styles = [f'fill="{theme.series(hue)}" opacity="{opacity}"' for hue in range(_HUES)]
        parts += [cells.area(shown & (rank % _HUES == hue), styles[hue]) for hue in range(_HUES)]
        if shown.any():
            keys.append((svg.swatch(styles[0]), words))
    return [*parts, f'<g stroke="{theme.NEUTRAL}">', *_borders(cells), "</g>"], keys


def _borders(cells: Cells) -> Iterator[str]:
    cheapest, xs, ys = cells.found.cheapest, cells.xs, cells.ys
    for row, column in np.argwhere(np.diff(cheapest, axis=1)).tolist():
        yield svg.line(xs[column + 1], ys[row], xs[column + 1], ys[row + 1])
    for row, column in np.argwhere(np.diff(cheapest, axis=0)).tolist():
        yield svg.line(xs[column], ys[row + 1], xs[column + 1], ys[row + 1])


def _position_places(
    found: LimitMap, positions: Sequence[Position]
) -> dict[tuple[float, float], list[str]]:
    """The names of those that have a limit on every axis, by their place among the steps."""
    names: dict[tuple[float, float], list[str]] = {}
    for position in positions:
        if found.axes.keys() <= position.limits.keys():
            x, *y = (
                float(np.interp(position.limits[name], values, np.arange(len(values))))
                for name, values in found.axes.items()
            )
            names.setdefault((x, y[0] if y else 0), []).append(position.name)
    return names


def _places(found: LimitMap, limits: Mapping[str, float]) -> tuple[int, int]:
    column, *row = (int(values.searchsorted(limits[name])) for name, values in found.axes.items())
    return column, row[0] if row else 0
