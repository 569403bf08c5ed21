"""Units period by period, as the pictures of sales and stock show them."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from rsfeas.charts import svg, theme
from rsfeas.core.compiled import Floats

_AXIS_LETTERS = 36
_MOST_TIPS = 1000


class Periods:
    """Each layer has values from the first period on, with NaN for none. It joins the legend."""

    def __init__(self, names: Sequence[str], values: ArrayLike, title: str) -> None:
        """`values` must span all that will be drawn."""
        low, high = np.nanmin(values, initial=0), np.nanmax(values, initial=0)
        self._names, self._across = names, svg.Scale(0, len(names))
        self._up = svg.ValueAxis(svg.Scale(high + (high - low) / 20 or 1, low), title)
        self._parts, self._keys = list(self._up.parts()), list[svg.Key]()

    def bars(self, words: str, values: Floats, style: str) -> None:
        at, ys = self._known(values)
        lefts, rights, zero = self._across(at + 0.1), self._across(at + 0.9), self._up.scale(0)
        corners = zip(lefts, rights, ys, strict=True)
        moves = "".join(f"M{left} {zero}V{top}H{right}V{zero}" for left, right, top in corners)
        self._add(at, svg.stretched([f'<path d="{moves}" {style}/>']), svg.swatch(style), words)

    def marks(self, words: str, values: Floats, marker: theme.MarkerStyle) -> None:
        at, ys = self._known(values)
        symbol, xs = svg.Symbol(marker, 3.5 if len(at) < 60 else 1.8), self._across(at + 0.5)
        marks = (svg.use(symbol, x, y) for x, y in zip(xs, ys, strict=True))
        self._add(at, symbol.definition + "".join(marks), marker, words)

    def steps(self, words: str, values: Floats, style: str) -> None:
        """Unlike a line through the periods' middles, these show for a single period too."""
        at, ys = self._known(values)
        self._add(at, svg.curve(self._corners(at), ys.repeat(2), style), svg.dash(style), words)

    def band(self, words: str, low: Floats, high: Floats, style: str) -> None:
        (at, bottom), (_, top) = self._known(low), self._known(high)
        xs, ys = self._corners(at), np.append(top, bottom[::-1]).repeat(2)
        self._add(at, svg.polygon([*xs, *xs[::-1]], ys, style), svg.swatch(style), words)

    def drawn(self, about: str, tips: Iterable[str], title: str, height: int) -> str:
        """With a tip for each period, and the title of their axis if it needs one."""
        names, parts = self._names, list(self._parts)
        for at, tip in enumerate(tips) if len(names) <= _MOST_TIPS else ():
            left, right = self._across([at, at + 1])
            parts.append(svg.rect(left, 0, right, 100, 'opacity="0"', f"{names[at]}: {tip}"))
        step = -(-len(names) // max(_AXIS_LETTERS // (max(map(len, names)) + 1), 1))
        for at in range((step - 1) // 2, len(names), step):
            parts.append(svg.label(names[at], self._across(at + 0.5), 100, dy=16))
        parts.append(svg.label(title, 50, 100, dy=34))
        margins = (8, 40 if title else 22, self._up.width)
        return svg.legend(self._keys) + svg.plot(parts, about, height - 18, margins)

    def _known(self, values: Floats) -> tuple[np.ndarray, Floats]:
        at = np.flatnonzero(np.isfinite(values))
        return at, self._up.scale(values[at])

    def _corners(self, at: np.ndarray) -> Floats:
        corners: Floats = self._across(np.add.outer(at, [0, 1]).ravel())
        return corners

    def _add(self, at: np.ndarray, part: str, key: theme.MarkerStyle | str, words: str) -> None:
        if len(at):
            self._parts.append(part)
            self._keys.append((key, words))


def only(shown: ArrayLike, values: ArrayLike) -> Floats:
    """A layer's values where it is shown."""
    return np.where(shown, values, np.nan)
