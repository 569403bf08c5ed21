"""What the map over limits and the price of caution share: cells, axes, hatching and tips."""

import textwrap
from collections.abc import Iterable, Iterator

import numpy as np

from rsfeas.charts import svg, theme
from rsfeas.charts.figures import stretches
from rsfeas.core.compiled import Flags, Floats
from rsfeas.criteria import Constraint
from rsfeas.models.base import Simulator
from rsfeas.review.costs import cost_words
from rsfeas.review.limit_map import LimitMap
from rsfeas.selection.selector import NOBODY
from rsfeas.study import promises
from rsfeas.wording.text import capital, short

_TITLE_LETTERS, _AXIS_LETTERS = 40, 36  # what fits beside the plot on a laptop, and under it
_LINE, _LEGEND, _BOTTOM = 14, 34, 54
_PATTERNS = f"""<defs>
<pattern id="none-cleared" width="7" height="7" patternUnits="userSpaceOnUse">
<path d="M0 0L7 7M0 7L7 0" stroke="{theme.INFEASIBLE}" opacity="0.45"/></pattern>
<pattern id="undecided" width="6" height="6" patternUnits="userSpaceOnUse">
<circle cx="3" cy="3" r="1.1" fill="{theme.NEUTRAL}"/></pattern></defs>"""


class Cells:
    """A map's thresholds as evenly spaced cells. Its first row is at the bottom."""

    def __init__(self, found: LimitMap) -> None:
        self.found = found
        rows, columns = found.cleared.shape
        self.across, self.down = svg.Scale(-0.5, columns - 0.5), svg.Scale(rows - 0.5, -0.5)
        self.xs: list[float] = self.across(np.arange(columns + 1) - 0.5).tolist()
        self.ys: list[float] = self.down(np.arange(rows + 1) - 0.5).tolist()

    def box(self, columns: tuple[int, int], rows: tuple[int, int], *how: str) -> str:
        """From the first of each to the last, with a style and tip as for `svg.rect`."""
        (left, right), (bottom, top) = columns, rows
        return svg.rect(self.xs[left], self.ys[bottom], self.xs[right + 1], self.ys[top + 1], *how)

    def area(self, shown: Flags, style: str) -> str:
        boxes = (
            self.box(columns, (row, row))
            for row in np.flatnonzero(shown.any(axis=1)).tolist()
            for columns in stretches(shown[row])
        )
        return f'<g {style} shape-rendering="crispEdges">{"".join(boxes)}</g>'

    def hatching(self, is_open: Flags) -> tuple[list[str], list[svg.Key]]:
        """Told apart by their pattern as well as their colour."""
        kinds = [
            (shown, f'fill="url(#{name})"', words)
            for shown, name, words in (
                (self.found.ruled_out, "none-cleared", "None cleared"),
                (is_open, "undecided", "Undecided"),
            )
            if shown.any()
        ]
        areas = [self.area(shown, style) for shown, style, _ in kinds]
        return [_PATTERNS, *areas], [(svg.swatch(style), words) for _, style, words in kinds]

    def targets(self, model: Simulator) -> Iterator[str]:
        """Unseen, and drawn last: each cell's tip, and its number for a click."""
        yield '<g fill="transparent">'
        for cell, ((row, column), tip) in enumerate(_tips(model, self.found)):
            yield self.box((column, column), (row, row), f'data-cell="{cell}"', tip)
        yield "</g>"

    def bottom_axis(self) -> Iterator[str]:
        constraint, values = self._axis(0)
        widest = max(len(constraint.format(value)) for value in values[[0, -1]])
        for place, words in _ticks(constraint, values, _AXIS_LETTERS / (widest + 1)):
            yield svg.label(words, self.across(place), 100, dy=16)
        for line, words in enumerate(_title(constraint)):
            yield svg.label(words, 50, 100, dy=34 + _LINE * line)

    def left_axis(self) -> tuple[list[str], int]:
        """With the margin that it needs."""
        if len(self.found.axes) == 1:
            return [], 20
        constraint, values = self._axis(1)
        ticks, title = _ticks(constraint, values, 11), _title(constraint)
        parts = [svg.label(words, 0, self.down(place), -5, 4, "end") for place, words in ticks]
        left = 14 + round(svg.LETTER * max(len(words) for _, words in ticks))
        parts += [svg.upright(words, left + _LINE * line) for line, words in enumerate(title[::-1])]
        return parts, left + _LINE * len(title)

    def _axis(self, order: int) -> tuple[Constraint, Floats]:
        name, values = list(self.found.axes.items())[order]
        return self.found.table.settings.constraints[name], values


def chart(parts: Iterable[str], keys: list[svg.Key], about: str, height: int, left: int) -> str:
    """The legend has room for two lines, so that charts side by side line up."""
    room = f"display:flex;align-items:flex-end;min-height:{_LEGEND}px"
    legend = f'<div style="{room}">{svg.legend(keys)}</div>'
    return legend + svg.plot(parts, about, height - _LEGEND, (8, _BOTTOM, left))


def _title(constraint: Constraint) -> list[str]:
    """On one line, or on two of about the same length."""
    words = f"{short(capital(constraint.words), 64)}, {constraint.side}"
    if len(words) <= _TITLE_LETTERS:
        return [words]
    widths = range(len(words) // 2, len(words))
    return next(lines for width in widths if len(lines := textwrap.wrap(words, width)) <= 2)


def _ticks(constraint: Constraint, values: Floats, most: float) -> list[tuple[int, str]]:
    """The places of the roundest thresholds that fit, with their words."""
    names, ticks = [constraint.format(value) for value in values], list[int]()
    digits = [f"{abs(value):.6e}"[:8].rstrip("0.") for value in values]
    for place in sorted(
        range(len(values)), key=lambda at: (digits[at] not in "125", len(digits[at]))
    ):
        if all(abs(place - other) >= len(values) / most for other in ticks):
            ticks.append(place)
    return [(place, names[place]) for place in sorted(ticks)]


def _tips(model: Simulator, found: LimitMap) -> Iterator[tuple[tuple[int, int], str]]:
    """Each row and column, with what is known there."""
    settings, objective = found.table.settings, found.table.settings.objective
    across, *up = (
        [f"{name} {settings.constraints[name].format(value)}" for value in values]
        for name, values in found.axes.items()
    )
    systems = set(found.cheapest.ravel().tolist()) - {NOBODY}
    costs = {one: cost_words(objective, found.costs[one]) for one in systems if objective}
    for row, column in np.ndindex(found.cleared.shape):
        where = f"{across[column]}, {up[0][row]}" if up else across[column]
        tip = f"{where}\n{found.cleared[row, column]:,} cleared"
        if undecided := found.undecided[row, column]:
            tip += f", {undecided:,} undecided"
        if objective and (system := int(found.cheapest[row, column])) != NOBODY:
            best = capital(promises.best_word(objective))
            is_sure = found.picked[row, column] and found.picks_covered
            claim = best if is_sure else f"{best} so far, not certified"
            tip += f"\n{claim}: {model.names[system]}, {costs[system]}"
        yield (row, column), tip
