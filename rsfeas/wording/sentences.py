"""An answer in plain words, for pages, reports and the command line alike."""

import math
from collections.abc import Mapping, Sequence

from rsfeas.core.choices import METHODS
from rsfeas.core.compiled import Ints
from rsfeas.core.currency import without_currency
from rsfeas.core.errors import InputError
from rsfeas.core.typed_numbers import read_number
from rsfeas.criteria import Chance, Constraint, Mean, Objective, limit_words, money, percent
from rsfeas.criteria.judge import FEASIBLE, INFEASIBLE
from rsfeas.feasibility.relaxation import Relaxation
from rsfeas.selection.pick import CloseCall, Pick
from rsfeas.study import promises
from rsfeas.study.results import Screening
from rsfeas.study.settings import Settings

Noun = tuple[str, str]

REPLICATIONS = ("replication", "replications")
VERDICT_WORDS = {1: "cleared", 0: "undecided", -1: "not cleared"}
"""Pages say "not cleared": a system inside the tolerance band may truly be within the limit."""
ABOUT_THE_MODEL = "The guarantee is about the model, not about the world."
NOT_COVERED = "No guarantee covers this."
BASIS_WORDS = {
    "proven": "This is proven.",
    "calibrated": "This is calibrated: measured to hold, not proven.",
    "approximate": "This is approximate.",
    "none": "",
}
_MOST_CLOSE_CALLS = 3
_MOST_DETAILED = 25


def count(number: int, noun: Noun) -> str:
    return f"{number:,} {noun[bool(number != 1)]}"


def roughly(number: float, currency: str = "") -> str:
    """Two significant digits, as befits a forecast."""
    return money(float(f"{number:.2g}"), currency)


def some(systems: Sequence[object], most: int = 4) -> str:
    """The first few, apart by semicolons because names such as "s=30, S=70" hold commas."""
    rest = f"; and {len(systems) - most:,} more" if len(systems) > most else ""
    return "; ".join(map(str, systems[:most])) + rest


def limits_words(settings: Settings, limits: Mapping[str, float]) -> str:
    return " and ".join(limit_words(settings.constraints[n], value) for n, value in limits.items())


