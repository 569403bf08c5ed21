"""The fan follows the history, and holds the futures that it says it does."""

import re

import numpy as np
import pandas as pd
import pytest

import rsfeas
from rsfeas.charts.fan import fan_chart
from tests.review.readers import tips

pytestmark = pytest.mark.slow


def drawn(demand, horizon, period):
    """What each period says when it is pointed at."""
    return dict(sorted(tip.split(": ", 1) for tip in tips(fan_chart(demand, horizon, period))))


@pytest.mark.parametrize(("freq", "after"), [("MS", "2025-01-01"), ("W-MON", "2023-06-19")])
def test_the_fan_follows_the_history(freq, after):
    dates = pd.date_range("2023-01-01", periods=24, freq=freq)
    sales = pd.Series(np.random.default_rng(1).poisson(50, 24).astype(float), dates)
    sales.iloc[5] = np.nan
    outlook = rsfeas.fit_demand(sales, in_stock=pd.Series(1 * (np.arange(24) != 9), dates))
    told = drawn(outlook.demand(horizon=6), 6, outlook.period)
    sold = {str(date.date()): f"sold {units:g}" for date, units in sales.items()}
    sold[str(dates[5].date())] = "no record"
    sold[str(dates[9].date())] += ", and sold out"
    assert list(told.items())[:24] == list(sold.items()) and list(told)[24] == after
    bands = re.findall(r"95% of futures: (\d+) to (\d+)", "".join(told.values()))
    low, high = np.array(bands, dtype=float).T
    paths = outlook.paths(horizon=6, n=4000)
    assert 0.94 < np.mean((paths >= low) & (paths <= high)) < 0.975

    own = outlook.demand(horizon=2, forecast=[80, 20.5])
    for demand in (own, own.changed(past=own.past.changed(first="<b>"))):
        told = drawn(demand, 2, "fortnight" if demand is own else "month")
        assert [told[at].split("\n")[0] for at in "12"] == [
            "your forecast 80",
            "your forecast 20.5",
        ]
