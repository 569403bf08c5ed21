"""Why the tolerance is an odds ratio, and not a fixed difference."""

import numpy as np
from scipy.special import expit, logit

from rsfeas.charts import theme
from rsfeas.charts.figures import RIGHT, axis, line, two_plots, vertical
from rsfeas.criteria import Chance, percent
from rsfeas.feasibility.brf import barrier, chance_of_feasible
from rsfeas.ui.learn.controls import Number
from rsfeas.ui.learn.lesson import BRF_PAPER, Illustration, Lesson

BETA = 0.05
_TICKS = [0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999]
_OFF_SCALE = 1e-9


def build(threshold: float, theta: float, difference: float) -> Illustration:
    h, gap, height = threshold / 100, difference / 100, barrier(theta, BETA)
    constraint, x = Chance("event", above=0, odds_ratio=theta), np.linspace(-7, 7, 561)
    grid = expit(x)
    odds = constraint.band(grid, "centred")
    traces = []
    for name, colour, dash, lo, hi in (
        ("Fixed difference", theme.SERIES[1], "dot", grid - gap, grid + gap),
        ("Odds ratio", theme.SERIES[0], "solid", odds.lo, odds.hi),
    ):
        lower, upper = (logit(edge.clip(_OFF_SCALE, 1 - _OFF_SCALE)) for edge in (lo, hi))
        errors = np.where(hi < 1, chance_of_feasible(hi.clip(0, 1), grid, height), np.nan)
        shade = {"fill": "tonexty", "fillcolor": theme.translucent(colour, 0.2)}
        traces += [
            line(x, lower, colour, 2.5, dash, name=name, showlegend=False),
            line(x, upper, colour, 2.5, dash, name=name, **shade),
            line(x, errors, colour, 2.5, dash, name=name, showlegend=False, **RIGHT),
        ]
    scale = {"tickvals": logit(_TICKS), "ticktext": list(map(percent, _TICKS)), "zeroline": False}
    thresholds = axis("Threshold h", range=[-7.2, 7.2], **scale)
    figure = two_plots(
        traces,
        [thresholds, axis("Band where either verdict is right", range=[-8.5, 8.5], **scale)],
        [thresholds, axis(f"Error on the upper edge, H = {height}", tickformat=".2~%")],
        shapes=[vertical(float(logit(h)), on=on) for on in ("x", "x2")],
        hovermode=False,
    )
    lo, _, hi = (float(edge) for edge in constraint.band(h, "centred"))
    fixed = f"{percent(max(h - gap, 0))} to {percent(min(h + gap, 1))}"
    if difference > threshold:
        fixed += ", so even a system that never fails may be called infeasible"
    elif round(threshold + difference, 9) > 100:
        fixed += ", so even a system that always fails may be called feasible"
    error = percent(float(chance_of_feasible(hi, h, height)), 3)
    return Illustration(
        f"At h = {percent(h)} the odds ratio's band is {percent(lo, 4)} to {percent(hi, 4)}, and "
        f"the error on its edge is {error}, as at every h. The fixed band is {fixed}.",
        figure,
    )


LESSON = Lesson(
    "odds",
    "Why an odds ratio",
    "No finite run tells 4.99% from 5.01%, so each threshold has a band where either verdict is "
    "right. Two percentage points either way is tight at 50% and absurd at 1%. A ratio of "
    "odds suits both.",
    {
        "threshold": Number("Threshold h, %", 1, [0.1, 0.5, 1, 5, 10, 25, 50, 75, 90, 99, 99.9]),
        "theta": Number("Odds ratio θ", 1.5, [1.05, 1.1, 1.2, 1.5, 2, 3]),
        "difference": Number("Difference, points", 2, [0.1, 0.5, 1, 2, 5, 10]),
    },
    build,
    r"The band's edges have odds $\theta$ times, and $1/\theta$ times, the odds $h/(1-h)$, so they "
    r"never leave $(0, 1)$. The walk's ratio $\rho=\frac{(1-p)h}{p(1-h)}$ is itself an odds ratio. "
    r"On either edge the error is therefore $1/(1+\theta^H)$ whatever $h$ is, and one $H$ serves "
    r"every threshold. Here $H$ is set for $\beta$ = 5%. This is the paper's centred band. By "
    "default rsfeas slides it down until its upper edge is your limit, so that a system over the "
    "limit is never an acceptable one to clear.",
    "Move h from 0.1 to 50 and on to 99.9. Does any one difference make sense at all three?",
    BRF_PAPER,
    random=False,
)
