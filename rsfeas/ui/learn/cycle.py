"""Duels whose preferences may go round in a circle."""

import numpy as np

from rsfeas.charts.select_film import FilmOptions, select_film
from rsfeas.lab.selection_instances import DuelInstance
from rsfeas.selection.methods import DUEL_METHODS
from rsfeas.selection.pick import Pick
from rsfeas.ui.learn.controls import Choice, Number
from rsfeas.ui.learn.lesson import ENDS_PAPER, Illustration, Lesson

BUDGET = 5000
METHODS = {DUEL_METHODS[key].title: key for key in ("verified", "ends")}


def _outcome(pick: Pick) -> str:
    words = {"selected": f"named {pick.best}", "none": "found no winner"}
    return f"{words.get(pick.status, 'remained undecided')} after {pick.cost:,.0f} duels"


def build(method: str, upset: int, lead: int, seed: int) -> Illustration:
    ahead, back = lead / 100, upset / 100
    chances = np.array([[0.5, ahead, 1 - back], [1 - ahead, 0.5, ahead], [back, 1 - ahead, 0.5]])
    instance = DuelInstance(chances, names=["A", "B", "C"])
    picks = {name: instance.start(seed, key).advance(BUDGET) for name, key in METHODS.items()}
    truth = "A beats both others" if "A" in instance.right else "Nobody beats both others"
    options = FilmOptions("Duels", "pairs", "No winner", "each is losing to some other")
    outcomes = " ".join(f"{name} {_outcome(pick)}." for name, pick in picks.items())
    return Illustration(f"{truth}. {outcomes}", select_film(picks[method], options))


LESSON = Lesson(
    "cycle",
    "A preference cycle",
    "Sometimes all that can be seen is who wins a duel. Here A tends to beat B, and B to beat C. "
    "If C also tends to beat A, there is no winner, and any method that names one is wrong. "
    "ENDS, a method for finding the best, assumes a winner. Verified duels do not.",
    {
        "method": Choice("Method to watch", list(METHODS)),
        "upset": Number("C beats A, %", 60, range(20, 85, 5)),
        "lead": Number("A beats B, B beats C, %", 65, range(55, 95, 5)),
    },
    build,
    r"The evidence that $b$ is no winner is "
    r"$G(b)=\sum_j N_{bj}\,\mathrm{KL}(\hat p_{bj},\tfrac12)$, "
    r"over the rivals that it is losing to. When every $G>0$ the estimate is *non-answerable*. "
    r"ENDS as published carries on with $Z(a)=\min_{b\ne a}G(b)-G(a)$, which is right when a "
    "winner exists and the cycle is only noise. In a true cycle it can crown the least beaten. "
    "Verified duels, the default, name a winner only on a proven win over each rival, and say "
    "“no winner” once each has a proven loss.",
    "Watch ENDS as published on the cycle. Then let C beat A only 45% of the time: the early "
    "stretches that are non-answerable now pass. Try a few seeds to see what verifying costs.",
    ENDS_PAPER,
)
