"""A search closing in: on a map of two settings, and along the range of each. All is predicted."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from rsfeas.charts import svg, theme
from rsfeas.charts.figures import stretches
from rsfeas.core import round_numbers
from rsfeas.core.compiled import Flags, Floats
from rsfeas.criteria import amount
from rsfeas.models.designs import Setting, Space, value_text
from rsfeas.searching.snapshot import SearchSnapshot
from rsfeas.wording import text

_MOST_DOTS = 400
_STEPS = 50
_LATEST = theme.SERIES[0]
_BEYOND_REGION = 0.3
_BEST = svg.Symbol(theme.MarkerStyle(theme.ACCENT, "diamond-open"), 11)
_KEYS = [
    (theme.MarkerStyle(theme.NEUTRAL, "circle"), "Tried earlier"),
    (theme.MarkerStyle(_LATEST, "circle"), "Tried in the last round"),
    (_BEST.style, "Best so far, not certified"),
    (theme.MarkerStyle(theme.FEASIBLE, "square-open"), "Predicted to meet the limits"),
    (theme.MarkerStyle(theme.INFEASIBLE, "square-open"), "Predicted not to"),
]


class _Axis:
    """A setting's range as percentages. Each choice or whole number has a cell around it."""

    def __init__(self, setting: Setting, upward: bool = False) -> None:
        self.setting = setting
        pad = 0.5 if setting.whole or setting.low == setting.high else 0
        ends = (setting.low - pad, setting.high + pad)
        self.scale = svg.Scale(*(ends[::-1] if upward else ends))

    def __call__(self, values: Iterable[Any]) -> Floats:
        setting = self.setting
        return self.scale(np.array([*map(setting.place if setting.options else float, values)]))

    def cell_edges(self, values: list[Any]) -> Floats:
        at, ends = self(values), self.scale(np.array([-np.inf, np.inf]))
        return np.concatenate([ends[:1], (at[1:] + at[:-1]) / 2, ends[1:]]).round(2)

    def ticks(self, most: int) -> list[tuple[str, float]]:
        setting = self.setting
        if setting.options:
            shown = setting.options[:: -(-len(setting.options) // most)]
            names = [text.short(value_text(option), 12) for option in shown]
            return list(zip(names, self(shown), strict=True))
        low, high = setting.low, setting.high
        values = round_numbers.across(low, high, most) if low < high else [low]
        values = [v for v in values if low <= v <= high and (v % 1 == 0 or not setting.whole)]
        return [(amount(value, 12), self.scale(value)) for value in values]


def search_legend(now: SearchSnapshot) -> str:
    return svg.legend(_KEYS if now.limits else _KEYS[:-2])


def search_map(now: SearchSnapshot, x: str, y: str, height: int = 330) -> str:
    """The boundary is where the other settings are as in the best so far."""
    settings, tried, best = Space(now.ranges).settings, now.tried, now.best
    assert tried is not None and best is not None
    across, up = _Axis(settings[x]), _Axis(settings[y], upward=True)
    shapes: list[str] = []
    if now.limits:
        grid = now.slice(x, y, _STEPS)
        is_near = np.outer(_is_near(now, y, grid.y), _is_near(now, x, grid.x))
        breach = np.where(is_near, grid.predicted.breach, np.nan)
        shapes += _area(breach <= 0, breach > 0, across.cell_edges(grid.x), up.cell_edges(grid.y))
    shapes += _dots(across(tried.settings[x]), up(tried.settings[y]), tried.round == now.rounds)
    parts = [svg.stretched(shapes), _frame(), _best(across([best[x]])[0], up([best[y]])[0], best)]
    parts += [svg.label(words, at, 100, dy=16) for words, at in across.ticks(6)]
    parts += [svg.label(words, 0, at, -5, 4, "end") for words, at in up.ticks(6)]
    parts += [svg.label(text.short(x, 44), 50, 100, dy=36), svg.upright(text.short(y, 44), 54)]
    return svg.plot(parts, f"Designs tried, by {x} and {y}", height, (8, 42, 66))


def search_strips(now: SearchSnapshot) -> str:
    """A strip for each setting. Its rounds run downwards, so the dots narrow like a funnel."""
    tried, best, strips = now.tried, now.best, []
    assert tried is not None and best is not None
    varied = [one for one in Space(now.ranges).settings.values() if one.low < one.high]
    height = int(np.clip(380 // len(varied), 58, 170))
    depth = (100 * (tried.round - 0.5) / now.rounds).round(1)
    for setting in varied:
        name, across, shapes = setting.name, _Axis(setting), list[str]()
        if now.limits:
            values, predicted = now.along(name, _STEPS)
            breach = np.where(_is_near(now, name, values), predicted.breach, np.nan)[None]
            shapes += _area(breach <= 0, breach > 0, across.cell_edges(values), np.array([0, 100]))
        shapes += _dots(across(tried.settings[name]), depth, tried.round == now.rounds, 3)
        parts = [svg.stretched(shapes), _frame(), _best(across([best[name]])[0], 80, best)]
        parts += [svg.label(words, at, 100, dy=13) for words, at in across.ticks(5)]
        parts.append(svg.label(text.short(name, 13), 0, 50, -8, 4, "end", opacity="1"))
        strips.append(svg.plot(parts, f"Values of {name} tried", height, (4, 20, 88)))
    return "".join(strips)


def _is_near(now: SearchSnapshot, name: str, values: list[Any]) -> Flags:
    """Far from where the search is looking, predictions are too rough to be drawn."""
    if isinstance(looking := now.regions[0][name], list):
        return np.ones(len(values), dtype=bool)
    low, high = looking
    margin = max(_BEYOND_REGION * (high - low), np.diff(values).max(initial=0))
    return (low - margin <= np.array(values)) & (np.array(values) <= high + margin)


def _area(within: Flags, beyond: Flags, xs: Floats, ys: Floats) -> Iterator[str]:
    """The cells within the limits and those beyond them, and a line where they touch."""
    for shown, colour in ((within, theme.FEASIBLE), (beyond, theme.INFEASIBLE)):
        cells = [
            f"M{xs[first]} {ys[row]}H{xs[last + 1]}V{ys[row + 1]}H{xs[first]}Z"
            for row in range(len(shown))
            for first, last in stretches(shown[row])
        ]
        yield f'<path d="{"".join(cells)}" fill="{colour}" opacity="0.2"/>'
    beside = within[:, 1:] & beyond[:, :-1] | within[:, :-1] & beyond[:, 1:]
    above = within[1:] & beyond[:-1] | within[:-1] & beyond[1:]
    edges = [f"M{xs[column + 1]} {ys[row]}V{ys[row + 1]}" for row, column in np.argwhere(beside)]
    edges += [f"M{xs[column]} {ys[row + 1]}H{xs[column + 1]}" for row, column in np.argwhere(above)]
    yield _strokes(edges, theme.FEASIBLE, 2, 1, "boundary")


def _dots(xs: Floats, ys: Floats, is_latest: Flags, size: float = 4) -> Iterator[str]:
    for shown, colour, opacity in ((~is_latest, theme.NEUTRAL, 0.5), (is_latest, _LATEST, 0.9)):
        rows = np.flatnonzero(shown)
        rows = rows[:: len(rows) // _MOST_DOTS + 1]
        yield _strokes([f"M{xs[row]} {ys[row]}h0" for row in rows], colour, size, opacity, "tried")


def _strokes(moves: list[str], colour: str, width: float, opacity: float, part: str) -> str:
    style = f'stroke="{colour}" stroke-width="{width}" opacity="{opacity}" stroke-linecap="round"'
    fixed = 'fill="none" vector-effect="non-scaling-stroke"'
    return f'<path data-part="{part}" d="{"".join(moves)}" {style} {fixed}/>'


def _frame() -> str:
    return '<rect width="100%" height="100%" fill="none" stroke="currentColor" opacity="0.25"/>'


def _best(x: float, y: float, design: object) -> str:
    return _BEST.definition + svg.mark(_BEST, x, y, 0, f"Best so far, not certified: {design}")