def thresholds_words(settings: Settings, thresholds: Mapping[str, Sequence[float]]) -> str:
    return "; ".join(
        f"{name} {', '.join(map(settings.constraints[name].format, values[:8]))}"
        + (f" and {len(values) - 8} more" if len(values) > 8 else "")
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


def first_words(title: str, settings: Settings, noun: Noun) -> str:
    """What the screen is about, before anything has been simulated."""
    return (
        f"{title}. Each mark on the map is one {noun[0]}. A pass simulates each just enough to "
        f"tell, with {percent(settings.confidence)} confidence, whether it meets your limits. Then "
        "move a slider: the map redraws at once from what is known, and the next pass settles only "
        "what is still undecided."
    )


def forecast_words(more: Ints, noun: Noun) -> str:
    undecided = count(int((more > 0).sum()), noun)
    return f"Settling {undecided} should take about {roughly(more.sum())} more replications."


def estimate_words(answer: Screening, name: str, system: int) -> str:
    estimate, lower, upper = (field[system] for field in answer.intervals[name][:3])
    if math.isnan(estimate):
        return "not known from these runs"
    constraint = answer.settings.constraints[name]
    about = f"about {constraint.format(estimate, constraint.digits)}"
    if ends := answer.settings.judged(constraint).ends_words(lower, upper, answer.settings.band):
        return f"{about} ({ends})"
    return f"{about}, from too few or too alike runs to bound it"


def verdict_reason(answer: Screening, name: str, system: int) -> str:
    """Why a verdict on one limit differs from what its estimate or interval suggests, or ""."""
    settings, limit, code = answer.settings, answer.limits[name], answer.codes[name][system, 0]
    constraint = settings.constraints[name]
    estimate, lower, upper = (field[system] for field in answer.intervals[name][:3])
    is_within = constraint.sign * (estimate - limit) <= 0
    reason = ""
    if code == INFEASIBLE and is_within:
        turned_down = settings.judged(constraint).claims(limit, settings.band)[1]
        reason = f"too close to the limit to clear: anything {turned_down} may be turned down"
    is_walk = settings.method != "interval" and isinstance(constraint, Chance)
    is_walk = is_walk or (settings.method == "rf" and isinstance(constraint, Mean))
    all_within = max(constraint.sign * lower, constraint.sign * upper) <= constraint.sign * limit
    if is_walk and code == (INFEASIBLE if all_within else FEASIBLE):
        decided = f"decided by {METHODS[settings.method]}'s walk and not by this interval"
        return f"{decided}; {reason}" if reason else decided
    return reason


def relaxation_words(settings: Settings, names: Sequence[str], relaxation: Relaxation) -> str:
    """It names a limit only if that is known to clear a system."""
    constraints, several = settings.constraints, len(relaxation.limits) > 1
    binding = " and on ".join(constraints[name].words for name in relaxation.limits)
    opening = f"The limits on {binding} bind" if several else f"The limit on {binding} binds"
    if (offered := relaxation.offered) is None:
        return f"{opening}. How far {'they' if several else 'it'} must relax is not yet known."
    targets = " and ".join(constraints[n].format(one) for n, one in offered.limits.items())
    cleared = some([names[index] for index in offered.cleared], 2)
    words = f"{opening}: relaxing {'them' if several else 'it'} to {targets} clears {cleared}."
    if not relaxation.cleared:
        words += " More replications may show that less will do."
    return words if offered.covered else f"{words} {NOT_COVERED}"


def pick_headline(
    pick: Pick,
    objective: Objective | None,
    noun: Noun,
    *,
    recommend: bool = True,
    close_calls: bool = True,
) -> str:
    """A pick with no objective is the winner of duels. Leave out close calls only to word them."""
    words = _choice_words(pick, objective, noun, recommend)
    if close_calls and objective and pick.close_calls:
        return f"{words} {close_call_words(pick, objective)}"
    return words


def close_call_words(pick: Pick, objective: Objective) -> str:
    """The pick's close calls in a sentence, or "" if it has none."""
    if not pick.close_calls:
        return ""
    again = ", even on a closer look" if pick.narrow else ""
    return f"Turned down as too close to a limit{again}: {close_call_list(pick, objective)}."


def close_call_list(pick: Pick, objective: Objective) -> str:
    named = [f"{call.system}{_saving_words(call, objective)}" for call in pick.close_calls]
    return some(named, _MOST_CLOSE_CALLS)


def close_call_details(pick: Pick, settings: Settings, limits: Mapping[str, float]) -> list[str]:
    """A sentence for each close call, with the estimates that make it one."""
    lines, constraints = [], settings.constraints
    for call in pick.close_calls[:_MOST_DETAILED]:
        against = " and ".join(
            f"the {constraints[name].words.removeprefix('the ')} is about "
            f"{constraints[name].format(estimate, constraints[name].digits)} "
            f"(the limit is {constraints[name].format(limits[name])})"
            for name, estimate in call.estimates.items()
        )
        assert settings.objective is not None
        saving = _saving_words(call, settings.objective)
        lines.append(f"{call.system}{saving}: {against}.")
    if len(pick.close_calls) > _MOST_DETAILED:
        lines.append(f"And {len(pick.close_calls) - _MOST_DETAILED:,} more.")
    return lines


def _saving_words(call: CloseCall, objective: Objective) -> str:
    if call.saving is None:
        return ""
    if promises.better(objective) == "cheaper":
        return f", which might save about {roughly(call.saving, objective.currency)}"
    return f", which might be better by about {roughly(call.saving, objective.currency)}"


def _choice_words(pick: Pick, objective: Objective | None, noun: Noun, recommend: bool) -> str:
    best = f"{promises.best_word(objective)} {noun[0]}" if objective else "winner"
    if pick.contradictions:
        return f"No {noun[0]} is chosen: the data contradict the bias bound."
    if pick.status == "undecided":
        leading = "" if pick.leader is None else f" {pick.leader} leads, but is not certified."
        return f"The {best} is still undecided.{leading}"
    if objective is None:
        if pick.status == "none":
            return f"There is no winner: every {noun[0]} loses to some other."
        return f"Choose {pick.best}: it beats each of the others head to head."
    if pick.status == "none":
        words = f"There is no {noun[0]} to choose: none could be cleared."
        return f"{words} {NOT_COVERED}" if pick.basis == "none" else words
    if not pick.certified:
        return f"{pick.best} looks like the {best}. {NOT_COVERED}"
    tolerance = (objective.narrowed() if pick.narrow else objective).tolerance
    within = f"to within {objective.amount(tolerance)}"
    if recommend:
        return f"Choose {pick.best}: the {best} found, {within}."
    return f"{pick.best} is the {best}, {within}."


def read_threshold(
    name: str,
    constraint: Constraint,
    typed: str,
    in_percent: bool = False,
    point_is_decimal: bool = False,
) -> float:
    """A typed threshold. "5%" is 0.05, and so is "5" for a chance with `in_percent`.

    A share is typed either way, so up to 1 it takes the stricter reading: at least 0.95 is 95%.
    """
    digits = without_currency(typed, constraint.limit_currency).strip().removesuffix("%")
    number = read_number(f"The threshold for {name!r}", digits, point_is_decimal=point_is_decimal)
    is_fraction = constraint.sign < 0 and number <= 1
    in_percent = in_percent and constraint.in_percent and not is_fraction
    in_percent = in_percent or typed.strip().endswith("%")
    if in_percent:
        number = float(f"{number / 100:.12g}")
    if in_percent and constraint.is_probability and not 0 < number < 1:
        raise InputError(
            f"The threshold for {name!r} must be above 0% and below 100%, not {digits}%."
        )
    if in_percent and constraint.in_percent and not 0 <= number <= 1:
        raise InputError(f"The threshold for {name!r} must be from 0% to 100%, not {digits}%.")
    return constraint.threshold(name, number)
