"""Charts that follow a slider, as SVG. Plotly takes several times as long to draw one again.

Places are percentages of the plot, so a drawing fits any width, and its text takes the page's
colour. Every text passes through `label`, `mark`, `rect` or `legend`, which escape it.
"""

from collections.abc import Iterable, Iterator
from html import escape
from typing import Any, NamedTuple

import numpy as np

from rsfeas.charts import theme
from rsfeas.core import round_numbers
from rsfeas.criteria import amount

GRID = 'stroke="currentColor" opacity="0.12"'
LETTER = 6.5
"""The width of a digit on an axis, in pixels."""

# Outlines of radius 1, by the marker names of the theme.
_SHAPES = {
    "circle": "M-1 0A1 1 0 1 0 1 0A1 1 0 1 0-1 0",
    "x": "M-.62-.62L.62.62M-.62.62L.62-.62",
    "diamond": "M0-.85L.85 0L0 .85L-.85 0Z",
    "square": "M-.9-.9H.9V.9H-.9Z",
    "hexagon": "M0-1.1L.95-.55V.55L0 1.1L-.95.55V-.55Z",
}


class Scale(NamedTuple):
    """From values to percentages. Values beyond an end are drawn at it."""

    first: float
    last: float
    log: bool = False

    def __call__(self, values: Any) -> Any:
        first, last = self.first, self.last
        values = np.clip(values, min(first, last), max(first, last))
        if self.log:
            first, last, values = np.log(first), np.log(last), np.log(values)
        return np.round(100 * (values - first) / (last - first), 2)


class Symbol(NamedTuple):
    style: theme.MarkerStyle
    radius: float

    @property
    def id(self) -> str:
        return f"{self.style.symbol}-{self.style.colour[1:]}-{self.radius:.1f}"

    @property
    def definition(self) -> str:
        colour, name, _ = self.style
        fill = colour if name == "circle" else "transparent"
        width = 0.35 if name == "x" else min(0.3, 2 / self.radius)
        # The unseen square makes the whole mark easy to point at.
        return (
            f'<defs><g id="{self.id}" transform="scale({self.radius:.1f})">'
            '<path d="M-1-1H1V1H-1Z" fill="transparent"/>'
            f'<path d="{_SHAPES[name.removesuffix("-open")]}" fill="{fill}" '
            f'stroke="{colour}" stroke-width="{width:.3f}"/></g></defs>'
        )


def mark(symbol: Symbol, x: float, y: float, system: int, tip: str) -> str:
    """A system's mark. The symbol's definition must be somewhere in the drawing."""
    place = f'href="#{symbol.id}" x="{x}%" y="{y}%"'
    return f'<use {place} data-system="{system}"><title>{escape(tip)}</title></use>'


def use(symbol: Symbol, x: float, y: float) -> str:
    """A mark that does not answer the pointer."""
    return f'<use href="#{symbol.id}" x="{x}%" y="{y}%" pointer-events="none"/>'


def ring(label: str, radius: float, x: float, y: float) -> str:
    symbol = Symbol(theme.RINGS[label], radius)
    return symbol.definition + use(symbol, x, y)


def label(
    words: str,
    x: float,
    y: float,
    dx: float = 0,
    dy: float = 0,
    anchor: str = "middle",
    **rest: str,
) -> str:
    style = {"fill": "currentColor", "opacity": "0.8"} | rest
    more = " ".join(f'{name}="{value}"' for name, value in style.items())
    place = f'x="{x}%" y="{y}%" dx="{dx}" dy="{dy}" text-anchor="{anchor}"'
    return f"<text {place} {more}>{escape(words)}</text>"


def upright(title: str, left: int) -> str:
    return placed(label(title, 0, 0, dy=-left, transform="rotate(-90)"), 0, 50)


def placed(part: str, x: float, y: float) -> str:
    """With its origin at this place, about which it can be turned."""
    return f'<svg x="{x}%" y="{y}%" style="overflow:visible">{part}</svg>'


