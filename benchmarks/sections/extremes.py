"""Extreme inputs: memory, time and Stop.

Each runs under the default settings in a process of its own, whose peak memory is given. A study is
saved and opened again after its pass. Stop is asked for two seconds into a pass, once the code is
compiled, and the time is from then until the pass returns.
"""

import resource
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import loky
import numpy as np

import rsfeas
from benchmarks.tools import require, table
from rsfeas.models.inventory import InventoryModel
from rsfeas.models.model_file import read_model_file

NEVER = {"x": rsfeas.Chance("total_cost", above=1e9)}


def to_the_budget(model: Any) -> str:
    study = rsfeas.Study(model, NEVER)
    with warnings.catch_warnings(record=True) as foreseen:
        warnings.simplefilter("always")
        study.screen({"x": 1e-6})
    with tempfile.TemporaryDirectory() as folder:
        study.save(path := Path(folder, "study.rsfeas"))
        size = path.stat().st_size
        rsfeas.Study.load(path)
    warned = "warned first" if foreseen else "no warning"
    return f"{study.replications:,} replications, {warned}, a file of {size / 1e6:.0f} MB"


def rare_limit() -> str:
    return to_the_budget(rsfeas.load_model("inventory77"))


def many_outputs() -> str:
    def simulate(system: int, rng: np.random.Generator, n: int) -> dict[str, Any]:
        names = ["total_cost", *map(str, range(39))]
        return dict(zip(names, rng.random((40, n)), strict=True))

    return to_the_budget(rsfeas.Model(simulate, range(77), vectorized=True))


def stopped(study: rsfeas.Study) -> str:
    rsfeas.Study(rsfeas.load_model("inventory77"), NEVER).screen({"x": 0.5})
    asked = time.monotonic() + 2
    study.screen({"x": 0.05}, interrupt=lambda: time.monotonic() > asked)
    return f"Stop took {time.monotonic() - asked:.2f} s"


def vast_model() -> str:
    grid = {"s": {"first": 0, "last": 99}, "S": {"first": 100, "last": 299}}
    data = {"horizon": 10_000, "warm_up": 10_000, "demand": {"kind": "poisson", "mean": 5}}
    return stopped(rsfeas.Study(InventoryModel(data | {"policies": {"grid": grid}}), NEVER))


def hung_model() -> str:
    model = rsfeas.Model(lambda system, rng: time.sleep(600), ["A"])
    return stopped(rsfeas.Study(model, NEVER, isolated=True))


def dotted_key() -> str:
    with suppress(rsfeas.InputError):
        read_model_file(b"format = 1\n" + b"a." * 10_000 + b"a = 1")
        return "read"
    return "refused"


def wide_table() -> str:
    values = np.random.default_rng(1).random((6, 4999)).round(4)
    rows = [["system", *(f"c{column}" for column in range(4999))]]
    rows += [["AB"[row % 2], *map(str, values[row])] for row in range(6)]
    model = rsfeas.read_replications("\n".join(map(",".join, rows)).encode())
    return f"{len(model.outputs):,} outputs read"


CASES = {
    "Inventory-77, a limit of one in a million": rare_limit,
    "77 systems of a Python model with 40 outputs, the same limit": many_outputs,
    "20,000 policies over 20,000 periods": vast_model,
    "A model that hangs, on a worker of its own": hung_model,
    "A model file of one dotted key, 20 kB long": dotted_key,
    "Six rows of 5,000 columns": wide_table,
}


def measured(case: Callable[[], str]) -> tuple[str, float, float]:
    """Its outcome, seconds and peak megabytes."""
    started = time.perf_counter()
    outcome, seconds = case(), time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return outcome, seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)


def measure(effort: float) -> str:
    rows = []
    for name, case in CASES.items():
        with loky.ProcessPoolExecutor(1) as pool:
            outcome, seconds, megabytes = pool.submit(measured, case).result()
        require(megabytes < 2e3, f"{name}: under 2 GB")
        rows.append([name, outcome, f"{seconds:.1f} s", f"{megabytes:,.0f} MB"])
    return table(["Input", "Outcome", "Time", "Memory"], rows)
