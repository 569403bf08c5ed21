"""A changed model and a saved study.

Four systems are screened at a limit of 5% and saved. Then one system's risk, which the model reads
from a data file, changes tenfold, and the study is loaded with that model. The code is the same, so
only re-running can tell. The quick model takes microseconds a replication. The slow one stands for
any that takes over 10 ms, by having no spare time for further replications. A change that alters no
stored replication is counted apart: the study is then the one that the new model would have made.
"""

import io
import tempfile
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np

import rsfeas
from benchmarks.tools import require, scaled, table
from rsfeas.sampling import recheck

CHANGES = [(0.01, 0.1), (0.1, 0.01), (0.01, 0.001)]


class Outcome(NamedTuple):
    altered: bool
    """Whether the new model gives another output for any stored replication."""
    refused: bool
    share_run_again: float


def trial(before: float, after: float, seed: int, slow: bool, limit: float = 0.05) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        path, risks, calls = Path(folder, "risks.txt"), [0.01] * 4, []

        def model_with(risk: float) -> rsfeas.Model:
            risks[seed % 4] = risk
            np.savetxt(path, risks)
            read = np.loadtxt(path).tolist()

            def simulate(system: int, rng: np.random.Generator) -> dict[str, float]:
                calls.append(system)
                return {"cost": rng.normal(100, 5) + 100 * (rng.random() < read[system])}

            return rsfeas.Model(simulate, range(4))

        study = rsfeas.Study(
            model_with(before), {"loss": rsfeas.Chance("cost", above=150)}, seed=seed
        )
        study.screen({"loss": limit})
        study.save(file := io.BytesIO())
        changed, store = model_with(after), study.sampler.store
    stored = store.values("cost", seed % 4)
    altered = bool((changed.sample(seed % 4, len(stored), seed)["cost"] != stored).any())
    calls.clear()
    with mock.patch.object(recheck, "SPARE_SECONDS", 0 if slow else recheck.SPARE_SECONDS):
        try:
            rsfeas.Study.load(file, changed)
        except rsfeas.InputError:
            return Outcome(altered, True, len(calls) / study.replications)
    return Outcome(altered, False, len(calls) / study.replications)


def measure(effort: float) -> str:
    rows, seeds = [], range(1, scaled(100, effort) + 1)
    for before, after in [*CHANGES, (0.01, 0.01)]:
        for slow in (False, True):
            found = [trial(before, after, seed, slow) for seed in seeds]
            altered = sum(one.altered for one in found)
            refused = sum(one.refused for one in found)
            change = f"{before:.1%} to {after:.1%}" if before != after else "Unchanged"
            held = not refused if before == after else refused >= 0.99 * altered
            require(held, f"{change}: those altered are refused, not {refused} of {altered}")
            rows.append([change, "Slow" if slow else "Quick", len(found), altered, refused])
    return table(["Risk", "Model", "Studies", "With a run altered", "Refused"], rows)
