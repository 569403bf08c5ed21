"""Seeded files that nothing was tuned on. Each function writes one into a folder."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomli_w

# A single server's waits, by Lindley's recursion, and a price for its speed.
_QUEUE = """
import numpy as np
import rsfeas

def queue(speed, rng, customers=400):
    arrivals, services = rng.exponential(size=(customers, 2)).T
    lead = np.cumsum(services / speed - arrivals)
    wait = np.mean(lead - np.minimum.accumulate(lead))
    return {"wait": wait, "cost": 10 * speed + wait}

SLOW = {"slow": rsfeas.Chance("wait", above=1.5)}
"""
_DESIGNS = """
model = rsfeas.Model(
    lambda speed, rng: queue(speed, rng), np.linspace(1.2, 2.4, SIZE).round(3).tolist(),
    constraints=SLOW, limits={"slow": 0.1}, objective=rsfeas.Minimize("cost", 0.1),
)
"""
_RANGES = """
def line(design, rng):
    stations = [queue(speed, rng, 100) for speed in design.values()]
    cost = sum((1 + place / 3) * one["cost"] for place, one in enumerate(stations))
    return {"cost": cost, "wait": sum(one["wait"] for one in stations) / SIZE}

model = rsfeas.RangeModel(
    line, {f"speed {place}": (1.1, 4.0) for place in range(SIZE)}, constraints=SLOW,
    limits={"slow": 0.1}, objective=rsfeas.Minimize("cost", SIZE / 4),
)
"""
_FIDELITIES = """
model = rsfeas.FidelityModel(
    [lambda speed, rng: queue(speed, rng, 500), lambda speed, rng: queue(speed, rng, 2000)],
    np.linspace(1.1, 1.6, SIZE).round(3).tolist(), [1, 4], rsfeas.Minimize("cost", 0.1),
)
"""
_DUELS = """
def duel(first, second, rng):
    return queue(first, rng)["wait"] < queue(second, rng)["wait"]

model = rsfeas.DuelModel(duel, (2 + 0.04 * np.arange(SIZE)).round(2).tolist())
"""
_PYTHON = {"designs": _DESIGNS, "ranges": _RANGES, "fidelities": _FIDELITIES, "duels": _DUELS}


def python_model(folder: Path, kind: str, size: int) -> Path:
    path = folder / f"{kind}_{size}.py"
    path.write_text(f"{_QUEUE}SIZE = {size}\n{_PYTHON[kind]}", encoding="utf-8")
    return path


def inventory(
    folder: Path, reorder_points: int, levels: int, percentile: bool = False, stockout: float = 0.1
) -> Path:
    """With limits on stockouts and on a dear year. The second can be put as a percentile."""

    def spaced(first: int, last: int, count: int) -> list[float]:
        return np.linspace(first, last, count).round().tolist()

    dear = {"kind": "chance", "above": 2900, "limit": 0.1}
    if percentile:
        dear = {"kind": "percentile", "level": 0.9, "limit": 2900}
    short = {"kind": "chance", "output": "stockout_periods", "above": 0, "limit": stockout}
    data: dict[str, Any] = {
        "format": 1,
        "horizon": 18,
        "lead_time": 1,
        "warm_up": 4,
        "demand": {"kind": "poisson", "mean": 43},
        "costs": {"order": 120, "holding": 1.3, "shortage": 7},
        "policies": {"grid": {"s": spaced(80, 119, reorder_points), "S": spaced(130, 230, levels)}},
        "constraints": {"dear": dear | {"output": "total_cost"}, "short": short},
        "objective": {"kind": "minimize", "output": "total_cost", "tolerance": 10},
    }
    (path := folder / "shop.toml").write_text(tomli_w.dumps(data), encoding="utf-8")
    return path


def sales(folder: Path, items: int, months: int, means: tuple[float, float] = (0.5, 300)) -> Path:
    """Negative binomial, with a drifting level. A third of the items have seasons."""
    rng, shape = np.random.default_rng([71, items, months]), (items, 1)
    level = np.exp(rng.uniform(*np.log(means), shape))
    drift = np.exp(rng.normal(0, 0.03, (items, months)).cumsum(axis=1))
    swing = 0.4 * (np.arange(items)[:, None] % 3 == 2)
    season = 1 + swing * np.sin(2 * np.pi * (np.arange(months) / 12 + rng.random(shape)))
    size = rng.uniform(2, 20, shape)
    sold = rng.poisson(rng.gamma(size, level * drift * season / size))
    sold = sold[np.argsort(-sold.sum(axis=1), kind="stable")]  # The page opens on the best seller.
    names = pd.Index([f"A{row:05}" for row in range(items)], name="Item")
    dates = pd.period_range("2016-01", periods=months, freq="M")
    pd.DataFrame(sold, names, dates).to_csv(path := folder / "sales.csv")
    return path


def runs(folder: Path, scenarios: int, each: int, outputs: int) -> Path:
    """A replication table, whose first output is a wait."""
    rng, scenario = np.random.default_rng(72), np.repeat(np.arange(scenarios), each)
    values = rng.gamma(9, (0.3 + scenario / scenarios)[:, None], (len(scenario), outputs))
    frame = pd.DataFrame(values, columns=["wait", *(f"queue {n}" for n in range(1, outputs))])
    frame.insert(0, "Scenario", np.char.add("Layout ", scenario.astype(str)))
    frame.insert(1, "Replication", np.tile(np.arange(each) + 1, scenarios))
    frame.to_csv(path := folder / "runs.csv", index=False, float_format="%.5f")
    return path
