"""An ordering policy as an instruction, for someone who has never heard of (s, S)."""

from collections.abc import Hashable

from rsfeas.criteria import amount
from rsfeas.models.base import Simulator
from rsfeas.models.inventory import InventoryModel
from rsfeas.models.inventory.fitted import Fitted
from rsfeas.models.inventory.service import span_words


def meaning(model: Simulator, system: Hashable | None) -> str:
    """What a system's name stands for, or "" unless it is a stock policy.

    With None, one of the model's systems serves as an example.
    """
    if not isinstance(model, InventoryModel):
        return ""
    index = len(model.names) // 2 if system is None else model.index(system)
    return f"“{model.names[index]}” means: {rule_words(model, model.systems[index])}."


def rule_words(model: InventoryModel, system: Hashable) -> str:
    """Such as "reorder when stock falls to 42, up to 55"."""
    spec, policy = model.spec, model.policies[model.index(system)]
    point, full, lot = policy.rule
    if policy.phased:
        point, full = model.levels(system).iloc[0]
    falls = "falls below" if spec.policies.reorder_when == "below" else "falls to"
    # In whole units, to fall to one under the level is to fall below it at all.
    is_one_under = spec.demand.whole_units and full - point == 1 and not policy.phased
    if lot:
        words = f"order {amount(lot, 12)} when stock {falls} {amount(point, 12)}"
    elif point == full or (is_one_under and full % 1 == 0 and falls == "falls to"):
        every = spec.period
        if spec.review_period > 1:
            every = span_words(spec.review_period, spec.period)
        words = f"top stock up to {amount(full, 12)} every {every}"
    else:
        words = f"reorder when stock {falls} {amount(point, 12)}, up to {amount(full, 12)}"
    if policy.phased:
        return f"{words} at first, then follow the levels for each {spec.period}"
    return words


def rule_notes(model: InventoryModel, system: Hashable) -> str:
    """What else one must know to follow the rule."""
    spec, policy = model.spec, model.policies[model.index(system)]
    owed = ", less what customers are owed" if spec.unmet_demand == "backordered" else ""
    notes = [f"Stock means what is on hand plus on order{owed}."]
    if policy.rule[0] < 0 and owed:
        notes.append("So a level below 0 means waiting until that much is owed.")
    if spec.review_period > 1:
        notes.append(f"Check it every {span_words(spec.review_period, spec.period)}.")
    if policy.phased:
        past = spec.demand.past if isinstance(spec.demand, Fitted) else None
        is_dated = past is not None and "-" in past.last
        start = f" after {past.last.split('/')[-1]}" if past and is_dated else ""
        means = " and ".join(amount(level, 12) for level in dict.fromkeys(policy.rule[:2]))
        span = span_words(spec.horizon, spec.period)
        notes.append(f"The levels cover the {span}{start}, and average about {means}.")
    if policy.Q is not None:
        notes.append("If one order would leave stock that low, order a multiple.")
    if spec.minimum_order:
        notes.append(f"Order at least {amount(spec.minimum_order, 12)}.")
    if spec.case_pack:
        notes.append(f"Round orders up to cases of {amount(spec.case_pack, 12)}.")
    return " ".join(notes)
