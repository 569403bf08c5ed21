"""What an answer takes for granted, and what is doubtful in its data."""

from rsfeas.criteria import amount, money, percent
from rsfeas.demand import describe
from rsfeas.models.base import Simulator
from rsfeas.models.inventory import InventoryModel, InventorySpec
from rsfeas.models.inventory.demand import History
from rsfeas.models.inventory.fitted import Fitted
from rsfeas.models.inventory.quantities import quantity_text
from rsfeas.models.inventory.service import span_words
from rsfeas.models.table import TableModel
from rsfeas.study import StudyView

_DISTRIBUTIONS = {"poisson": "Poisson", "negative_binomial": "negative binomial"}
_MOST_DELAYS_LISTED = 5


def data_warnings(model: Simulator) -> list[str]:
    """What was noticed in the sales history, or in a table of runs."""
    if isinstance(model, InventoryModel):
        demand = model.spec.demand
        return list(demand.past.warnings) if isinstance(demand, Fitted) and demand.past else []
    return list(model.notes) if isinstance(model, TableModel) else []


def in_study_currency(spec: InventorySpec, study: StudyView) -> InventorySpec:
    """The study's currency may have been set or changed since its model was made."""
    return spec.model_copy(update={"currency": study.settings.currency_of("total_cost")})


def assumptions(spec: InventorySpec) -> dict[str, str]:
    """Sentences that each stand alone, by their topic."""
    topics = {
        "Horizon": f"One run covers {span_words(spec.horizon, spec.period)} of one item's stock.",
        "History": _history(spec),
        "Demand": _demand(spec),
        "Lead time": _lead_time(spec),
        "Review": _review(spec),
        "Unmet demand": "Demand that cannot be met at once "
        + ("is lost." if spec.unmet_demand == "lost" else "waits for the next delivery."),
        "Order sizes": _order_sizes(spec),
        "Costs": _costs(spec),
        "Starting stock": _start(spec),
    }
    return {topic: words for topic, words in topics.items() if words}


def _history(spec: InventorySpec) -> str:
    demand = spec.demand
    if isinstance(demand, History):
        return f"The history is {span_words(len(demand.values), spec.period)} of demand."
    if not isinstance(demand, Fitted) or demand.past is None:
        return ""
    past = demand.past
    words = f"The history is {span_words(len(past.sales), spec.period)} of sales"
    if past.first and past.last:
        # A week is written as its first and last day.
        words += f", {past.first.split('/')[0]} to {past.last.split('/')[-1]}"
    if past.source:
        words += f", from {past.source}"
    fitted = "The item was fitted alone."
    if past.items > 1:
        fitted = f"Its {past.items:,} items were fitted together."
    stockouts = "No stockout is marked in it, so sales are taken to be the whole demand."
    if past.ran_out:
        span = span_words(len(past.ran_out), spec.period)
        stockouts = f"Stock ran out in {span}, when demand is taken to be at least the sales."
    return f"{words}. {fitted} {stockouts}"


def _demand(spec: InventorySpec) -> str:
    demand, period = spec.demand, spec.period
    if isinstance(demand, Fitted):
        unknown = "Each run draws its own level, trend and spread, and the level drifts."
        return f"{describe(demand.posterior)} {unknown}"
    if isinstance(demand, History):
        kind = "drawn from the history, in any order"
    else:
        kind = _DISTRIBUTIONS.get(demand.kind, demand.kind)
    words = (
        f"Demand is {kind}, averaging {amount(demand.mean, 3)} per {period} with a standard "
        f"deviation of {amount(demand.sd, 3)}"
    )
    if (factors := demand.seasonal_factors) != (1,):
        words += f", before seasonal factors of {amount(min(factors))} to {amount(max(factors))}"
    return f"{words}. That is taken as known, and as staying so."


def _lead_time(spec: InventorySpec) -> str:
    delays, chances = spec.lead_time.distribution
    longest = span_words(int(delays[-1]), spec.period)
    if len(delays) == 1:
        return f"Orders arrive after {longest}." if delays[0] else "Orders arrive at once."
    spread = f"on average {amount(float(delays @ chances), 3)}"
    if len(delays) <= _MOST_DELAYS_LISTED:
        pairs = zip(delays, chances, strict=True)
        spread = ", ".join(f"{delay:,} for {percent(chance, 3)}" for delay, chance in pairs)
    overtake = "can" if spec.lead_time.orders_cross else "cannot"
    return (
        f"Orders arrive after {delays[0]:,} to {longest} ({spread}), "
        f"and {overtake} overtake each other."
    )


def _review(spec: InventorySpec) -> str:
    every = span_words(spec.review_period, spec.period) if spec.review_period > 1 else spec.period
    side = spec.policies.reorder_when.replace("_", " ")
    return (
        f"Stock is reviewed at the start of every {every}, and an order is placed if it is {side} "
        "the reorder point."
    )


def _order_sizes(spec: InventorySpec) -> str:
    rules = []
    if spec.minimum_order:
        rules.append(f"raised to a minimum of {quantity_text(spec.minimum_order)}")
    if spec.case_pack:
        rules.append(f"rounded up to cases of {quantity_text(spec.case_pack)}")
    if not rules:
        return "There is no minimum order and no case pack."
    return f"Orders are {' and '.join(rules)}."


def _costs(spec: InventorySpec) -> str:
    costs, period = spec.costs, spec.period
    paid = "sold" if costs.unit_paid_on == "sales" else "ordered"
    short = "lost" if spec.unmet_demand == "lost" else f"owed per {period}"
    order, unit, holding, shortage = (
        money(cost, spec.currency, 12)
        for cost in (costs.order, costs.unit, costs.holding, costs.shortage)
    )
    return (
        f"Costs are {order} an order, {unit} a unit {paid}, {holding} a unit held per {period} "
        f"and {shortage} a unit {short}."
    )


def _start(spec: InventorySpec) -> str:
    warm_up = f"a warm-up of {span_words(spec.uncounted, spec.period)}, which is not counted"
    if spec.start == "cycle":
        return (
            f"A run starts anywhere in its policy's own cycle, after {warm_up}, so no policy gets "
            "a free, full shelf. A chance of a stockout “from low stock” starts just above the "
            "reorder point, usually the worst moment of the cycle."
        )
    stock = "at its policy's full level"
    if spec.starting_stock is not None:
        stock = f"with {quantity_text(spec.starting_stock)} on hand"
    words = f"A run starts {stock}, with nothing on order"
    return f"{words}, and begins with {warm_up}." if spec.uncounted else f"{words}."
