"""RF's error and cost against its batch size, when the event is rare."""

from functools import partial

from rsfeas.charts import theme
from rsfeas.charts.figures import RIGHT, axis, line, two_plots, vertical
from rsfeas.charts.trials import error_bars
from rsfeas.criteria import percent, shift
from rsfeas.feasibility.brf import barrier, chance_of_feasible, expected_steps
from rsfeas.lab.lessons import rf_by_batch_size
from rsfeas.ui.learn.controls import Number
from rsfeas.ui.learn.lesson import BRF_PAPER, Illustration, Lesson

RUNS, BETA = 200, 0.05
SIZES = [1, 2, 5, 10, 20, 50, 100, 200, 500]


def build(threshold: float, theta: float, batch: int, seed: int) -> Illustration:
    h, sizes, height = threshold / 100, sorted({*SIZES, batch}), barrier(theta, BETA)
    p, span = shift(h, theta), (1, sizes[-1])
    runs = rf_by_batch_size(p, h, theta, BETA, sizes, RUNS, seed)
    error, cost = float(chance_of_feasible(p, h, height)), float(expected_steps(p, h, height))

    rf = partial(line, sizes, colour=theme.SERIES[1], width=2.5, name="RF", mode="lines+markers")
    brf = partial(line, span, colour=theme.SERIES[0], width=2.5, name="BRF, closed form")
    batch_axis = axis("Batch size b", type="log", tickvals=SIZES)
    figure = two_plots(
        [
            rf([one.error for one in runs], error_y=error_bars(runs)),
            brf([error] * 2),
            line(span, [BETA] * 2, theme.NEUTRAL, 2.5, "dot", name=f"Allowed: {percent(BETA)}"),
            rf([one.cost for one in runs], showlegend=False) | RIGHT,
            brf([cost] * 2, showlegend=False) | RIGHT,
        ],
        [batch_axis, axis("Wrongly called feasible", tickformat=".0%", rangemode="tozero")],
        [batch_axis, axis("Mean replications", rangemode="tozero")],
        shapes=[vertical(batch, on=on) for on in ("x", "x2")],
    )
    chosen = runs[sizes.index(batch)]
    return Illustration(
        f"With batches of {batch}, RF wrongly cleared a system at {percent(p, 3)} in "
        f"{chosen.wrong} of {RUNS} runs, on {chosen.cost:,.0f} replications a run. "
        f"BRF does so in {percent(error, 2)} of runs, on {cost:,.0f}, with no batch size to "
        "choose.",
        figure,
    )


LESSON = Lesson(
    "batches",
    "Batch means and rare events",
    "RF and BRF are methods that test a chance against a limit. RF, the earlier, assumes normal "
    "data, so it averages 0s and 1s in batches. Too small a batch can break its promise, and too "
    "large a one wastes runs. The system here lies on the band's upper edge.",
    {
        "threshold": Number("Threshold h, %", 1, [0.5, 1, 2, 5, 10, 20, 50]),
        "theta": Number("Odds ratio θ", 1.5, [1.5, 1.75, 2, 3]),
        "batch": Number("Batch size b", 1, SIZES),
    },
    build,
    r"RF estimates the variance from its first 20 batches. With chance $(1-p)^{20b}$ they hold no "
    "event at all. The estimate is then 0, and RF clears the system on the spot. Larger batches "
    r"cure that, but no verdict comes before $20b$ replications, and the right $b$ depends on the "
    r"unknown $p$. A well-chosen batch can make RF the cheaper of the two. BRF's promise holds "
    "without that choice.",
    "Find the smallest batch that keeps the promise at h = 1. Keep it, and move h to 20.",
    f"{BRF_PAPER} RF is from Zhou, Andradóttir, Kim and Park (2022).",
)
