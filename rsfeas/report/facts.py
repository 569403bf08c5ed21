"""What every hand-out says about its study."""

import datetime
from contextlib import suppress

from rsfeas.core.choices import METHODS
from rsfeas.core.errors import InputError
from rsfeas.criteria import percent
from rsfeas.models.inventory import InventoryModel
from rsfeas.models.saved import AS_IT_WAS
from rsfeas.models.system_settings import system_settings
from rsfeas.models.table import TableModel
from rsfeas.planning.recommendation import steady_estimates
from rsfeas.review import noted_sliders, notes
from rsfeas.review.comparison import Outcome
from rsfeas.searching.finalists import SCOPE, Finalists
from rsfeas.study import Limits, Study, StudyView
from rsfeas.study.library import study_name
from rsfeas.version import VERSION
from rsfeas.wording import assumptions as assumed
from rsfeas.wording import sentences
from rsfeas.wording.text import capital

_MOST_VALUES = 8


def limits_of(study: StudyView, given: Limits | None) -> dict[str, float]:
    """The given limits; else the decision's, the sliders', the last pass's, or the model's own."""
    if given:
        return study.settings.limits(given)
    decided = notes.decision(study)
    declared = notes.noted_limits(study, dict(study.model.question.limits))
    known = (
        decided and decided.limits,
        noted_sliders.in_force_if_changed(study),
        *asked_limits(study),
        declared,
    )
    return next((limits for limits in known if limits), {})


def asked_limits(study: StudyView) -> list[dict[str, float]]:
    """Those of each pass that somebody ran with one threshold a constraint, the latest first."""
    asked = (
        {name: values[0] for name, values in past.thresholds.items()}
        for past in reversed(study.passes)
        if not past.unasked and all(len(values) == 1 for values in past.thresholds.values())
    )
    return [notes.noted_limits(study, limits) for limits in asked]


def whose_limits(study: StudyView, limits: Limits) -> str:
    decided = notes.decision(study)
    return (
        "the limits of the decision"
        if decided and decided.limits == limits
        else "the limits of this report"
    )


def other_limits(study: StudyView, limits: Limits) -> list[str]:
    """Why the decision, or the Review page, may say something other than a hand-out at `limits`."""
    decided, sliders, lines = notes.decision(study), noted_sliders.in_force_if_changed(study), []
    if decided and decided.limits != limits:
        lines.append("These are not the limits of the decision.")
    if sliders and sliders != limits:
        lines.append(
            "When this was made, the Review page's sliders stood at other limits, so its answer "
            f"may differ: {sentences.limits_words(study.settings, sliders)}."
        )
    return lines


def departure(study: StudyView, here: Outcome) -> str:
    """That the decision, at these very limits, was for a system other than their pick; or ""."""
    decided, limits = notes.decision(study), here.position.limits
    if not (
        decided and decided.system and decided.limits == limits and here.pick and here.certified
    ):
        return ""
    if decided.system == str(here.pick.best):
        return ""
    return f"That is not the study's own pick at those limits, which is {here.pick.best}."


def require_limits(study: StudyView, given: Limits | None) -> dict[str, float]:
    if not study.settings.constraints:
        raise InputError("The study has no constraints, so it has no verdicts.")
    if limits := limits_of(study, given):
        return limits
    raise InputError('Say which limits the hand-out is for, as limits={"late": 0.05}.')


def steady(study: Study, given: Limits | None) -> None:
    """Before a program writes a hand-out. A running or read-only study keeps the runs it has."""
    if limits := limits_of(study, given):
        with suppress(InputError):
            steady_estimates(study, limits)


def title(study: StudyView) -> str:
    return study_name(study.notes, study.model.title)


def meanings(study: StudyView, limits: Limits) -> list[str]:
    return [capital(study.settings.band_words(name, limit)) for name, limit in limits.items()]


def assumptions(study: StudyView) -> list[tuple[str, str]]:
    """All of an inventory model's. Of any other, only what the study itself takes for granted."""
    model = study.model
    if isinstance(model, InventoryModel):
        return list(assumed.assumptions(assumed.in_study_currency(model.spec, study)).items())
    source = (
        "The runs come from a Python model. What it assumes, such as demand, delays and costs, is "
        "in its code, which only its author can vouch for."
    )
    if isinstance(model, TableModel):
        fewest, most = model.available.min(), model.available.max()
        each = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
        source = (
            f"The runs were read from {model.title}: {each} for each {model.noun[0]}. What their "
            "simulator assumes, such as demand, delays and costs, is not in the file."
        )
    runs = (
        f"The runs of each {model.noun[0]} are taken to be independent repeats of one experiment."
    )
    topics = [("Source", source), ("Runs", runs)]
    if settings := system_settings(model):
        topics.append(("Settings", "; ".join(_setting(*one) for one in settings.items()) + "."))
    return topics


def _setting(name: str, values: list[str]) -> str:
    *others, last = dict.fromkeys(values)
    if len(others) >= _MOST_VALUES:
        return f"{name} takes {len(others) + 1:,} values"
    return f"{name} is {', '.join(others)} or {last}" if others else f"{name} is always {last}"


def provenance(study: StudyView) -> list[tuple[str, str]]:
    """Enough to ask the same question of the same model again."""
    model, settings = study.model, study.settings
    facts = [("Model", f"{model.title} ({sentences.count(len(model.names), model.noun)})")]
    if study.read_only:
        facts.append(("Read only", f"{AS_IT_WAS} {study.read_only}"))
    if found := Finalists.of(study):
        facts.append(("Search", f"{found.effort_words} {SCOPE}"))
        facts.append(("Ranges searched", found.ranges_words))
    if model.current is not None:
        facts.append((f"Current {model.noun[0]}", model.current))
    for name, constraint in settings.constraints.items():
        facts.append((f"Constraint {name}", constraint.definition))
    if objective := settings.objective:
        side, within = (
            "lowest" if objective.sign > 0 else "highest",
            objective.amount(objective.tolerance),
        )
        facts.append(("Objective", f"{side} mean of {objective.output}; tolerance {within}"))
    if settings.width == "narrow":
        facts.append(
            ("Narrowed", "each odds ratio to its fourth root, and each tolerance to a quarter")
        )
    streams = "common random numbers" if settings.crn else "independent random numbers"
    streams = streams if study.model.runnable else "the replications come from a table"
    return [
        *facts,
        ("Method", f"{METHODS[settings.method]}, with the {settings.band} band"),
        ("Confidence", percent(settings.confidence)),
        ("Replications", f"{study.replications:,}"),
        ("Seed", f"{settings.seed} ({streams})"),
        ("Made with", f"rsfeas {VERSION}, on {datetime.date.today().isoformat()}"),
    ]
