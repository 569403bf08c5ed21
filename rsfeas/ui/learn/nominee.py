"""ENDS on the best of five means, one step at a time."""

from itertools import pairwise

import numpy as np

from rsfeas.charts.select_film import FilmOptions, select_film
from rsfeas.criteria import Maximize, amount, percent
from rsfeas.models.known import normals
from rsfeas.selection.ends.floor import optimum
from rsfeas.selection.ends.good import GoodSelection
from rsfeas.study import Study
from rsfeas.ui.learn.controls import Number
from rsfeas.ui.learn.lesson import ENDS_PAPER, Illustration, Lesson
from rsfeas.wording.sentences import count

BEST, RUNNER_UP = 3, 1


def build(gap: float, tolerance: float, seed: int) -> Illustration:
    means = np.array([0.5, 1 - gap, 0.2, 1, 0.4])
    model, objective = normals(means), Maximize("value", tolerance)
    pick = Study(model, objective=objective, crn=False, seed=seed).best(method="ends")
    best = optimum(GoodSelection(len(means), tolerance, 0.05, np.ones(len(means))), means)
    counts, names = pick.steps[-1].counts, model.names
    changes = sum(a.nominee != b.nominee for a, b in pairwise(pick.steps))
    behind = means - means.max() <= -tolerance * (1 - 1e-9)
    outcome = "ended undecided"
    if pick.best is not None:
        judged = "wrong" if behind[model.index(pick.best)] else "right"
        outcome = f"picked {pick.best}, which is {judged},"
    rows = [
        (name, amount(mean), "No" if wrong else "Yes", f"{runs:,}")
        for name, mean, wrong, runs in zip(names, means, behind, counts, strict=True)
    ]
    return Illustration(
        f"ENDS {outcome} after {pick.cost:,.0f} replications. The lead changed "
        f"{count(changes, ('time', 'times'))} in the steps shown, and the two truly best systems "
        f"took {percent(counts[[BEST, RUNNER_UP]].sum() / counts.sum(), 2)} of the runs. "
        f"The floor on average cost is {best.floor:,.0f}.",
        select_film(pick, FilmOptions(optimal=best.shares))._replace(autoplay=False),
        [("System", "True mean", "A right answer", "Replications"), *rows],
    )


LESSON = Lesson(
    "nominee",
    "Nominee and pitfall",
    "ENDS is a method for finding the best system. It names a nominee (in the lead), finds its "
    "pitfall (the biggest threat to that lead), and spends the next runs on just that. Larger is "
    "better. Step through with the player's buttons.",
    {
        "gap": Number("Runner-up's gap", 0.15, [0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4]),
        "tolerance": Number("Tolerance ε", 0.1, [0.05, 0.1, 0.2, 0.3, 0.5]),
    },
    build,
    "**E**stimate: draw plausible means from the posterior. **N**ominate the answer that this draw "
    r"supports most. **D**etect its weakest pitfall, a rival $b$ that might be better by "
    r"$\varepsilon$. **S**elect one of the pair to simulate, by the information it would bring. "
    r"With known variances the evidence is $Z=(m_a-m_b+\varepsilon)_+^2/(2v_a/N_a+2v_b/N_b)$, and "
    r"the run stops when every pitfall's $Z$ passes a bar near $\ln(k/\alpha)$. Any system "
    r"less than $\varepsilon$ behind is right, so there may be several right answers, and a tie "
    "does not stall the run. The bar is calibrated by measurement, not proven. Were the "
    r"truth known, the best split of the budget (the ticks) would gain evidence at a rate "
    r"$\Gamma^*$. As $\alpha\to0$, no method can cost less than the floor "
    r"$\ln(1/\alpha)/\Gamma^*$.",
    "Set the gap to 0, so that two answers are right, and watch the budget. Then halve ε.",
    ENDS_PAPER,
)
