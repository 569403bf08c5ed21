"""Words on a grid of cells, each placed where it hides no other."""

from collections.abc import Callable

import numpy as np

from rsfeas.charts import svg
from rsfeas.charts.figures import stretches
from rsfeas.charts.limit_axes import Cells
from rsfeas.core.compiled import Flags, Ints

_MOST_AREAS = 14
# In pixels. The plot is this size on a laptop; on a larger screen labels only have more room.
_PLOT_WIDTH, _PLOT_HEIGHT, _LETTER, _LINE = 330, 250, 5.8, 16
_SHORTEST_UPRIGHT = 5
_INK = {"opacity": "1", "font-size": "10.5", "font-weight": "600"}


class Labels:
    def __init__(self, cells: Cells) -> None:
        self.parts: list[str] = []
        self._cells, (self._rows, self._columns) = cells, cells.found.cleared.shape
        self._cell = np.array([_PLOT_WIDTH / self._columns, _PLOT_HEIGHT / self._rows])
        self._centres, self._sizes = np.empty((0, 2)), np.empty((0, 2))

    def keep_clear(self, x: float, y: float, size: tuple[float, float] = (_LINE, _LINE)) -> None:
        self._centres = np.vstack([self._centres, self._cell * (x, y)])
        self._sizes = np.vstack([self._sizes, size])

    def name_point(self, name: str, column: float, row: float) -> None:
        """Above the point or, near the top, below it; and within the plot."""
        half, rise = self._length(name) / 2 / self._cell[0], _LINE / self._cell[1]
        x = min(max(column, half - 0.5), self._columns - 0.5 - half)
        self.keep_clear(column, row)
        for y in (row + rise, row - rise):
            is_inside = abs(y - (self._rows - 1) / 2) < self._rows / 2
            if is_inside and self._place(name, x, y, slant="italic"):
                return

    def name_areas(self, values: Ints, shown: Flags, name_of: Callable[[int], str]) -> None:
        """Name each of the commonest values inside its own area, if there is room."""
        distinct, sizes = np.unique(values[shown], return_counts=True)
        # In a single row, words stand clear of the marks along its middle.
        lift = 0.25 if self._rows == 1 else 0
        for value in distinct[np.argsort(-sizes, kind="stable")][:_MOST_AREAS].tolist():
            area, name = shown & (values == value), name_of(value)
            across, up = self._length(name) / self._cell
            if any(self._place(name, x, y + lift) for y, x in _spots(area, across)):
                continue
            for x, y in _spots(area.T, up) if len(name) >= _SHORTEST_UPRIGHT else ():
                if self._place(name, x, y, upright=True):
                    break

    @staticmethod
    def _length(name: str) -> float:
        return _LETTER * len(name) + 4

    def _place(
        self, name: str, x: float, y: float, slant: str = "normal", upright: bool = False
    ) -> bool:
        size = (_LINE, self._length(name)) if upright else (self._length(name), _LINE)
        room = (self._sizes + size) / 2
        apart = np.abs(self._centres - self._cell * (x, y)) >= room
        if not apart.any(axis=1).all():
            return False
        self.keep_clear(x, y, size)
        style = _INK | {"font-style": slant, "transform": f"rotate({-90 if upright else 0})"}
        words = svg.label(name, 0, 0, 0, 4, "middle", **style)
        self.parts.append(svg.placed(words, self._cells.across(x), self._cells.down(y)))
        return True


def _spots(area: Flags, length: float) -> list[tuple[int, float]]:
    """Each row and centre at which this many cells lie within the area, the most central first."""
    spots = [
        (row, float(centre))
        for row in np.flatnonzero(area.any(axis=1)).tolist()
        for first, last in stretches(area[row])
        if (slack := (last - first + 1 - length) / 2) >= 0
        for centre in (first + last) / 2 + slack * np.array([0, -0.5, 0.5, -1, 1])
    ]
    middle = np.argwhere(area).mean(axis=0)
    return sorted(spots, key=lambda spot: (spot[0] - middle[0]) ** 2 + (spot[1] - middle[1]) ** 2)
