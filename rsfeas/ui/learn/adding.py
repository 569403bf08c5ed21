"""Four ways to take a threshold that is added after the first pass."""

from functools import partial

import numpy as np

from rsfeas.charts import theme
from rsfeas.charts.figures import LEGEND, axis, bars, figure
from rsfeas.core.choices import METHODS
from rsfeas.criteria import percent
from rsfeas.lab.lessons import added_thresholds
from rsfeas.ui.learn.controls import Number
from rsfeas.ui.learn.lesson import BRF_PAPER, Illustration, Lesson

CHANCES = np.geomspace(0.02, 0.4, 10)
REPEATS, ODDS_RATIO = 10, 1.5
RESTART, REPLAY = "BRF, restarting", "BRF with replay"
_WAYS = {name: METHODS[name] for name in ("mpb-b", "mpb-n", "mpb-bn")}
_WAYS |= {"brf": REPLAY, "interval": METHODS["interval"]}
_STOPS = [2, 3, 4, 5, 7.5, 10, 15, 20, 30, 40]


def build(first: float, second: float, third: float, seed: int) -> Illustration:
    thresholds = [one / 100 for one in dict.fromkeys((first, second, third))]
    run = partial(added_thresholds, CHANCES, theta=ODDS_RATIO, seed=seed)
    fresh = [
        run([h], repeats=range(at * REPEATS, (at + 1) * REPEATS), method="brf")[0]
        for at, h in enumerate(thresholds)
    ]
    passes, labels = {RESTART: fresh}, [f"<b>{RESTART}</b><br>Each pass alone, so errors add up"]
    for method, name in _WAYS.items():
        passes[name] = run(thresholds, repeats=range(REPEATS), method=method)
        covered = all(one.covered for one in passes[name])
        promise = "All passes together" if covered else "The first pass only"
        labels.append(f"<b>{name}</b><br>{promise}")
    costs = np.array([[one.new / REPEATS for one in way] for way in passes.values()])
    totals = {name: f"{sum(row):,.0f}" for name, row in zip(passes, costs, strict=True)}
    traces = []
    for at, h in enumerate(thresholds):
        bar = bars(costs[:, at], labels, theme.series(at), name=f"Pass {at + 1}: {percent(h)}")
        bar["marker"]["pattern"] = {"shape": ["", "/", "."][at]}
        traces.append(bar | {"orientation": "h", "hovertemplate": "%{x:,.0f}"})
    chart = figure(
        traces,
        barmode="stack",
        xaxis=axis(f"New replications, as a mean of {REPEATS} studies", showgrid=True),
        yaxis=axis("Method, and what its guarantee covers", autorange="reversed"),
        legend=LEGEND | {"traceorder": "normal"},
    )
    return Illustration(
        f"Over all passes, restarting took {totals[RESTART]} replications on average, MPB-BN "
        f"{totals['MPB-BN']}, replay {totals[REPLAY]} and intervals {totals[METHODS['interval']]}.",
        chart,
    )


LESSON = Lesson(
    "adding",
    "Adding thresholds",
    "Having seen one answer, people ask about another limit. Must the simulation start again, and "
    "does the guarantee survive? Ten systems, with chances from 2% to 40%, face each new "
    "threshold in a round, or pass, of its own. BRF is a method that tests them, and MPB its "
    "shortcut for later limits.",
    {
        "first": Number("First threshold, %", 20, _STOPS),
        "second": Number("Second threshold, %", 10, _STOPS),
        "third": Number("Third threshold, %", 15, _STOPS),
    },
    build,
    "*Restarting* throws the data away, and takes a new risk each time. *MPB*, the paper's way, "
    r"keeps two numbers a system, $\max_n(\sum Y-H)/n$ and $\min_n(\sum Y+H)/n$. It compares them "
    "with the new dummy's running mean (B), the threshold itself (N), or both (BN). That is cheap, "
    "but not proven. *Replay* keeps the outputs and redraws the same uniforms, so a late threshold "
    "gets the verdict it would have had at first. *Intervals* halve a step's variance by dropping "
    "the dummy coin, and keep an interval for p that holds at all times, and so for any "
    "threshold.",
    "Ask the same thresholds in another order. Whose total moves? Under Compare methods, the "
    "feasibility case “Thresholds added where the estimate misleads most” measures the errors.",
    f"{BRF_PAPER} MPB is reconstructed here from a summary of the paper. Replay and intervals are "
    "additions of rsfeas.",
)
