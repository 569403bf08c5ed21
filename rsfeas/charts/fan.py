"""Fitted demand: the sales so far, and a fan of the futures that follow them."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from rsfeas.charts import theme
from rsfeas.charts.periods import Periods, only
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
    dates = _dates(past, ahead, period)
    names = (dates or list(map(str, range(1 - len(recorded), ahead + 1))))[-len(sales) - ahead :]
    unit = text.short(period)
    chart = Periods(names, [*sales, *expected, *bands[BANDS[0]][1]], f"Units a {unit}")
    chart.bars("Sales", sales, f'fill="{_SOLD}"')
    chart.marks("Sold out", only(ran_out, sales), theme.VERDICTS["infeasible"])
    chart.marks("No record", only(np.isnan(sales), 0), theme.VERDICTS["undecided"])

    def coming(values: Floats) -> Floats:
        return np.append(np.full(len(sales), np.nan), values)

    for (share, (low, high)), opacity in zip(bands.items(), (0.22, 0.4), strict=True):
        style = f'fill="{_COMING}" opacity="{opacity}"'
        chart.band(f"{share:.0%} of futures", coming(low), coming(high), style)
    # A forecast is shorter than a horizon that was lengthened after it was given.
    is_given = np.arange(ahead) < len(fit.forecast)
    for shown, words, colour in (
        (is_given, "Your forecast", theme.ACCENT),
        (~is_given, "Expected", _COMING),
    ):
        chart.steps(words, coming(only(shown, expected)), f'stroke="{colour}" stroke-width="2"')
    tips = [*map(_past_words, sales, ran_out), *_future_words(expected, len(fit.forecast), bands)]
    title = "" if dates else f"{text.capital(unit)}s from now"
    return chart.drawn("Past sales, and futures", tips, title, height)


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
