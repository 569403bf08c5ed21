"""Pictures of a model and its data, before any verdict."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rsfeas.charts import svg, theme
from rsfeas.charts.periods import Periods, only
from rsfeas.core import round_numbers
from rsfeas.core.compiled import Floats, Ints
from rsfeas.criteria import Constraint, amount
from rsfeas.models.inventory.policies import Policy
from rsfeas.wording import text

_BINS = 30
_MOST_PERIODS = 400
_MOST_SCENARIOS = 300
_MOST_NAMED = 20
_MOST_DOTS = 3000
_MAIN = theme.SERIES[0]
_DOT = theme.MarkerStyle(theme.NEUTRAL, "circle")
_AXIS_LETTERS, _LINE = 36, 22


def stock_chart(
    path: pd.DataFrame, policy: Policy, points: pd.Series, period: str, height: int = 270
) -> str:
    """One run, from `InventoryModel.trajectory`, with each period's reorder point from `levels`."""
    path = path[path["period"] > 0].head(_MOST_PERIODS)
    stock, position, demand = (path[name].to_numpy() for name in ("on_hand", "position", "demand"))
    short = np.maximum(path["backorders"].to_numpy(), path["unmet"].to_numpy())
    level = points.loc[path["period"]].to_numpy()
    rule = "Base stock" if policy.kind == "base_stock" else "Reorder point"
    layers = {"Closing stock": stock, "Short": short, "Demand": demand, rule: level}
    if (position > stock).any():  # With a lead time, the reorder point is compared with this.
        layers["With orders due"] = position
    chart = Periods(
        list(map(str, path["period"])), [*(layers | {"Short": -short}).values()], "Units"
    )
    chart.bars("Closing stock", stock, f'fill="{_MAIN}" opacity="0.6"')
    chart.bars("Short", only(short > 0, -short), f'fill="{theme.INFEASIBLE}"')
    chart.marks("Demand", demand, _DOT)
    chart.steps(rule, level, f'stroke="{theme.ACCENT}" stroke-width="2" stroke-dasharray="3 3"')
    if "With orders due" in layers:
        chart.steps("With orders due", position, f'stroke="{theme.SERIES[3]}" stroke-width="2"')
    tips = (
        ", ".join(f"{name.lower()} {amount(values[at])}" for name, values in layers.items())
        for at in range(len(path))
    )
    return chart.drawn("Stock in one run", tips, text.capital(text.short(period)), height)


def histogram(values: Floats, constraint: Constraint, limit: float, height: int = 125) -> str:
    """An output's runs with the event's cut-off, or the limit on their average, drawn across."""
    if constraint.event:
        direction, level = constraint.event
        line, event, label = direction * level, direction * values > level, "cut-off"
    else:
        line, event, label = limit, np.zeros(len(values), dtype=bool), "limit"
    written = constraint.amount(line) if constraint.event else constraint.format(line)
    edges, shift = bin_edges(values, line), 0.0
    is_whole = edges[1] - edges[0] == 1 and bool(edges[0] % 1)
    if constraint.event and is_whole and line.is_integer():
        # The event is strict, so the line goes between two whole numbers.
        shift = direction / 2
    low, high = min(edges[0], line + shift), max(edges[-1], line + shift)
    rest, happened = (np.histogram(runs, edges)[0] for runs in (values[~event], values[event]))
    across, down = svg.Scale(low, high), svg.Scale((rest + happened).max(), 0)
    xs, parts = across(edges[:-1, None] + np.diff(edges)[:, None] * [0.04, 0.96]), []
    for under, counts, colour in (
        (0 * rest, rest, theme.NEUTRAL),
        (rest, happened, theme.INFEASIBLE),
    ):
        for at in np.flatnonzero(counts).tolist():
            bottom, top = down([under[at], under[at] + counts[at]])
            tip = f"{counts[at]:,} runs"
            parts.append(svg.rect(xs[at, 0], bottom, xs[at, 1], top, f'fill="{colour}"', tip))
    tick_words = constraint.format if constraint.in_percent and not constraint.event else amount
    room = _AXIS_LETTERS // (max(len(tick_words(low)), len(tick_words(high))) + 2)
    for tick in round_numbers.across(low, high, int(np.clip(room, 2, 6))):
        if low <= tick <= high and not (is_whole and tick % 1):
            parts.append(svg.label(tick_words(tick), across(tick), 100, dy=15))
    x = across(line + shift)
    parts.append(svg.line(x, 0, x, 100, f'stroke="{theme.ACCENT}" stroke-width="2"'))
    anchor = "start" if x < 25 else "end" if x > 75 else "middle"
    parts.append(
        svg.label(f"{label} {written}", x, 0, 0, -5, anchor, fill=theme.ACCENT, opacity="1")
    )
    return svg.plot(parts, f"The runs, and the {label}", height, (20, 20, 12))