def line(x1: float, y1: float, x2: float, y2: float, style: str = "") -> str:
    return f'<line x1="{x1}%" y1="{y1}%" x2="{x2}%" y2="{y2}%" {style}/>'


def rect(x1: float, y1: float, x2: float, y2: float, style: str = "", tip: str = "") -> str:
    """Between two opposite corners."""
    corner = f'x="{min(x1, x2)}%" y="{min(y1, y2)}%"'
    size = f'width="{abs(x2 - x1):.2f}%" height="{abs(y2 - y1):.2f}%"'
    title = f"<title>{escape(tip)}</title>" if tip else ""
    return f"<rect {corner} {size} {style}>{title}</rect>"


def stretched(shapes: Iterable[str]) -> str:
    """Paths cannot be placed in percentages, so they are drawn on a square that is stretched."""
    square = 'viewBox="0 0 100 100" preserveAspectRatio="none" style="overflow:visible"'
    return f"<svg {square}>{''.join(shapes)}</svg>"


def curve(xs: Iterable[float], ys: Iterable[float], style: str) -> str:
    fixed = 'fill="none" vector-effect="non-scaling-stroke"'
    return stretched([f'<polyline points="{_points(xs, ys)}" {style} {fixed}/>'])


def polygon(xs: Iterable[float], ys: Iterable[float], style: str) -> str:
    return stretched([f'<polygon points="{_points(xs, ys)}" {style}/>'])


def _points(xs: Iterable[float], ys: Iterable[float]) -> str:
    return " ".join(f"{x},{y}" for x, y in zip(xs, ys, strict=True))


class ValueAxis(NamedTuple):
    """An upright axis of amounts, with its grid."""

    scale: Scale
    title: str
    whole: bool = False
    """Whether only whole numbers are marked."""

    @property
    def ticks(self) -> list[float]:
        high, low, _ = self.scale
        inside = (tick for tick in round_numbers.across(low, high, 6) if low <= tick <= high)
        return [tick for tick in inside if not self.whole or float(tick).is_integer()]

    @property
    def width(self) -> int:
        """The margin that it needs, in pixels."""
        return 32 + round(LETTER * max((len(amount(tick)) for tick in self.ticks), default=0))

    def parts(self) -> Iterator[str]:
        for tick in self.ticks:
            yield line(0, self.scale(tick), 100, self.scale(tick), GRID)
            yield label(amount(tick), 0, self.scale(tick), -5, 4, "end")
        yield upright(self.title, self.width - 12)


def plot(parts: Iterable[str], about: str, height: int, margins: tuple[int, int, int]) -> str:
    """A plot of this outer height, with margins above, below and to its left for labels."""
    top, bottom, left = margins
    return (
        f'<div style="padding:{top}px 8px {bottom}px {left}px;font-size:12px">'
        f'<svg role="img" aria-label="{escape(about)}" width="100%" '
        f'height="{height - top - bottom}" style="display:block;overflow:visible">'
        f"{''.join(parts)}</svg></div>"
    )


def swatch(style: str) -> str:
    """A legend's key for an area."""
    return f'<rect x="1" y="1" width="14" height="14" {style}/>'


def dash(style: str) -> str:
    """A legend's key for a line."""
    return f'<line x2="16" y1="8" y2="8" {style}/>'


Key = tuple[theme.MarkerStyle | str | None, str]
"""A marker, a `swatch` or a `dash`, and its meaning."""


def legend(entries: Iterable[Key]) -> str:
    def key(drawn: theme.MarkerStyle | str) -> str:
        if not isinstance(drawn, str):
            symbol = Symbol(drawn, 6)
            drawn = f'{symbol.definition}<use href="#{symbol.id}" x="8" y="8"/>'
        return f'<svg width="19" height="16" style="flex:none">{drawn}</svg>'

    items = (
        f'<span style="display:flex">{key(marker) if marker else ""}{escape(words)}</span>'
        for marker, words in entries
    )
    style = "display:flex;flex-wrap:wrap;gap:2px 12px;font-size:12.5px;line-height:16px"
    return f'<div style="{style}">{"".join(items)}</div>'
