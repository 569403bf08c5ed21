"""Gambler's ruin: many of BRF's walks, beside the closed forms."""

import numpy as np
from scipy.special import logit

from rsfeas.charts import film, theme
from rsfeas.criteria import percent
from rsfeas.criteria.judge import FEASIBLE, INFEASIBLE, VERDICT_NAMES
from rsfeas.feasibility.brf import chance_of_feasible, expected_steps
from rsfeas.lab.guarantee import error_words
from rsfeas.lab.lessons import independent_walks
from rsfeas.lab.stacks import EVENT
from rsfeas.lab.trials import Summary
from rsfeas.ui.learn.controls import Number
from rsfeas.ui.learn.lesson import BRF_PAPER, Illustration, Lesson
from rsfeas.walks import sample_paths

WALKS, DRAWN = 200, 40
_TINY = 1e-6
_CHANCES = [5, 7.5, 10, 12.5, 15, 17.5, 20, 25, 30, 40, 50, 60, 70, 80, 90, 95]


def between_barriers(title: str, height: int, layers: list[film.Layer]) -> film.Plot:
    rules = [
        film.Rule(height, theme.INFEASIBLE, "+H: infeasible"),
        film.Rule(-height, theme.FEASIBLE, "−H: feasible"),
    ]
    ticks = [(-height, f"−{height}"), (0, "0"), (height, f"+{height}")]
    return film.Plot(title, [*rules, *layers], limits=(-1.4 * height, 1.4 * height), ticks=ticks)


def build(chance: float, threshold: float, theta: float, beta: float, seed: int) -> Illustration:
    p, h = chance / 100, threshold / 100
    table, judge = independent_walks(p, h, theta, beta / 100, WALKS, seed)
    ends, lengths, height = table.codes[EVENT][:, 0], table.counts, judge.height
    feasible, steps = float(chance_of_feasible(p, h, height)), float(expected_steps(p, h, height))

    colours = {FEASIBLE: theme.FEASIBLE, INFEASIBLE: theme.INFEASIBLE}
    layers: list[film.Layer] = []
    for one in range(DRAWN):
        path = sample_paths.walk(judge, one, h, lengths[one])
        layers += [
            film.Line(np.arange(len(path)), path, colours[ends[one]], width=1, opacity=0.45),
            film.Marker(lengths[one], path[-1], verdict=VERDICT_NAMES[ends[one]]),
        ]
    layers.append(film.Moment(steps, f"Expected length: {steps:,.0f}", theme.ACCENT))
    order = lengths.argsort()
    shares = np.column_stack([(ends[order] == end).cumsum() / WALKS for end in colours])
    tally = film.Bars(
        f"Where all {WALKS} ended",
        ["At −H", "At +H"],
        np.append(0, lengths[order]),
        np.vstack([[0, 0], shares]),
        list(colours.values()),
        targets=[feasible, 1 - feasible],
        target_label="Closed form",
    )
    plot = between_barriers(f"The first {DRAWN} walks", height, layers)

    end, expected = (INFEASIBLE, 1 - feasible) if p < h else (FEASIBLE, feasible)
    where = f"at {'+' if p < h else '−'}H"
    if abs(logit(p) - logit(h)) >= np.log(theta) - 1e-12:  # Inside the band, no side is wrong.
        where += ", the wrong side"
    seen = Summary(lengths.astype(float), int((ends == end).sum()))
    length = f"{seen.cost:,.0f} ± {1.96 * seen.cost_standard_error:,.0f}"
    exact = percent(expected, 3) if expected >= _TINY else f"under {percent(_TINY)}"
    rows = [
        (f"Chance of ending {where}", exact, error_words(seen)),
        ("Expected length", f"{steps:,.1f}", length),
    ]
    return Illustration(
        f"With H = {height}, {seen.wrong} of {WALKS} walks ended {where}; the closed form says "
        f"{exact}. They took {seen.cost:,.0f} steps on average; "
        f"it says {steps:,.1f}.",
        film.Film("", [plot], lengths.max(), side=[tally], seconds=8),
        [("Quantity", "Closed form", "Measured, with 95% interval"), *rows],
    )


LESSON = Lesson(
    "ruin",
    "Gambler's ruin",
    "Is a system's chance p of a bad event below a limit h? BRF is a method that finds out by "
    "racing it against a dummy coin of chance h. A walk steps up for an event and down for the "
    "coin, until it is H steps from 0.",
    {
        "chance": Number("True chance p, %", 17.5, _CHANCES),
        "threshold": Number("Threshold h, %", 15, _CHANCES),
        "theta": Number("Odds ratio θ", 1.2, [1.1, 1.2, 1.3, 1.5, 2, 3]),
        "beta": Number("Allowed error β, %", 5, [1, 2.5, 5, 10, 20]),
    },
    build,
    r"A step goes up with chance $p(1-h)$ and down with chance $(1-p)h$. With $\rho$ the second "
    r"over the first, the walk ends at $-H$ with chance $\rho^H/(1+\rho^H)$. It takes "
    r"$\frac{H}{h-p}\cdot\frac{\rho^H-1}{\rho^H+1}$ steps on average, or $H^2/(2p(1-p))$ when "
    r"$p=h$. BRF takes the least $H$ with $1/(1+\theta^H)\le\beta$, so a system whose odds are a "
    r"factor $\theta$ or more from the threshold's is misjudged with chance at most $\beta$. "
    "Nearer than that, either verdict counts as right. Nothing is assumed to be normal.",
    "Set p to 15, equal to h: the walks take far longer, and the verdict is a toss-up. Then "
    "lower β, and see how slowly H grows.",
    BRF_PAPER,
)
