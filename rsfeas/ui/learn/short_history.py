"""Why a short history understates risk: the busiest month so far is not the busiest there is."""

import numpy as np
import plotly.graph_objects as go

from rsfeas.charts import theme
from rsfeas.charts.figures import RIGHT, axis, bars, line, markers, two_plots
from rsfeas.core.compiled import Flags, Floats
from rsfeas.lab import first_lessons
from rsfeas.lab.first_lessons import USUAL_DEMAND, chance_of_new_record
from rsfeas.ui.learn.controls import Number
from rsfeas.ui.learn.lesson import PICTURE_HEIGHT, Illustration, Lesson

SHOPS = 2000
HISTORIES, AHEAD = [3, 6, 12, 24, 36, 60, 90, 120], [1, 3, 6, 12, 24]


def build(months: int, ahead: int, swing: int, seed: int) -> Illustration:
    longest = HISTORIES[-1]
    demands = first_lessons.monthly_demands(SHOPS, longest + AHEAD[-1], swing, seed)
    past, future = demands[:, :longest], demands[:, longest : longest + ahead]
    # Column n − 1 is for a shop that knows only its last n months.
    runs_out = future.max(axis=1)[:, None] > np.maximum.accumulate(past[:, ::-1], axis=1)
    ran_out, shown = int(runs_out[:, months - 1].sum()), runs_out[:, months - 1].argmax()
    history = past[shown, -months:]
    replayed = first_lessons.stockouts_on_history(history, ahead, SHOPS, seed)
    coming = "the next month" if ahead == 1 else f"the next {ahead} months"
    exact = chance_of_new_record(months, ahead)
    return Illustration(
        f"The shop shown stocks for the busiest of its last {months} months. Simulated on that "
        f"history, it ran out in {replayed:,} of {SHOPS:,} runs. Of {SHOPS:,} shops that stocked "
        f"that way, {ran_out:,} ran out in {coming}.",
        _figure(history, future[shown], runs_out),
        [
            (f"Chance of running out in {coming}", "Simulated", "Exact"),
            ("If only past months can happen again", f"{replayed / SHOPS:.1%}", "0.0%"),
            ("On new months, over all shops", f"{ran_out / SHOPS:.1%}", f"{exact:.1%}"),
        ],
    )


def _figure(history: Floats, future: Floats, runs_out: Flags) -> go.Figure:
    before, after = np.arange(-len(history), 0) + 1, np.arange(len(future)) + 1
    stock, span = history.max(), [before[0] - 0.5, after[-1] + 0.5]
    short, stockout = future > stock, theme.VERDICTS["infeasible"]
    lengths, shares = np.arange(HISTORIES[0], HISTORIES[-1] + 1), runs_out.mean(axis=0)
    marked = np.array(sorted({*HISTORIES, len(history)}))
    exact = chance_of_new_record(lengths, len(future))
    chosen = [len(history)], [shares[len(history) - 1]]
    traces = [
        bars(before, history, theme.NEUTRAL, name="Past"),
        bars(after, future, theme.FEASIBLE, name="Future"),
        line(span, [stock] * 2, theme.ACCENT, dash="dash", name="Stock"),
        markers(after[short], future[short], stockout.colour, 12, stockout.symbol, name="Ran out"),
        line(lengths, exact, theme.series(0), name="Exact") | RIGHT,
        markers(marked, shares[marked - 1], theme.series(1), 8, name="Simulated") | RIGHT,
        markers(*chosen, theme.ACCENT, 18, "circle-open", showlegend=False) | RIGHT,
    ]
    risk = axis("Shops that ran out", tickformat=".0%", rangemode="tozero")
    return two_plots(
        traces,
        [axis("One shop: months from today"), axis("Demand")],
        [axis(f"{SHOPS:,} shops: months of history"), risk],
        height=PICTURE_HEIGHT,
        barmode="overlay",
        hovermode=False,
    )


LESSON = Lesson(
    "history",
    "Why a short history understates risk",
    "The busiest month you have seen is not the busiest there can be. Stock that would have "
    "covered every past month looks perfectly safe. The shorter the history, the less safe it is.",
    {
        "months": Number("Months of history", 12, HISTORIES),
        "ahead": Number("Months ahead", 12, AHEAD),
        "swing": Number("Swing in demand, %", 30, [10, 20, 30, 50, 75, 100]),
    },
    build,
    f"Demand averages {USUAL_DEMAND} a month, and typically strays from that by the swing. There "
    "is no trend or season. Each month the shop tops up to its past record. Now line up 12 past "
    "months and the next one. Each of the 13 is as likely as any other to be the busiest, so the "
    "next sets a record 1 time in 13. In general the chance is the months ahead, divided by all "
    "the months, past and ahead. A simulation that only redraws past months can never see this. "
    "So Model and Plan can fit a curve to your sales, which allows for months busier than any "
    "so far.",
    "How long a history brings the risk for the next 12 months down to 10%? Then change the swing. "
    "Does steadier demand help?",
    "The shop shown is the first that ran out, if any did. The exact value holds for any demand "
    "whose months are alike, independent and never tie.",
    is_technical=False,
)
