"""One item of a plan: its certified policy, estimates at other limits, and its back-test."""

import math
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from rsfeas.core.errors import InputError, require_choice, require_confidence
from rsfeas.core.validation import Settings, Whole, validated
from rsfeas.criteria import amount
from rsfeas.models.inventory import InventoryModel
from rsfeas.models.inventory.fitted import Fitted
from rsfeas.models.inventory.policies import Policy
from rsfeas.models.inventory.quantities import Lot, Quantity
from rsfeas.models.inventory.service import SERVICES
from rsfeas.models.inventory.spec import MAX_LEAD_TIME, MAX_PERIODS, Costs, LeadTime
from rsfeas.models.inventory.suggested_question import recommending_at, recommending_with_margin
from rsfeas.planning.backtest import held_out_runs
from rsfeas.planning.figures import Figures, figures_of, runs_so_far
from rsfeas.planning.outlook import Outlook
from rsfeas.selection.pick import Pick
from rsfeas.study import Study

BUDGET = 2_000_000
"""Replications for one item, which bounds a worker's memory."""
LEAST_RECORDED = 0.75
"""The share of the held-out periods that must have a record, for a back-test to count."""
WITH_MARGIN = (
    "No policy close to the limit could be certified, so this one keeps a margin. A cheaper one "
    "may also meet the limit."
)
_RUNS_AHEAD = 1000

Status = Literal["selected", "none", "undecided", "skipped"]


class Terms(Settings):
    """How an item is supplied, and the service that it must give. The keys are a model file's."""

    horizon: Whole = Field(default=12, ge=1, le=MAX_PERIODS)
    lead_time: LeadTime = Field(default_factory=LeadTime)
    review_period: Whole = Field(default=1, ge=1, le=MAX_LEAD_TIME)
    costs: Costs = Field(default_factory=Costs)
    minimum_order: Quantity = 0
    case_pack: Lot | None = None
    unmet_demand: Literal["backordered", "lost"] = "backordered"
    current: Policy | None = None
    on_hand: Annotated[float, Field(strict=True, ge=-1e9, le=1e9)] | None = None
    """With what is on order. It sets the first order, and never the levels."""
    service: str = "stockout"
    limit: float = Field(default=0.05, strict=True, gt=0, lt=1)
    confidence: float = 0.95
    seed: Whole = Field(default=1, ge=0)

    @model_validator(mode="after")
    def _usable(self) -> Self:
        require_choice("measure of service", self.service, SERVICES)
        require_confidence(self.confidence)
        return self


class Point(Settings):
    """The policy that looks cheapest at a limit, with its estimates. It is not certified."""

    limit: float
    s: float
    S: float
    """If the levels are time-phased, these two are their means."""
    figures: Figures


class ItemPlan(Settings):
    status: Status
    reason: str = ""
    """Why there is no policy."""
    policy: str = ""
    s: tuple[float, ...] = ()
    S: tuple[float, ...] = ()
    """Both have a level for each period, or a single one unless they are time-phased."""
    figures: Figures | None = None
    current: Figures | None = None
    curve: tuple[Point, ...] = ()
    """At each limit of the service's ladder."""
    order_now: float | None = None
    early_stockout: float | None = None
    """The chance that the stock on hand runs out before an order placed now can arrive."""
    mean_demand: float | None = None
    """In a period, at today's level."""
    periods_seen: int = 0
    recent_change: float = 0.0
    """As `Outlook.recent_change` gives it."""
    warnings: tuple[str, ...] = ()
    replications: int = 0


class ItemBacktest(Settings):
    """Its figures are those of the one run that really happened."""

    status: Status
    """Of the plan that was made without the held-out periods. "skipped" means no back-test."""
    reason: str = ""
    policy: str = ""
    figures: Figures | None = None
    current: Figures | None = None
    curve: tuple[Point, ...] = ()
    demand: float = 0.0
    """In the held-out periods."""


class _Settled(NamedTuple):
    first: Study
    """It has the ladder's policies, and today's."""
    ladder: list[Policy]
    last: Study
    """The one that gave the pick. It is the first, if that certified a policy."""
    pick: Pick


def item_study(outlook: Outlook, item: str, terms: Terms) -> Study:
    """The study behind an item's row, with its history. Raises InputError if there is none."""
    study = _settle(outlook, item, outlook.demand(item, terms.horizon), terms).last
    _run_every_policy(study)
    return study


