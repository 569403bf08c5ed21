"""A cheap model that prefers the wrong system."""

import numpy as np

from rsfeas.charts import theme
from rsfeas.charts.select_film import FilmOptions, select_film
from rsfeas.criteria import amount
from rsfeas.lab.selection_instances import FidelityInstance
from rsfeas.ui.learn.controls import Number
from rsfeas.ui.learn.lesson import ENDS_PAPER, Illustration, Lesson

NAMES, TRUTHS = ["A", "B", "C"], np.array([1.0, 1.3, 1.6])
BUDGET = 200_000
_BIASES = [0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6]


def build(bias: float, bound: float, price: int, seed: int) -> Illustration:
    cheap = (TRUTHS + bias * np.array([1, 0, -1])).round(9)
    instance = FidelityInstance(
        np.column_stack([cheap, TRUTHS]),
        costs=[1, price],
        bounds=[bound, 0],
        sds=1.0,
        tolerance=0.1,
        names=NAMES,
        levels=["cheap", "full"],
    )
    pick = instance.start(seed).advance(BUDGET)
    if pick.best is not None:
        outcome = f"picked {pick.best}, which is {'right' if pick.best == NAMES[-1] else 'wrong'}"
    elif pick.contradictions:
        outcome = "found that the data contradict the bound, and picked nothing"
    else:
        outcome = "ended undecided"
    full = pick.steps[-1].counts[1::2].sum() * price
    favourite = f"prefers {NAMES[cheap.argmax()]}" if np.ptp(cheap) else "sees a tie"
    truth = "which is truly best" if favourite == "prefers C" else "but C is truly best"
    options = FilmOptions(
        "Cost units",
        non_answerable="the two models are further apart than the bound allows",
        colours=[theme.SERIES[3], theme.SERIES[0]] * len(NAMES),
    )
    rows = zip(NAMES, map(amount, cheap), map(amount, TRUTHS), strict=True)
    return Illustration(
        f"The cheap model {favourite}, {truth}. The claimed bound "
        f"{'holds' if bias <= bound else 'is false'}. ENDS {outcome}. It spent {pick.cost:,.0f} "
        f"cost units, {full:,} of them on the full model.",
        select_film(pick, options),
        [("System", "Cheap model's mean", "True mean"), *rows],
    )


LESSON = Lesson(
    "cheap",
    "A misleading cheap model",
    "A cheap model costs 1 a run, but may be biased. ENDS, a method for finding the best system, "
    "is told only a bound on that bias. It uses the cheap model for what that can settle, and pays "
    "for the full one where the bias could change the answer.",
    {
        "bias": Number("True bias", 0.4, _BIASES),
        "bound": Number("Claimed bound ξ", 0.4, _BIASES),
        "price": Number("Cost of a full run", 10, [2, 5, 10, 20, 50]),
    },
    build,
    r"A mean $m_f$ at fidelity $f$ counts against a true value $x$ only beyond its bound: "
    r"$F(x)=\sum_f N_f\,(|m_f-x|-\xi_f)_+^2/(2v_f)$. So cheap runs alone cannot separate systems "
    r"that they put much less than $2\xi$ apart. Each run goes where it buys most evidence for its "
    r"cost. When no $x$ fits both models, the estimate is *non-answerable*, and ENDS measures from "
    "the nearest values that do. The promise rests on the bound: a false one may be caught, but "
    "need not be.",
    "Set the bias and the bound to 0.05, and see the cheap model take over. Then raise the bias "
    "to 0.6 and leave the bound.",
    ENDS_PAPER,
)
