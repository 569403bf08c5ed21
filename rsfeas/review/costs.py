"""Estimates of the objective in words. None of them is certified, so each says "about"."""

import math

from rsfeas.criteria import Objective
from rsfeas.study import StudyView, promises
from rsfeas.study.results import Gap
from rsfeas.wording import sentences


def gap(study: StudyView, system: int, base: int) -> Gap | None:
    """None unless both have replications."""
    study = study.snapshot()
    # The current system is simulated ahead of its verdict, for steadier comparisons with it.
    is_current = study.model.current in (study.model.names[system], study.model.names[base])
    runs = (study.made if is_current else study.counts)[[system, base]].tolist()
    return study.gap(system, base, runs) if min(runs) else None


def current_cost(study: StudyView) -> float:
    """The current system's objective over all its stored runs; NaN if there is none to give."""
    model, objective = study.model, study.settings.objective
    if objective is None or model.current is None:
        return math.nan
    system = model.index(model.current)
    runs = int(study.made[system])
    return float(study.values(objective.output, system, runs).mean()) if runs else math.nan


def gap_words(objective: Objective, found: Gap) -> str:
    """Such as "about 31 more", with its margin when that is large enough to matter."""
    size = abs(found.estimate)
    sides = ("less", "more") if is_cost(objective) else ("lower", "higher")
    words = f"about {sentences.roughly(size, objective.currency)} {sides[found.estimate > 0]}"
    words = words if size else "about the same"
    if math.isinf(found.margin):
        return f"{words} (on one replication)"
    if found.margin > size / 4:
        return f"{words} (give or take {sentences.roughly(found.margin, objective.currency)})"
    return words


def is_cost(objective: Objective) -> bool:
    return promises.better(objective) == "cheaper"


def estimate_title(objective: Objective) -> str:
    """For an axis. The currency comes last, where a title that is cut short keeps it."""
    currency = f", {objective.currency}" if objective.currency else ""
    return f"{objective.words} (estimate{currency})"


def cost_words(objective: Objective, estimate: float) -> str:
    """To about the objective's tolerance, since finer digits are noise."""
    places = -math.floor(math.log10(objective.tolerance))
    return f"about {objective.amount(round(estimate, max(places, 0)) + 0.0, 12)}"