def bin_edges(values: Floats, line: float) -> Floats:
    """A bin for each whole number if there are few; otherwise bins with an edge on the line."""
    low, high = values.min(), values.max()
    if high - low <= _BINS and np.all(values == np.rint(values)) and high < 2**50:
        return np.arange(low - 0.5, high + 1)
    width = max((high - low) / _BINS, max(abs(low), abs(high)) * 1e-9)
    first = low - (low - line) % width
    return first + width * np.arange(-1, _BINS + 3)


def demand_chart(history: pd.Series, used: int, period: str, height: int = 190) -> str:
    """The last `used` periods are in colour, and missing ones are marked on the axis."""
    index = history.index
    names = list((index.start_time if isinstance(index, pd.PeriodIndex) else index).astype(str))
    units, is_used = history.to_numpy(float), np.arange(len(history)) >= len(history) - used
    chart = Periods(names, units, f"Units a {text.short(period)}")
    chart.bars("Left out", only(~is_used, units), f'fill="{theme.NEUTRAL}"')
    chart.bars("Demand", only(is_used, units), f'fill="{_MAIN}"')
    chart.marks("Missing", only(np.isnan(units), 0), theme.VERDICTS["undecided"])
    tips = ("missing" if np.isnan(one) else amount(one) for one in units)
    return chart.drawn("The history of demand", tips, "", height)


def runs_chart(names: Sequence[str], system: Ints, values: Floats, height: int = 220) -> str:
    """The runs of each scenario around its average. Many scenarios are put in order of average."""
    counts = np.bincount(system)
    means = np.bincount(system, values) / counts
    is_named = len(names) <= _MOST_NAMED
    order = np.arange(len(names)) if is_named else np.argsort(means, kind="stable")
    shown = order[np.unique(np.linspace(0, len(order) - 1, _MOST_SCENARIOS).round().astype(int))]
    sizes = counts[shown].clip(max=_MOST_DOTS // len(shown))
    starts = (np.cumsum(counts) - counts)[shown]
    dots = np.concatenate([values[at : at + size] for at, size in zip(starts, sizes, strict=True)])
    known = np.append(dots, means[shown])
    known = known[np.isfinite(known)]
    low, high = (known.min(), known.max()) if len(known) else (0.0, 0.0)
    pad = max((high - low) / 20, 1e-9 * abs(high)) or 1
    up = svg.ValueAxis(svg.Scale(high + pad, low - pad), "")
    xs = svg.Scale(-0.6, len(shown) - 0.4)(np.arange(len(shown)))
    run = svg.Symbol(_DOT, 3 if is_named else 1.5)
    average = svg.Symbol(theme.MarkerStyle(_MAIN, "diamond"), 8 if is_named else 3)
    parts = [*up.parts(), run.definition, average.definition, '<g opacity="0.5">']
    places = set(zip(xs.repeat(sizes).tolist(), up.scale(dots).round().tolist(), strict=True))
    parts += [*(svg.use(run, x, y) for x, y in sorted(places) if np.isfinite(y)), "</g>"]
    for x, at in zip(xs, shown.tolist(), strict=True):
        if np.isfinite(means[at]):
            tip = f"{names[at]}: {amount(means[at])}"
            parts.append(svg.mark(average, x, up.scale(means[at]), at, tip))
    if is_named:
        labels, bottom = _names_under(names, xs)
    else:
        some = f"{len(shown):,} of {len(names):,} scenarios" if len(shown) < len(names) else ""
        labels, bottom = [svg.label(f"{some or 'Scenarios'}, by average", 50, 100, dy=16)], _LINE
    parts += labels
    return svg.plot(parts, "Each scenario's runs", height + bottom - _LINE, (8, bottom, up.width))


def _names_under(names: Sequence[str], xs: Floats) -> tuple[list[str], int]:
    """With the margin that they need. They stand upright unless they fit side by side."""
    named = [(text.short(name, 20), x) for name, x in zip(names, xs, strict=True)]
    longest = max(len(name) for name, _ in named)
    if (longest + 1) * len(names) <= _AXIS_LETTERS:
        return [svg.label(name, x, 100, dy=16) for name, x in named], _LINE
    turned = [
        svg.placed(svg.label(name, 0, 0, -6, 4, "end", transform="rotate(-90)"), x, 100)
        for name, x in named
    ]
    return turned, 12 + round(svg.LETTER * longest)
