"""Fitted demand: the sales so far, and a fan of the futures that follow them."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from rsfeas.charts import svg, theme
from rsfeas.core.compiled import Floats
from rsfeas.core.streams import stream_key
from rsfeas.criteria import amount
from rsfeas.models.files.dates import FREQUENCIES
from rsfeas.models.inventory.fitted import Fitted, Past
from rsfeas.wording import text

BANDS = (0.95, 0.5)
"""The share of futures that each band holds, period by period."""
_KEY = stream_key(0, "fan of futures")
_FUTURES = 2000
_MOST_PERIODS = 400
"""On either side of today."""
_SOLD, _COMING = theme.SERIES[0], theme.SERIES[3]
_MARKS = {"Sold out": theme.VERDICTS["infeasible"], "No record": theme.VERDICTS["undecided"]}


def fan_chart(demand: Fitted, horizon: int, period: str, height: int = 250) -> str:
    """The history, with sold-out and missing periods marked, and then the horizon's futures.

    horizon, period: The model's, such as 12 and "month".
    """
    fit, past, ahead = demand.posterior, demand.past, min(horizon, _MOST_PERIODS)
    recorded = past.recorded if past else np.empty(0)
    ran_out = np.isin(np.arange(len(recorded)), past.ran_out if past else ())[-_MOST_PERIODS:]
    sales = recorded[-_MOST_PERIODS:]
    futures, expected = fit.futures(_KEY, ahead, _FUTURES), fit.expected(ahead)
    bands = {
        share: np.quantile(futures, [(1 - share) / 2, (1 + share) / 2], 0, method="inverted_cdf")
        for share in BANDS
    }
    top = np.nanmax([*sales, *expected, *bands[BANDS[0]][1]])
    up = svg.ValueAxis(svg.Scale(1.05 * top or 1, 0), f"Units a {text.short(period)}")
    dates = _dates(past, ahead, period)
    names = (dates or list(map(str, range(1 - len(recorded), ahead + 1))))[-len(sales) - ahead :]
    across = svg.Scale(0, len(names))
    edges, middles = across(np.arange(len(names) + 1)), across(np.arange(len(names)) + 0.5)

    parts, keys = list(up.parts()), list[svg.Key]()
    sold = f'fill="{_SOLD}"'
    for at in np.flatnonzero(np.isfinite(sales)).tolist():
        left, right = across(at + np.array([0.1, 0.9]))
        parts.append(svg.rect(left, 100, right, up.scale(sales[at]), sold))
    if len(sales):
        keys.append((svg.swatch(sold), "Sales"))
    marks = {"Sold out": ran_out & np.isfinite(sales), "No record": np.isnan(sales)}
    for words in filter(lambda words: marks[words].any(), marks):
        symbol, ys = svg.Symbol(_MARKS[words], 4), up.scale(np.nan_to_num(sales))
        parts.append(symbol.definition)
        parts += [svg.use(symbol, middles[at], ys[at]) for at in np.flatnonzero(marks[words])]
        keys.append((symbol.style, words))

    # As steps, since a line or a band through the middle of a single period has no length.
    corners = edges[len(sales) :].repeat(2)[1:-1]
    for (share, ends), opacity in zip(bands.items(), (0.22, 0.4), strict=True):
        style, (low, high) = f'fill="{_COMING}" opacity="{opacity}"', up.scale(ends).repeat(2, 1)
        parts.append(svg.polygon([*corners, *corners[::-1]], [*high, *low[::-1]], style))
        keys.append((svg.swatch(style), f"{share:.0%} of futures"))
    # A forecast is shorter than a horizon that was lengthened after it was given.
    given, ys = len(fit.forecast), up.scale(expected).repeat(2)
    for part, words, colour in (
        (slice(2 * given), "Your forecast", theme.ACCENT),
        (slice(2 * given, None), "Expected", _COMING),
    ):
        if len(ys[part]):
            style = f'stroke="{colour}" stroke-width="2"'
            parts.append(svg.curve(corners[part], ys[part], style))
            keys.append((svg.dash(style), words))

    tips = [*map(_past_words, sales, ran_out), *_future_words(expected, given, bands)]
    for at, (name, tip) in enumerate(zip(names, tips, strict=True)):
        parts.append(svg.rect(edges[at], 0, edges[at + 1], 100, 'opacity="0"', f"{name}: {tip}"))
    step = -(-len(names) // (3 if dates else 8))
    ticks = [at for at in range(len(sales) % step, len(names), step) if 3 < middles[at] < 94]
    parts += [svg.label(names[at], middles[at], 100, dy=16) for at in ticks]
    if not dates:
        parts.append(svg.label(f"{text.capital(text.short(period))}s from now", 50, 100, dy=34))
    margins = (8, 22 if dates else 40, up.width)
    return svg.legend(keys) + svg.plot(parts, "Past sales, and futures", height - 18, margins)


def _past_words(units: float, ran_out: bool) -> str:
    if np.isnan(units):
        return "no record"
    return f"sold {amount(units)}{', and sold out' if ran_out else ''}"


def _future_words(expected: Floats, given: int, bands: dict[float, Floats]) -> Iterator[str]:
    for at, mean in enumerate(expected):
        lines = [f"{'your forecast' if at < given else 'expected'} {amount(mean, 3)}"]
        for share, (low, high) in bands.items():
            lines.append(f"{share:.0%} of futures: {amount(low[at])} to {amount(high[at])}")
        yield "\n".join(lines)


def _dates(past: Past | None, ahead: int, period: str) -> list[str]:
    """The first day of each period, past and to come, if the history has dates."""
    if past and period in FREQUENCIES:
        known = len(past.sales)
        with suppress(ValueError, OverflowError):
            periods = pd.period_range(past.first, periods=known + ahead, freq=FREQUENCIES[period])
            if str(periods[known - 1]) == past.last:
                return list(periods.start_time.astype(str))
    return []
