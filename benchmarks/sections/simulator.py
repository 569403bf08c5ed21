"""The inventory simulator.

Against exact values, each of the 77 policies gets its own random stream, and z is the estimate's
error in standard errors. A right simulator gives a root mean square z near 1. In about 999 of
1,000 runs of the table, its largest z is under 4.7.

The published long-run costs are for ordering at or below s, with Poisson demand and no lead time.
They are from Zheng and Federgruen (1991) and Snyder and Shen's Example 4.7, as transcribed in the
tests of stockpyl.

Plain NumPy is the Inventory-77 model alone, vectorised over all replications with `rng.poisson`.
It reports two outputs, and the simulator twelve.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from benchmarks.tools import require, scaled, seconds, table
from rsfeas import Chance, load_model
from rsfeas.core.batch import Batch
from rsfeas.core.compiled import Floats
from rsfeas.core.paths import SAMPLES
from rsfeas.core.streams import simulation_keys
from rsfeas.lab.inventory_truth import inventory30_truth, inventory77_truth
from rsfeas.models.base import Simulator
from rsfeas.models.inventory import InventoryModel
from rsfeas.models.model_file import read_model_file


class Published(NamedTuple):
    mean: float
    s: int
    S: int
    order: float
    shortage: float
    cost: float

    def simulate(self, runs: int) -> tuple[float, float]:
        """The long-run cost a period, and its standard error."""
        model = InventoryModel(
            {
                "horizon": 5000,
                "warm_up": 500,
                "demand": {"kind": "poisson", "mean": self.mean},
                "costs": {"order": self.order, "holding": 1, "shortage": self.shortage},
                "policies": {"listed": [{"s": self.s, "S": self.S}]},
            }
        )
        costs = model.sample(model.names[0], runs)["cost_per_period"]
        return costs.mean(), costs.sem()


PUBLISHED = [
    Published(mean=10, s=6, S=40, order=64, shortage=9, cost=35.022),
    Published(mean=21, s=15, S=65, order=64, shortage=9, cost=50.406),
    Published(mean=64, s=55, S=74, order=64, shortage=9, cost=78.402),
    Published(mean=6, s=4, S=10, order=5, shortage=4, cost=8.034112),
]


def whole_batch(model: Simulator, runs: int) -> Batch:
    systems = np.arange(len(model.names))
    keys = simulation_keys(1, model.names, crn=False)
    return Batch(systems, np.zeros_like(systems), np.full_like(systems, runs), keys)


def z_scores(runs: int) -> dict[str, Floats]:
    """For each exact column, one z a policy."""
    scores: dict[str, list[float]] = {}
    for name, truth in (("inventory77", inventory77_truth()), ("inventory30", inventory30_truth())):
        model = load_model(name)
        batch = whole_batch(model, runs)
        for row, system in enumerate(model.names):
            outputs = model.run(batch.part(row * runs, (row + 1) * runs))
            for column, exact in truth.loc[system].drop(["s", "S"]).items():
                criterion = model.question.constraints.get(column, model.question.objective)
                values = outputs[criterion.output]
                if isinstance(criterion, Chance):
                    values, variance = criterion.happened(values), exact * (1 - exact)
                else:
                    # Rare stockouts may not be seen at all; a count's variance is about its mean.
                    rare = criterion.output == "stockout_share" and exact < 0.001
                    variance = exact / 30 if rare else values.var()
                z = (values.mean() - exact) / np.sqrt(variance / runs)
                scores.setdefault(f"`{name}`: {criterion.words}", []).append(z)
    return {name: np.array(values) for name, values in scores.items()}


def plain_numpy(s: Floats, S: Floats, horizon: int) -> tuple[Floats, Floats]:
    rng = np.random.default_rng(1)
    stock, cost, stockouts = S.copy(), np.zeros(len(s)), np.zeros(len(s))
    for _ in range(horizon):
        ordering = stock < s
        cost += ordering * (32 + 3 * (S - stock))
        stock = np.where(ordering, S, stock) - rng.poisson(25, len(s))
        cost += np.maximum(stock, -5 * stock)
        stockouts += stock < 0
    return cost, stockouts


def exact_table(effort: float) -> str:
    runs = scaled(1_000_000, effort)
    scores = z_scores(runs)
    limit = NormalDist().inv_cdf(1 - 0.0005 / sum(map(len, scores.values())))
    rows = []
    for name, z in scores.items():
        require(abs(z).max() < limit, f"{name}: every z under {limit:.1f}")
        rows.append((name, f"{runs:,}", f"{np.sqrt(np.mean(z**2)):.2f}", f"{abs(z).max():.2f}"))
    return table(["Exact value", "Replications a policy", "RMS z", "Largest z"], rows)


def published_table(effort: float) -> str:
    rows = []
    for case in PUBLISHED:
        cost, error = case.simulate(scaled(10_000, effort))
        require(abs(cost - case.cost) < 3 * error, f"The simulator agrees with {case.cost}")
        rows.append((case.mean, (case.s, case.S), case.cost, f"{cost:.4f} ± {error:.4f}"))
    return table(["Mean demand", "(s, S)", "Published", "Simulated"], rows)


def speed_row(horizon: int) -> tuple[object, ...]:
    model = InventoryModel(read_model_file(SAMPLES / "inventory77.toml").changed(horizon=horizon))
    batch = whole_batch(model, 36_500 // horizon)
    s, S = (model.axes[name][batch.rows] for name in ("s", "S"))
    ours, plain = (
        seconds(work) * 1e9 / (batch.size * horizon)
        for work in (lambda: model.run(batch), lambda: plain_numpy(s, S, horizon))
    )
    return horizon, f"{ours:.1f}", f"{plain:.1f}", f"{plain / ours:.1f}×"


def measure(effort: float) -> str:
    header = ["Horizon", "Simulator, ns a period", "Plain NumPy, ns a period", "Faster"]
    speed = table(header, map(speed_row, (12, 365)))
    return "\n\n".join([exact_table(effort), published_table(effort), speed])
