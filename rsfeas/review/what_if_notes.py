"""Which policy a study's what-if is about, and the amounts and results in its notes.

Notes may come from an uploaded file or predate an edit, so they are checked as they are read.
"""

from contextlib import suppress
from typing import NamedTuple

from pydantic import ValidationError

from rsfeas.core.errors import InputError
from rsfeas.review import comparison, notes
from rsfeas.review.what_if import (
    checked_scenarios,
    question_of,
    usual_scenarios,
    why_no_what_if,
)
from rsfeas.review.what_if_result import Findings, Summary, WhatIf
from rsfeas.study import Limits, StudyView

RESULTS, SCENARIOS = "what_if", "what_if_scenarios"
DECIDED, SELECTED, PICKED = "the decided policy", "the selected policy", "the pick"
CHOSEN = "chosen"
"""The note of the system that the user selected on a map or in a list."""


class Subject(NamedTuple):
    policy: str
    limits: dict[str, float]
    role: str
    """Why it is this policy, such as "the pick"."""


def subject(study: StudyView, here: comparison.Outcome) -> Subject | None:
    """The decision's policy at its limits; else the one that was chosen, or the pick, at these."""
    model, limits, decided = study.model, here.answer.limits, notes.decision(study)
    if decided and decided.system in model.names:
        assert decided.system is not None
        return Subject(decided.system, decided.limits or limits, DECIDED)
    pick = here.certified_pick
    if (chosen := study.notes.get(CHOSEN)) in model.names and chosen != pick:
        return Subject(chosen, limits, SELECTED)
    return None if pick is None else Subject(pick, limits, PICKED)


def scenarios(study: StudyView) -> list[dict[str, float]]:
    """The user's own, or else the usual ones."""
    with suppress(InputError):
        if isinstance(noted := study.notes.get(SCENARIOS), list):
            return checked_scenarios(study, noted)
    return checked_scenarios(study, usual_scenarios(study))


def results_note(found: WhatIf) -> str:
    """One JSON text, because every snapshot of a study copies its notes item by item."""
    return found.findings.model_dump_json()


def kept(study: StudyView, about: Subject) -> WhatIf | None:
    """The noted results, while they are of this model, question, policy and limits."""
    try:
        found = Findings.model_validate_json(str(study.notes.get(RESULTS)))
    except ValidationError:
        return None
    names = about.limits.keys()
    fits = (
        (found.question, found.policy, found.limits)
        == (question_of(study), about.policy, about.limits)
        and all(scenario.findings.keys() == names for scenario in found.scenarios)
        and all(names >= set(step.broken) for one in found.ladders for step in one.steps)
    )
    return WhatIf(study.model, study.settings, found) if fits else None


def kept_summary(study: StudyView, limits: Limits) -> Summary | None:
    """For a hand-out at these limits: what Review shows there, or None if nothing is kept."""
    if why_no_what_if(study.model) or RESULTS not in study.notes or not limits:
        return None
    here = comparison.outcome(study, notes.Position("", study.settings.limits(limits)))
    found = (about := subject(study, here)) and kept(study, about)
    return found.summary(about.role) if about and found else None
