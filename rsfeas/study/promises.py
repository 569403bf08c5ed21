"""Exactly what a result promises, in sentences that are literally true."""

from collections.abc import Collection, Mapping

from rsfeas.criteria import Objective, footing, percent
from rsfeas.selection.selector import NOBODY, Pitfall, Status
from rsfeas.study.results import Guarantee
from rsfeas.study.settings import Settings

COPIED_RUNS = (
    "No guarantee. This table's runs include copies of one another, as when a seed is used again, "
    "and they were counted as separate runs. Start a new study from runs with different seeds."
)
SEEN_DATA = (
    "No guarantee: this is a new question on replications that were already seen, because a "
    "setting was edited after a pass. Confirm it on fresh random numbers."
)
LATER_MPB_PASS = "No guarantee: MPB covers only the thresholds of its first pass."


def guarantee(
    settings: Settings, asked: Collection[str], assumed: list[footing.Assumption]
) -> Guarantee:
    proven = footing.is_proven(assumed)
    # Other constraints, other thresholds of a mean, and MPB's later passes may rest on more.
    whole = len(asked) == len(settings.constraints) and not settings.is_mpb
    scope = "study" if whole and proven else "answer"
    claim = f"With {percent(settings.confidence)} confidence, no verdict in this {scope} is wrong."
    words = f"{claim} {footing.basis_words(assumed)}"
    return Guarantee("proven" if proven else "approximate", words)


def better(objective: Objective) -> str:
    """The comparative for an objective, such as "cheaper"."""
    return "cheaper" if objective.sign > 0 and "cost" in objective.output.lower() else "better"


def best_word(objective: Objective) -> str:
    return {"cheaper": "cheapest", "better": "best"}[better(objective)]


def pick_promise(
    settings: Settings, limits: Mapping[str, float], status: Status, pick: str, noun: str
) -> str:
    assert settings.objective is not None
    named, within, clearly = [], [], []
    for name, limit in limits.items():
        constraint = settings.constraints[name]
        claims = settings.judged(constraint).claims(limit, settings.band)
        named.append(f"the {constraint.words.removeprefix('the ')}")
        within.append(f"{named[-1]} is {claims.cleared}")
        clearly.append(claims.clearly_within)
    opening = f"With {percent(settings.confidence)} confidence, "
    if status == "none":
        kept = " and ".join(map(" ".join, zip(named, clearly, strict=True)))
        return f"{opening}no {noun} keeps {kept}."
    objective = settings.judged(settings.objective)
    margin = f"by {objective.amount(objective.tolerance)} or more in {objective.words}"
    if not limits:
        return f"{opening}no {noun} beats {pick} {margin}."
    bounds = " and ".join(clearly if len(set(clearly)) > 1 else clearly[:1])
    return (
        f"{opening}under {pick} {', and '.join(within)}. "
        f"No {noun} that keeps {'those' if len(limits) > 1 else 'that'} {bounds} beats it {margin}."
    )


def pitfall_words(settings: Settings, names: list[str], nominee: int, pitfall: Pitfall) -> str:
    assert settings.objective is not None
    if pitfall.kind == "none":
        return "Every way of being wrong has been ruled out"
    if pitfall.kind == "constraint":
        words = settings.constraints[pitfall.constraint].words
        return f"{names[nominee]} might still break the limit on {words}"
    if pitfall.kind == "unseen":
        return f"{names[nominee]} has too few runs to have met a rare bad outcome"
    if nominee == NOBODY:
        return f"{names[pitfall.rival]} might still meet the limits"
    return f"{names[pitfall.rival]} might still be {better(settings.objective)}"
