"""Search, then certify.

Each search limits a chance to 5%, at the default settings, with a tolerance of 1% of the least
cost. Replications are the calls of the model, in searching and certifying together. "Over" counts
picks whose true chance is above 5%. The gap is the pick's true cost over that of the best design at
5%, and a search with no pick counts as the worst. The safe band aims at 3.53%, and "band alone" is
what the best design there would give away. The search was tuned on other instances. Only the
growth of its effort with the number of settings was changed after these had first been scored.

Optuna's TPE sampler gets 200 trials, each scored on its mean cost and share of failed runs, and
answers with its cheapest trial within the aim. It certifies nothing. Its GP sampler was not run.
"""

import time
import timeit
import warnings
from functools import partial
from typing import Any

import loky
import numpy as np

import rsfeas
from benchmarks.tools import require, scaled, table
from rsfeas.lab.search_problems import OTHERS, SHELVES, SearchProblem, Shelves

SEARCHES = 100
LIMIT = 0.05
FAILED = rsfeas.Chance("failed", above=0)
TRIALS = 200
OPTUNA = [(0.05, 100), (0.03, 500)]
"""The chance that it aims at, and the replications of a trial."""


def searched(simulate: Any, problem: SearchProblem, least: float, seed: int) -> Any:
    objective, limits = rsfeas.Minimize("cost", least / 100), {"failed": LIMIT}
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        study = rsfeas.search(
            simulate, problem.ranges, {"failed": FAILED}, objective, limits, seed=seed
        )
    return study.known_best(limits).best


def ours(problem: SearchProblem, least: float, seed: int) -> tuple[Any, int]:
    calls = 0

    def counted(design: Any, rng: np.random.Generator) -> Any:
        nonlocal calls
        calls += 1
        return problem.simulate(design, rng)

    return searched(counted, problem, least, seed), calls


def optuna_tpe(problem: Shelves, aim: float, runs: int, seed: int) -> tuple[Any, int]:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    rng = np.random.default_rng(seed)

    def objective(trial: Any) -> float:
        x = [trial.suggest_float(name, *ends) for name, ends in problem.ranges.items()]
        cost, failed = problem.run(np.array(x), rng, (runs,))
        trial.set_user_attr("excess", failed.mean() - aim)
        return cost.mean()

    with warnings.catch_warnings(action="ignore"):
        sampler = optuna.samplers.TPESampler(
            seed=seed, multivariate=True, constraints_func=lambda t: [t.user_attrs["excess"]]
        )
        study = optuna.create_study(sampler=sampler)
        study.optimize(objective, n_trials=TRIALS)
    within = [trial for trial in study.trials if trial.user_attrs["excess"] <= 0]
    return (min(within, key=lambda t: t.value).params if within else None), TRIALS * runs


class Score:
    def __init__(self, problem: SearchProblem, least: float, method: Any, searches: int) -> None:
        pool, seeds = loky.get_reusable_executor(), range(1, searches + 1)
        picks, calls = zip(*pool.map(method, seeds, chunksize=5), strict=True)
        points = [np.array(list(pick.values()), dtype=float) for pick in picks if pick]
        costs, chances = np.array([problem.truth(point) for point in points]).T
        self.calls, self.searches, self.unanswered = np.array(calls), searches, picks.count(None)
        self.over = int((chances > LIMIT).sum())
        gaps = np.append(costs / least - 1, [np.inf] * self.unanswered)
        self.gap, self.high_gap = np.quantile(gaps, [0.5, 0.9], method="inverted_cdf")

    def cells(self) -> list[str]:
        return [
            f"{self.calls.mean():,.0f}",
            f"{np.quantile(self.calls, 0.9):,.0f}",
            f"{self.calls.max():,}",
            f"{self.over} of {self.searches}",
            str(self.unanswered),
            f"{self.gap:.1%}",
            f"{self.high_gap:.1%}",
        ]


def own_share(problem: SearchProblem, least: float, searches: int) -> float:
    """All processor time outside the model, as a share, when sums pad the model to 1 ms."""
    seconds = timeit.timeit(lambda: sum(range(10**5)), timer=time.process_time, number=100)
    padding, inside = round(0.001 * 10**7 / seconds), 0.0

    def slow(design: Any, rng: np.random.Generator) -> Any:
        nonlocal inside
        started = time.process_time()
        sum(range(padding))
        outputs = problem.simulate(design, rng)
        inside += time.process_time() - started
        return outputs

    searched(problem.simulate, problem, least, 0)  # Imports and compiling happen once.
    started = time.process_time()
    for seed in range(1, searches + 1):
        searched(slow, problem, least, seed)
    return 1 - inside / (time.process_time() - started)


def measure(effort: float) -> str:
    searches, strict = scaled(SEARCHES, effort), float(FAILED.band(LIMIT, "safe").lo)
    rows, shares = [], []
    for problem in [*SHELVES.values(), *OTHERS]:
        least = problem.least_cost(LIMIT)
        score = Score(problem, least, partial(ours, problem, least), searches)
        band = f"{problem.least_cost(strict) / least - 1:.1%}"
        rows.append([problem.title, "rsfeas", *score.cells(), band])
        require(score.over <= 0.05 * searches, f"{problem.title}: at most 5% are over the limit")
        if isinstance(problem, Shelves):
            shares.append([problem.title, f"{own_share(problem, least, scaled(2, effort)):.1%}"])
            for aim, runs in OPTUNA:
                peer = Score(problem, least, partial(optuna_tpe, problem, aim, runs), searches)
                rows.append(["", f"Optuna TPE, aiming at {aim:.0%}", *peer.cells(), ""])
    own = table(["Problem", "The search's own share of the time, on a 1 ms model"], shares)
    counts = ["Replications: mean", "90th percentile", "most", "Over", "No pick"]
    header = ["Problem", "Method", *counts, "Gap: median", "90th percentile", "band alone"]
    return f"{table(header, rows)}\n\n{own}"
