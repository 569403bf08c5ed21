"""Screening, from 3 systems to 5,000.

Each row screens a generated inventory model that nothing was tuned on, with default settings.
"Simulating" is the same replications with no procedure, and "BRF" is that method through the API,
which on 5,000 systems stops at the budget of ten million.
The command line's time includes starting Python, and memory is its peak. The page's time runs from
"Run pass" to the answer, and includes saving the study.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import tomli_w
from playwright.sync_api import Browser

from benchmarks.sliding import redraw_seconds
from benchmarks.tools import seconds, table
from rsfeas import Study
from rsfeas.core.batch import Batch
from tests.browser import harness

RSFEAS = [sys.executable, "-m", "rsfeas"]
# A child's peak starts from its parent's, so a small process starts the one that is measured.
PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""
SLOW_MODEL = """
import time
import rsfeas

def simulate(chance, rng):
    time.sleep(0.02)
    return {"late": rng.random() < chance}

late = {"late": rsfeas.Chance("late", above=0)}
model = rsfeas.Model(simulate, [0.05, 0.2, 0.8], constraints=late, limits={"late": 0.5})
"""


def inventory(
    reorder_points: int,
    levels: int,
    *,
    constraints: int = 2,
    limit: float = 0.05,
    horizon: int = 12,
) -> dict[str, object]:
    """A grid of policies over the same ranges, however fine it is."""

    def spaced(first: float, last: float, count: int) -> list[float]:
        return np.linspace(first, last, count).round(2).tolist()

    events = [("stockout_periods", horizon // 40), ("cost_per_period", 160)]
    events += [("orders_placed", round(horizon * share)) for share in (0.6, 0.7, 0.8, 0.9)]
    events += [("peak_stock", level) for level in (130, 140, 150, 160)]
    return {
        "format": 1,
        "horizon": horizon,
        "demand": {"kind": "poisson", "mean": 31},
        "costs": {"order": 45, "unit": 3, "holding": 0.8, "shortage": 6},
        "policies": {"grid": {"s": spaced(30, 60, reorder_points), "S": spaced(70, 160, levels)}},
        "constraints": {
            f"c{number}": {"kind": "chance", "output": output, "above": above, "limit": limit}
            for number, (output, above) in enumerate(events[:constraints], 1)
        },
    }


MODELS = {
    "3 systems, 1 constraint at 50%": inventory(3, 1, constraints=1, limit=0.5),
    "3 systems, 1 constraint at 0.01%": inventory(3, 1, constraints=1, limit=0.0001),
    "3 systems, a Python model of 20 ms": SLOW_MODEL,
    "100 systems, 10 constraints": inventory(10, 10, constraints=10),
    "100 systems, 365 periods": inventory(10, 10, horizon=365),
    "500 systems, 2 constraints": inventory(25, 20),
    "5,000 systems, 2 constraints": inventory(100, 50),
}
USUAL, TENFOLD = list(MODELS)[-2:]


def through_api(path: Path) -> tuple[float, ...]:
    def screen(method: str) -> Study:
        study = Study.from_file(path, method=method)
        study.screen(study.model.question.limits)
        return study

    study = screen("interval")
    used, model = study.sampler.store.used, study.model
    batch = Batch(np.arange(len(used)), np.zeros_like(used), used, study.sampler.keys)
    timed = (lambda: model.run(batch), lambda: screen("interval"), lambda: screen("brf"))
    if model.cheap:
        Study.from_file(path, method="brf", budget=100_000).screen(model.question.limits)
    return study.replications, *(seconds(work, repeats=1, warm=False) for work in timed)


def through_command_line(path: Path) -> tuple[float, float]:
    started = time.perf_counter()
    command = [sys.executable, "-c", PEAK_MEMORY, *RSFEAS, "run", path, "--json"]
    done = subprocess.run(command, capture_output=True, check=True, text=True)
    assert not json.loads(done.stdout)["undecided"]
    return time.perf_counter() - started, int(done.stderr.split()[-1]) / 2**10


def through_page(browser: Browser, path: Path, slide: bool) -> tuple[float, str]:
    command = [*RSFEAS, path, "--port", "{port}", "--no-browser"]
    with harness.serve(command) as server, harness.visit(browser, server.url) as page:
        harness.idle(page, 2)
        started = time.perf_counter()
        page.get_by_role("button", name="Run pass").click()
        page.get_by_role("cell", name="Finished").first.wait_for()
        took = time.perf_counter() - started
        harness.idle(page)
        return took, f"{redraw_seconds(page, 2):.2f} s" if slide else ""


def measure(effort: float) -> str:
    rows, found = [], {}
    with harness.chromium() as browser, tempfile.TemporaryDirectory() as folder:
        for number, (name, model) in enumerate(MODELS.items()):
            is_code = isinstance(model, str)
            path = Path(folder, f"model{number}.{'py' if is_code else 'toml'}")
            path.write_text(model if is_code else tomli_w.dumps(model), encoding="utf-8")
            replications, simulating, api, brf = through_api(path)
            command, memory = through_command_line(path)
            page, slider = through_page(browser, path, name in (USUAL, TENFOLD))
            found[name] = np.array([replications, api, memory])
            times = (f"{one:.2f} s" for one in (simulating, api, brf, command, page))
            rows.append([name, f"{replications:,}", *times, slider, f"{memory:,.0f} MB"])
    work, slower, larger = found[TENFOLD] / found[USUAL]
    header = ["Study", "Replications", "Simulating", "API", "BRF", "Command line", "Page"]
    return "\n\n".join(
        [
            table([*header, "Slider", "Memory"], rows),
            f"Ten times the systems, and {work:.1f}× the replications, take {slower:.1f}× the time "
            f"and {larger:.1f}× the memory.",
        ]
    )
