"""Where the pages' sliders stand, as a study's notes have it. The hand-outs read the same."""

from rsfeas.review.notes import noted_thresholds
from rsfeas.study import StudyView

LIMITS, SET_ASIDE = "limits", "set_aside_limits"


def first_limits(study: StudyView) -> dict[str, float]:
    declared, constraints = study.model.question.limits, study.settings.constraints
    return {name: declared.get(name, one.first_limit) for name, one in constraints.items()}


def limits(study: StudyView) -> dict[str, float]:
    return first_limits(study) | _moved(study)


def set_aside(study: StudyView) -> list[str]:
    """The constraints that an applied position left without a limit; never all of them."""
    noted, names = study.notes.get(SET_ASIDE), study.settings.constraints
    aside = [name for name in names if name in noted] if isinstance(noted, list) else []
    return aside if len(aside) < len(names) else []


def in_force(study: StudyView) -> dict[str, float]:
    """On Review, where a position can be applied."""
    aside = set_aside(study)
    return {name: limit for name, limit in limits(study).items() if name not in aside}


def in_force_if_changed(study: StudyView) -> dict[str, float]:
    """None of them, if nobody has touched a slider, as in a study made by a program."""
    return in_force(study) if _moved(study) or set_aside(study) else {}


def _moved(study: StudyView) -> dict[str, float]:
    noted = noted_thresholds(study, study.notes.get(LIMITS))
    return {name: values[0] for name, values in noted.items() if values}
