"""Every selector: right on easy cases, reproducible, resumable and within budget."""

from functools import partial

import numpy as np
import pytest

from rsfeas import Maximize, Minimize
from rsfeas.lab.selection_instances import DuelInstance, FidelityInstance
from rsfeas.models.known import KnownModel, normals
from rsfeas.sampling.driver import Run
from rsfeas.sampling.sampler import Sampler
from rsfeas.selection.duel_run import DUEL_METHODS
from rsfeas.selection.fidelity_run import FIDELITY_METHODS
from rsfeas.selection.methods import MEAN_SELECTORS
from rsfeas.selection.pick import Legend
from rsfeas.selection.run import SelectionRun

MEANS = np.array([[0.1, 0.0], [0.4, 0.5], [0.0, 0.1]])
DUELS = DuelInstance(np.array([[0.5, 0.2, 0.7], [0.8, 0.5, 0.75], [0.3, 0.25, 0.5]]))


def by_means(method, seed):
    model = normals([0.4, 0.0, 0.5])
    legend = Legend(model.systems, model.names, np.ones(3), lambda *_: "")
    make = partial(MEAN_SELECTORS[method], objective=Minimize("value", 0.1), alpha=0.01, seed=seed)
    return SelectionRun(model, make, legend, method, seed)


def by_fidelity(method, seed, told_noise=True):
    instance = FidelityInstance(MEANS, [1, 4], [0.1, 0], 0.5, alpha=0.01, told_noise=told_noise)
    return instance.start(seed, method)


STARTS = (
    {f"means {method}": partial(by_means, method) for method in MEAN_SELECTORS}
    | {f"fidelity {method}": partial(by_fidelity, method) for method in FIDELITY_METHODS}
    | {"fidelity, unknown noise": partial(by_fidelity, "ends", told_noise=False)}
    | {f"duels {method}": partial(DUELS.start, method=method) for method in DUEL_METHODS}
)
every_method = pytest.mark.parametrize("start", STARTS.values(), ids=STARTS)


@every_method
def test_it_is_right_and_its_trace_ends_at_the_result(start):
    for seed in range(4):
        pick = start(seed).advance()
        assert (pick.status, pick.best) == ("selected", "System 2")
        last = pick.trace.iloc[-1]
        assert (last.nominee, last.cost) == (pick.best, pick.cost)
        assert last.evidence >= last.threshold
        assert pick.trace.cost.is_monotonic_increasing
        assert pick.spending.iloc[-1].sum() == pytest.approx(pick.cost)


@every_method
def test_it_keeps_to_budgets_and_resumes_to_the_same_result(start):
    whole = start(5).advance()
    pick = start(5).snapshot()
    for share in (0.01, 0.3, 0.6):
        pick = pick.resume(budget=share * whole.cost)
        assert (pick.status, pick.best, pick.promise) == ("undecided", None, "")
        assert pick.cost <= share * whole.cost
    pick = pick.resume()
    assert pick == whole
    assert pick.trace.equals(whole.trace)


@every_method
def test_it_can_be_interrupted_at_any_step(start):
    whole, run, calls = start(6).advance(), start(6), iter(range(10**6))
    while (pick := run.advance(interrupt=lambda: next(calls) % 7 == 0)).status == "undecided":
        assert "stopped" in pick.reason
    assert pick == whole


def select(method, sampler, objective, **options):
    selector = MEAN_SELECTORS[method](sampler.store, objective, 0.05, 1, **options)
    assert Run(selector.requests(), sampler).advance(10**6) == "finished"
    return selector


@pytest.mark.parametrize("method", MEAN_SELECTORS)
def test_replications_already_in_the_store_change_nothing(method):
    fresh, filled = (Sampler(normals([0, 0.3, 0.1]), 1, crn=False) for _ in range(2))
    filled.fetch(np.arange(3), np.array([5000, 3, 70]))
    filled.store.use(np.arange(3), np.array([5000, 3, 70]))
    first, second = (select(method, one, Maximize("value", 0.1)) for one in (fresh, filled))
    assert (first.counts == second.counts).all()
    assert (first.counts == fresh.store.used).all()


@pytest.mark.parametrize("method", MEAN_SELECTORS)
@pytest.mark.parametrize("values", [[7.0], [2.0, 2.0], [0.0, 0.0], [1.0, 3.0, 2.0]])
def test_constant_outputs_end_with_a_largest(method, values):
    model = KnownModel(len(values), lambda batch: {"value": np.array(values)[batch.rows]})
    selector = select(method, Sampler(model, 1, crn=False), Maximize("value", 0.1))
    assert (selector.status, values[selector.leader]) == ("selected", max(values))


def kn_by_the_book(outputs, tolerance, alpha, factor):
    """Kim and Nelson's steps, one replication at a time. Returns the counts."""
    k, alive = len(outputs), set(range(len(outputs)))
    h_squared = 19 * ((factor * alpha / (k - 1)) ** (-2 / 19) - 1)
    counts, sums = np.zeros(k, dtype=int), outputs.cumsum(axis=1)
    variances = (outputs[:, None, :20] - outputs[None, :, :20]).var(axis=2, ddof=1)
    for r in range(20, outputs.shape[1]):
        counts[list(alive)] = r
        bound = np.maximum(0, h_squared * variances / (2 * tolerance) - tolerance * r / 2)
        alive = {
            i for i in alive if all(sums[i, r - 1] >= sums[j, r - 1] - bound[i, j] for j in alive)
        }
        if len(alive) == 1:
            return counts, alive.pop()
    raise AssertionError("too few outputs")


@pytest.mark.parametrize(("method", "factor"), [("kn", 2), ("paulson", 1)])
@pytest.mark.parametrize("seed", range(3))
def test_kn_counts_exactly_among_any_systems(method, factor, seed):
    sampler = Sampler(normals([0, 0.2, 9, 0.1, -0.4], [1, 2, 1, 0.5, 1]), seed, crn=False)
    among = np.array([4, 0, 3, 1])
    selector = select(method, sampler, Maximize("value", 0.3), among=among)
    sampler.fetch(among, np.full(4, 2000))
    outputs = np.array([sampler.store.values("value", system, 2000) for system in among])
    counts, winner = kn_by_the_book(outputs, 0.3, 0.05, factor)
    assert (selector.counts[among] == counts).all()
    assert selector.counts[2] == 0
    assert selector.leader == selector.ranking()[0] == among[winner]


def test_kn_among_nobody_ends_with_none():
    sampler = Sampler(normals([0, 1]), 1, crn=False)
    assert select("kn", sampler, Maximize("value", 1), among=np.array([])).status == "none"
