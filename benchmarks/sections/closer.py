"""Close calls and the closer look.

Every study first answers at the usual bands, and then narrows them on the same runs. *On the
edges*, two systems lie exactly on the narrowed band's edges. In *the pick*, the cheapest of three
systems is on the lenient edge of a 20% limit, the next is on the narrowed strict edge, and the
third is safe but dearer by exactly ε/4, so only the second is right. Inventory-77 is scored against
its exact values, with both limits at 10%.

The second table compares the six bets that allow a closer look with the four that do not, on the
same seeds. Means, ratios and the objective set nothing aside, so they cost the same either way. The
third shows, for a better system with each true chance against a 5% limit, how often it is turned
down, and how often it is then named as a close call.
"""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np
from scipy.special import ndtr

from benchmarks.margins import SEVEN_SYSTEMS, error_table, extra_cost_table
from benchmarks.tools import repeat, scaled, table
from rsfeas import Chance, Mean, Minimize, Percentile, Study
from rsfeas.core.batch import Batch, Outputs
from rsfeas.criteria import Constraint, shift
from rsfeas.lab import tails
from rsfeas.lab.feasibility_cases import sample
from rsfeas.lab.inventory_optimum import Truth, inventory77
from rsfeas.lab.tails import VALUE
from rsfeas.lab.trials import Summary, Trial
from rsfeas.models.known import KnownModel
from rsfeas.study.close_calls import may_meet

CHANCE = Chance(VALUE, above=0)
AT_TEN_PERCENT = {"overrun": 0.1, "stockout": 0.1}
SPREADS = SEVEN_SYSTEMS | {
    "Two on the usual band's edges": [0.05, shift(0.05, 1.2**-2)],
    "One at 0.1%": [0.001],
    "One at 20%": [0.2],
}


def narrowed_edges(limit: float) -> list[float]:
    return [limit, shift(limit, 1.2**-0.5)]


def on_edges(
    shape: tails.Shape, chances: Sequence[float], limit: Constraint, at: float, runs: int
) -> Summary:
    trials: list[Trial] = []
    for study in tails.stacks(shape, chances, limit, runs):
        study.screen({VALUE: at})
        study.evidence = study.evidence.narrowed()
        trials += tails.on_edges(study, at)
    return Summary.of(trials)


def hard_pick(seed: int) -> Trial:
    chances, costs = np.array([*narrowed_edges(0.2), 0.05]), np.array([-1, 0, 0.1])

    def run(batch: Batch) -> Outputs:
        event = batch.uniform() < chances[batch.rows]
        return {VALUE: event.astype(float), "cost": costs[batch.rows] + batch.normal(1)}

    study = Study(KnownModel(3, run), {VALUE: CHANCE}, Minimize("cost", 0.4), crn=False, seed=seed)
    study.best({VALUE: 0.2})
    pick = study.look_closer({VALUE: 0.2})
    return Trial(pick.cost, pick.best != "System 2", pick.status == "undecided")


@cache
def narrowed_truth() -> Truth:
    model = sample("inventory77")
    question = model.question
    assert question.objective is not None
    constraints = {name: one.narrowed() for name, one in question.constraints.items()}
    truth = inventory77(Study(model, constraints, question.objective.narrowed()), AT_TEN_PERCENT)
    assert truth is not None
    return truth


def inventory_look(seed: int) -> Trial:
    study = Study.from_model(sample("inventory77"), seed=seed)
    study.best(AT_TEN_PERCENT)
    pick = study.look_closer(AT_TEN_PERCENT)
    right = pick.certified and study.model.index(pick.best) in narrowed_truth().answers
    return Trial(pick.cost, not right, pick.status == "undecided")


def with_bets(study: Study, four_bets: bool) -> Study:
    study.evidence.set_width("fixed" if four_bets else "usual")
    return study


def screening_cost(chances: Sequence[float], four_bets: bool, runs: int) -> Summary:
    studies = (
        with_bets(one, four_bets) for one in tails.stacks(tails.NORMAL, chances, CHANCE, runs)
    )
    return tails.screening_costs(studies, 0.05, len(chances))


def inventory_cost(four_bets: bool, seed: int) -> Trial:
    study = with_bets(Study.from_model(sample("inventory77"), seed=seed), four_bets)
    return Trial(study.best(study.model.question.limits).cost, False)


def naming_rows(runs: int) -> list[list[str]]:
    chances, out, named = [0.04, 0.045, 0.049, 0.06, 0.075, 0.1], [], []
    for study in tails.stacks(tails.NORMAL, chances, CHANCE, runs):
        out.append(study.screen({VALUE: 0.05}).overall.reshape(-1, len(chances)) < 0)
        named.append(may_meet(study.interval(VALUE), 0.05).reshape(-1, len(chances)) & out[-1])
    columns = zip(chances, np.vstack(out).sum(axis=0), np.vstack(named).sum(axis=0), strict=True)
    return [
        [f"{chance:.1%}", f"{down / runs:.0%}", f"{told / max(down, 1):.1%}"]
        for chance, down, told in columns
    ]


def measure(effort: float) -> str:
    runs, percentile = scaled(2000, effort), Percentile(VALUE, 0.8)
    means = [0.5, float(ndtr(-0.1))]  # A normal output with these chances has means 0 and −0.1.
    errors = {
        "On the edges, a chance of 5%": on_edges(
            tails.NORMAL, narrowed_edges(0.05), CHANCE, 0.05, runs
        ),
        "On the edges, the 80th percentile of a Cauchy output": on_edges(
            tails.CAUCHY, narrowed_edges(0.2), percentile, 0, runs
        ),
        "On the edges, a normal mean with ε = 0.2": on_edges(
            tails.NORMAL, means, Mean(VALUE, 0.2), 0, runs
        ),
        "The pick": repeat(hard_pick, runs),
        "Inventory-77": repeat(inventory_look, scaled(200, effort)),
    }
    costs = {
        title: [screening_cost(chances, four_bets, runs) for four_bets in (False, True)]
        for title, chances in SPREADS.items()
    }
    costs["Inventory-77, the cheapest policy"] = [
        repeat(partial(inventory_cost, four_bets), runs) for four_bets in (False, True)
    ]
    return "\n\n".join(
        [
            error_table(errors),
            extra_cost_table(costs, ["Six bets", "Four bets"]),
            table(["True chance", "Turned down", "Of those, named"], naming_rows(runs)),
        ]
    )
