"""The Review page's map of limits.

The map covers 100 × 100 thresholds from 0.5% to 50%, with the counts, the cheapest system and the
certified picks. Inventory-77 has first had the region from 2% to 12% settled. "First" is a map just
after that pass, when no paired comparison has been worked out; it leaves out compilation. At random
points, a copy of the study runs `screen`. A point agrees if every system that the map had decided
keeps its verdict and, where the map left none undecided, `screen` simulates nothing and gives the
same count.
"""

import io

import numpy as np

import rsfeas
from benchmarks.tools import require, scaled, seconds, table
from rsfeas.core.batch import Batch, Outputs
from rsfeas.models.known import KnownModel

CHANCES = np.geomspace(0.005, 0.5, 100)
AXES = {"overrun": CHANCES, "stockout": CHANCES}


def inventory() -> rsfeas.Study:
    study = rsfeas.Study.from_file("inventory77")
    study.settle_region(dict.fromkeys(AXES, CHANCES[30:70]))
    return study


def crowd(systems: int = 5000) -> rsfeas.Study:
    """Systems with random chances, each the dearer for being safe."""
    chances = np.random.default_rng(1).uniform(0.01, 0.9, (2, systems))

    def draw(batch: Batch) -> Outputs:
        coin, (first, second) = batch.uniform(), chances[:, batch.rows]
        events = {"overrun": 1.0 * (coin < first), "stockout": 1.0 * (1 - coin < second)}
        return events | {"cost": 100 * (2 - first - second) + (5 + first) * batch.normal()}

    constraints = {name: rsfeas.Chance(name, above=0) for name in AXES}
    study = rsfeas.Study(KnownModel(systems, draw), constraints, rsfeas.Minimize("cost", 1))
    study.screen(dict.fromkeys(AXES, 0.2))
    return study


def copy_of(study: rsfeas.Study) -> rsfeas.Study:
    study.save(file := io.BytesIO())
    return rsfeas.Study.load(file)


def agreements(study: rsfeas.Study, points: int) -> str:
    found, exact, kept = rsfeas.limit_map(study, AXES), [], []
    for row, column in np.random.default_rng(1).integers(100, size=(points, 2)):
        limits = found.limits_at(column, row)
        before, after = study.known_at(limits), copy_of(study).screen(limits)
        counts = found.cleared[row, column], found.undecided[row, column]
        decided = before.overall != 0
        same = counts == (len(before.feasible), len(before.undecided))
        same &= (before.overall[decided] == after.overall[decided]).all()
        (kept if counts[1] else exact).append(
            bool(same and (counts[1] or after.replications == study.replications))
        )
    require(all(exact + kept), "The map agrees with `screen`")
    return f"{sum(exact)} of {len(exact)} settled points, {sum(kept)} of {len(kept)} others"


def measure(effort: float) -> str:
    rsfeas.limit_map(inventory(), AXES)
    study, many = inventory(), crowd()
    first = seconds(lambda: rsfeas.limit_map(study, AXES), repeats=1, warm=False)
    again = seconds(lambda: rsfeas.limit_map(study, AXES))
    crowded = seconds(lambda: rsfeas.limit_map(many, AXES))
    rows = [
        ["Map of Inventory-77, first", f"{1000 * first:.1f} ms"],
        ["Map of Inventory-77, again", f"{1000 * again:.1f} ms"],
        ["Map of 5,000 systems, again", f"{1000 * crowded:.0f} ms"],
        ["Agreement with `screen`", agreements(study, scaled(200, effort))],
    ]
    return table(["What", "Measured"], rows)
