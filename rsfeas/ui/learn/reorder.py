"""What a reorder policy does: one year of the sample shop, and what many years add up to."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from rsfeas.charts import theme
from rsfeas.charts.figures import axis, figure, line, markers
from rsfeas.core.currency import heading
from rsfeas.criteria import money
from rsfeas.lab import inventory_truth as truth
from rsfeas.lab.first_lessons import shop
from rsfeas.ui.learn.controls import Number
from rsfeas.ui.learn.lesson import PICTURE_HEIGHT, Illustration, Lesson
from rsfeas.wording.sentences import count

YEARS = 10_000
POINTS, LEVELS = range(20, 41, 2), range(40, 101, 10)
ORDER, UNIT, HOLDING, SHORTAGE = (
    money(cost, truth.CURRENCY) for cost in (truth.ORDER, truth.UNIT, truth.HOLDING, truth.SHORTAGE)
)


def build(point: int, level: int, seed: int) -> Illustration:
    model = shop(point, level)
    name = model.names[0]
    year, years = model.trajectory(name, seed=seed), model.sample(name, YEARS, seed)
    orders, short = int((year["ordered"] > 0).sum()), int((year["backorders"] > 0).sum())
    ran_out, cost = int((years["stockout_periods"] > 0).sum()), years["total_cost"].mean()
    outcome = f"ran out in {count(short, ('month', 'months'))}" if short else "never ran out"
    chance = truth.stockout_chance(point, level)
    return Illustration(
        f"“{name}” means: when stock is below {point}, order enough to bring it up to {level}. In "
        f"the year shown, the shop placed {count(orders, ('order', 'orders'))} and {outcome}. It "
        f"ran out in {ran_out:,} of {YEARS:,} simulated years.",
        _year_figure(year, point, level),
        [
            ("In a year", f"Over {YEARS:,} simulated years", "Exact"),
            ("Chance of running out", f"{ran_out / YEARS:.2%}", f"{chance:.2%}"),
            (
                heading("Average cost", truth.CURRENCY),
                f"{cost:,.1f}",
                f"{truth.mean_cost(point, level):,.1f}",
            ),
        ],
    )


def _year_figure(year: pd.DataFrame, point: int, level: int) -> go.Figure:
    """Month m runs from m − 1 to m. A delivery lifts the stock at its start."""
    ends, closing = year["period"].to_numpy(), (year["on_hand"] - year["backorders"]).to_numpy()
    opening = closing + year["demand"].to_numpy()
    times, stocks = np.column_stack([ends - 1, ends]), np.column_stack([opening, closing])
    ordered, short = year["ordered"].to_numpy() > 0, closing < 0
    stockout = theme.VERDICTS["infeasible"]
    traces = [
        line([0, 12], [level] * 2, theme.NEUTRAL, dash="dot", name=f"Fill up to S = {level}"),
        line([0, 12], [point] * 2, theme.ACCENT, dash="dash", name=f"Order below s = {point}"),
        line(times.ravel(), stocks.ravel(), theme.FEASIBLE, 2.5, name="Stock"),
        markers(
            ends[ordered] - 1, opening[ordered], theme.series(0), 12, "triangle-up", name="Order"
        ),
        markers(ends[short], closing[short], stockout.colour, 12, stockout.symbol, name="Ran out"),
    ]
    return figure(
        traces,
        PICTURE_HEIGHT,
        xaxis=axis("Months gone", dtick=1, range=[-0.2, 12.2], zeroline=False),
        yaxis=axis("Units in stock", range=[min(closing.min(), 0) - 6, level + 6]),
        hovermode=False,
    )


LESSON = Lesson(
    "reorder",
    "What a reorder policy does",
    "A reorder policy is two numbers: small s says when to order, and big S says how high to fill. "
    "Together they set what a year costs, and how likely it is that the shop runs out.",
    {
        "point": Number("Order below, s", 32, POINTS),
        "level": Number("Fill up to, S", 70, LEVELS),
    },
    build,
    f"Customers want {truth.MEAN_DEMAND} units a month on average, but the number varies by "
    "chance. The shop counts its stock at the start of each month, and an order arrives at once. "
    "Below zero, customers are waiting for the next delivery. An order costs "
    f"{ORDER}, plus {UNIT} a unit. At each month's end, a unit on the shelf costs "
    f"{HOLDING} and a unit still owed costs {SHORTAGE}. One year is mostly luck, so "
    "the computer plays out many and counts. That is *simulation*, and each year played out is "
    "one *run*, or *replication*.",
    "With S at 70, lower s to 24. A year costs less on average, but what happens to the risk? Then "
    "try a few seeds: the year shown changes far more than the averages do.",
    "This shop is the sample on Explore. It is simple enough for exact values, which are worked "
    "out without simulation.",
    is_technical=False,
)
