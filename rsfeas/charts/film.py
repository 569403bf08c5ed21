"""What the player shows: panels that share one clock, and layers revealed as it advances.

Every `x` is a time on that clock, in rising order. Text is drawn as typed, so it is not escaped.
In a path NaN leaves a gap, and an infinite value runs off the edge.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from numpy.typing import ArrayLike

from rsfeas.charts.theme import NEUTRAL, SERIES

REPLAYED = "Replayed from earlier runs"


class Line(NamedTuple):
    """A path. Layers with a label are listed in the plot's legend."""

    x: ArrayLike
    y: ArrayLike
    colour: str = SERIES[0]
    label: str = ""
    step: bool = False  # hold each value until the next
    dashed: bool = False
    width: float = 1.5
    opacity: float = 1.0
    whole: bool = False  # drawn in full from the start


class Range(NamedTuple):
    """The area between two paths, such as an interval closing in."""

    x: ArrayLike
    lower: ArrayLike
    upper: ArrayLike
    colour: str = SERIES[0]
    label: str = ""
    step: bool = False


class Rule(NamedTuple):
    """A horizontal line, labelled where no path runs, or else in the legend."""

    y: float
    colour: str = NEUTRAL
    label: str = ""
    dashed: bool = False


class Zone(NamedTuple):
    """A horizontal band, labelled as a `Rule` is."""

    lower: float
    upper: float
    colour: str = NEUTRAL
    label: str = ""


class Marker(NamedTuple):
    """A point that appears at its moment. A verdict sets both its shape and its colour."""

    x: float
    y: float
    label: str = ""
    verdict: str | None = None
    whole: bool = False  # shown from the start


class Moment(NamedTuple):
    """A vertical mark that appears when the clock reaches it, named above the plot."""

    x: float
    label: str = ""
    colour: str = NEUTRAL


class Stretch(NamedTuple):
    """A shaded span of time, named above the plot."""

    start: float
    end: float
    label: str = ""
    colour: str = NEUTRAL
    whole: bool = False  # shown from the start


Layer = Line | Range | Rule | Zone | Marker | Moment | Stretch


class Plot(NamedTuple):
    """Layers against the clock, painted in order."""

    title: str
    layers: Sequence[Layer]
    limits: tuple[float, float]
    log: bool = False
    percent: bool = False
    ticks: Sequence[tuple[float, str]] = ()  # instead of round numbers
    weight: float = 1.0  # its share of the column's height


class Strip(NamedTuple):
    """One name at a time: `names[i]` holds from `x[i]`, and None leaves a gap."""

    title: str
    x: ArrayLike
    names: Sequence[str | None]
    colours: Mapping[str | None, str]


class Bars(NamedTuple):
    """Shares that change: `values[i]`, one entry a name, holds from `x[i]`."""

    title: str
    names: Sequence[str]
    x: ArrayLike
    values: ArrayLike
    colours: Sequence[str]
    targets: ArrayLike = ()
    target_label: str = ""


class Cell(NamedTuple):
    """Undecided until the first of its `changes`, which are (time, verdict). Row 0 is lowest."""

    name: str
    column: int
    row: int
    changes: Sequence[tuple[float, str]] = ()


class VerdictMap(NamedTuple):
    """Cells that change verdict. A click reports the cell's index."""

    title: str
    cells: Sequence[Cell]
    columns: Sequence[str] = ()
    rows: Sequence[str] = ()
    column_title: str = ""
    row_title: str = ""
    chosen: int | None = None
    ringed: int | None = None


Panel = Plot | Strip | Bars | VerdictMap


class Film(NamedTuple):
    """`panels` are stacked on the left, and `side` on the right.

    The player keeps its place while `id` stays the same, and starts again when it changes.
    """

    id: str
    panels: Sequence[Panel]
    end: float
    side: Sequence[Panel] = ()
    side_share: float = 0.32
    captions: Sequence[tuple[float, str]] = ()  # each holds from its time until the next
    clock: str = "Replications"
    start: float = 0.0  # on a log clock, 0 stands for 1
    log: bool = False
    stops: Sequence[float] = ()  # where stepping halts; by default at events and every 1%
    seconds: float = 12.0  # the running time at normal speed
    height: int = 400
    autoplay: bool = True
    growing: bool = False  # more is on its way, so wait at the end instead of stopping