def plan_item(outlook: Outlook, item: str, terms: Terms) -> ItemPlan:
    """Bad data gives "skipped", with the reason."""
    try:
        demand = outlook.demand(item, terms.horizon, backtest=False)
        first, ladder, last, pick = _settle(outlook, item, demand, terms)
    except InputError as error:
        return ItemPlan(status="skipped", reason=str(error))
    assert demand.past is not None
    model, warnings = _model(last), list(demand.past.warnings)
    figures = _estimates(first, [*map(str, ladder), _model(first).current], terms)
    figures |= _estimates(last, [pick.best], terms)
    found: dict[str, Any] = _outcome(pick, ladder, figures, _model(first), terms)
    if pick.certified:
        found["s"], found["S"] = (tuple(one.tolist()) for one in model.levels_of(pick.best))
        if last is not first:
            warnings.append(WITH_MARGIN)
        if lot := model.policies[model.index(pick.best)].rule[2]:
            warnings.append(
                f"Today's policy stays. It orders in lots of {amount(lot)}, and not up to the "
                "order-up-to level."
            )
    if terms.on_hand is not None:
        found["early_stockout"] = _early_stockout(demand, terms)
        if pick.certified:
            found["order_now"] = model.first_order(pick.best, terms.on_hand)
    return ItemPlan(
        **found,
        mean_demand=demand.mean,
        periods_seen=demand.posterior.seen,
        recent_change=outlook.recent_change(item, demand.posterior),
        warnings=tuple(warnings),
        replications=last.replications,
    )


def backtest_item(outlook: Outlook, item: str, terms: Terms) -> ItemBacktest:
    """The same planning without the last `horizon` periods, replayed on them."""
    try:
        before, held_out = outlook.held_out(item, terms.horizon)
        if (recorded := np.isfinite(held_out).sum()) < LEAST_RECORDED * terms.horizon:
            raise InputError(f"Only {recorded:,} of the last {terms.horizon:,} have a record.")
        earlier = validated(
            Fitted, {"posterior": outlook.without_last(terms.horizon).posterior(item)}
        )
        first, ladder, last, pick = _settle(outlook, item, earlier, terms)
    except InputError as error:
        return ItemBacktest(status="skipped", reason=str(error))
    figures = {}
    for model in map(_model, [first] if last is first else [first, last]):
        runs = held_out_runs(model, before, held_out)
        for at, name in enumerate(model.names):
            figures[name] = figures_of({one: runs[one][[at]] for one in runs}, terms.service)
    demand = float(np.nansum(held_out))
    return ItemBacktest(**_outcome(pick, ladder, figures, _model(first), terms), demand=demand)


def _settle(outlook: Outlook, item: str, demand: Fitted, terms: Terms) -> _Settled:
    """A study clears a policy wrongly with a chance of at most 0.4α, so there may be a second."""
    supply = ("horizon", "lead_time", "review_period", "costs", "minimum_order", "case_pack")
    data = {key: getattr(terms, key) for key in (*supply, "unmet_demand")}
    data |= {"title": item.strip()[:200] or "Item", "period": outlook.period or "period"}
    data |= {"demand": demand, "policies": {"current": terms.current}}
    settings = {"confidence": terms.confidence, "seed": terms.seed, "budget": BUDGET}
    spec, ladder = recommending_at(data, terms.service, terms.limit)
    first = Study.from_model(InventoryModel(spec), **settings)
    if (pick := first.best({terms.service: terms.limit})).certified:
        return _Settled(first, ladder, first, pick)
    # Today's policy is left out, as it may be the very one that could not be decided.
    spec = recommending_with_margin(data | {"policies": {}}, terms.service, terms.limit)
    second = Study.from_model(InventoryModel(spec), **settings)
    if (safer := second.best({terms.service: terms.limit})).certified:
        return _Settled(first, ladder, second, safer)
    return _Settled(first, ladder, first, pick)


def _model(study: Study) -> InventoryModel:
    assert isinstance(study.model, InventoryModel)
    return study.model


def _run_every_policy(study: Study) -> None:
    everything = np.arange(len(study.model.names))
    study.simulate_ahead(everything, np.full_like(everything, study.model.first_runs))


def _estimates(study: Study, policies: list[Any], terms: Terms) -> dict[Any, Figures]:
    _run_every_policy(study)
    model, counted = _model(study), study.settings.constraints[terms.service].output
    return {
        name: figures_of(runs_so_far(study, model.spec, model.index(name)), terms.service, counted)
        for name in {*policies} - {None}
    }


def _outcome(
    pick: Pick,
    ladder: list[Policy],
    figures: dict[Any, Figures],
    model: InventoryModel,
    terms: Terms,
) -> dict[str, Any]:
    curve = [
        Point(limit=limit, s=policy.rule[0], S=policy.rule[1], figures=figures[str(policy)])
        for limit, policy in zip(SERVICES[terms.service].ladder, ladder, strict=True)
    ]
    return {
        "status": pick.status,
        "reason": "" if pick.certified else pick.reason,
        "policy": pick.best or "",
        "figures": figures.get(pick.best),
        "current": figures.get(model.current),
        "curve": curve,
    }


def _early_stockout(demand: Fitted, terms: Terms) -> float:
    assert terms.on_hand is not None
    delays, chances = terms.lead_time.distribution
    if not (periods := math.ceil(delays @ chances)):
        return 0.0
    futures = demand.posterior.futures(terms.seed, periods, _RUNS_AHEAD)
    return float(np.mean(futures.sum(axis=1) > terms.on_hand))
