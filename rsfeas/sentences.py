"""An answer in plain words, for pages, reports and the command line alike."""

from collections.abc import Mapping, Sequence

from rsfeas import promises
from rsfeas.criteria import Chance, Constraint, amount, limit_words
from rsfeas.errors import InputError
from rsfeas.relaxation import Relaxation
from rsfeas.results import Screening
from rsfeas.selection.pick import Pick
from rsfeas.settings import Settings

Noun = tuple[str, str]

VERDICT_WORDS = {1: "cleared", 0: "undecided", -1: "not cleared"}
"""Pages say "not cleared": a system inside the tolerance band may truly be within the limit."""
ABOUT_THE_MODEL = "The guarantee is about the model, not about the world."
BASIS_WORDS = {
    "proven": "This is proven.",
    "calibrated": "This is calibrated: measured to hold, not proven.",
    "approximate": "This is proven for normal outputs, and otherwise approximate.",
    "none": "",
}
PASS_ENDINGS = {
    "finished": "Finished",
    "budget": "Budget spent",
    "out of data": "Needs more runs",
    "stopped": "Stopped",
    "failed": "Model failed",
}


def count(number: int, noun: Noun) -> str:
    return f"{number:,} {noun[number != 1]}"


def roughly(number: float) -> str:
    """Two significant digits, as befits a forecast."""
    return amount(float(f"{number:.2g}"))


def some(systems: Sequence[object], most: int = 4) -> str:
    """The first few, apart by semicolons because names such as "s=30, S=70" hold commas."""
    rest = f"; and {len(systems) - most:,} more" if len(systems) > most else ""
    return "; ".join(map(str, systems[:most])) + rest


def limits_words(settings: Settings, limits: Mapping[str, float]) -> str:
    return " and ".join(limit_words(settings.constraints[n], value) for n, value in limits.items())


def thresholds_words(settings: Settings, thresholds: Mapping[str, Sequence[float]]) -> str:
    return "; ".join(
        f"{name} {', '.join(map(settings.constraints[name].format, values))}"
        for name, values in thresholds.items()
    )


def headline(answer: Screening, noun: Noun) -> str:
    cleared, undecided, total = len(answer.feasible), len(answer.undecided), len(answer.systems)
    limits = "these limits" if len(answer.limits) > 1 else "this limit"
    if not answer.replications:
        return f"{count(total, noun)} to check against {limits}."
    still_open = f"{undecided:,} {'is' if undecided == 1 else 'are'} still undecided."
    if cleared:
        sentence = f"{cleared:,} of {count(total, noun)} {'is' if cleared == 1 else 'are'} cleared"
        return f"{sentence} at {limits}. {still_open if undecided else ''}".strip()
    if undecided:
        return f"No {noun[0]} is cleared yet at {limits}. {still_open}"
    return f"No {noun[0]} can be cleared at {limits}."


def relaxation_words(settings: Settings, relaxation: Relaxation) -> str:
    constraints = settings.constraints
    binding = " and on ".join(constraints[name].words for name in relaxation.limits)
    targets = " and ".join(constraints[n].format(one) for n, one in relaxation.limits.items())
    near = " and ".join(constraints[n].format(one, 3) for n, one in relaxation.estimates.items())
    opening = f"The limits on {binding} bind" if len(relaxation.limits) > 1 else ""
    return (
        f"{opening or f'The limit on {binding} binds'}. Relaxing to {targets} should clear "
        f"{relaxation.system}, estimated at {near}."
    )


def pick_headline(pick: Pick, settings: Settings, noun: Noun) -> str:
    assert settings.objective is not None
    best = f"{promises.best_word(settings.objective)} {noun[0]}"
    if pick.status == "selected":
        within = amount(settings.objective.tolerance)
        return f"Choose {pick.best}: the {best} found, to within {within}."
    if pick.status == "none":
        return f"There is no {noun[0]} to choose: none could be cleared."
    leading = "" if pick.leader is None else f" {pick.leader} leads, but is not certified."
    return f"The {best} is still undecided.{leading}"


def read_threshold(name: str, constraint: Constraint, typed: str, percent: bool = False) -> float:
    """A typed threshold. "5%" is 0.05, and so is "5" for a chance when `percent` is set."""
    digits = typed.strip().removesuffix("%")
    in_percent = typed.strip().endswith("%") or (percent and isinstance(constraint, Chance))
    try:
        number = float(f"{float(digits) / 100:.12g}") if in_percent else float(digits)
    except ValueError:
        raise InputError(
            f"The threshold for {name!r} must be a number such as 2.5, with no commas, "
            f"not {typed!r}."
        ) from None
    if in_percent and isinstance(constraint, Chance) and not 0 < number < 1:
        raise InputError(
            f"The threshold for {name!r} must be above 0% and below 100%, not {digits}%."
        )
    return constraint.threshold(name, number)
