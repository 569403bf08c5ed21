"""Python models and workers.

Five systems with normal outputs are screened against a limit on their mean. The model keeps a core
busy for a set time in each replication. Overhead is the share of a run's wall time spent outside
the model. The runs on workers include starting the processes; the Dask cluster is already up.
Short studies fare worst, since their rounds hold only a few replications each.
"""

import time
from typing import Any

import numpy as np

import rsfeas
from benchmarks.tools import table, target_text

ORDER = 61

MEANS = [-0.6, -0.3, 0.2, 0.4, 0.8]


class Busy:
    def __init__(self, seconds: float) -> None:
        self.seconds, self.inside = seconds, 0.0

    def __call__(self, mean: float, rng: np.random.Generator) -> dict[str, float]:
        started, until = time.perf_counter(), time.thread_time() + self.seconds
        outputs = {"value": rng.normal(mean), "cost": rng.random()}
        while time.thread_time() < until:
            pass
        self.inside += time.perf_counter() - started
        return outputs


def screen(model: Busy, scale: float, **where: Any) -> tuple[rsfeas.Study, float]:
    """A study and its wall time. A smaller scale puts the means nearer the limit."""
    study = rsfeas.Study(
        rsfeas.Model(model, [mean * scale for mean in MEANS]),
        {"value": rsfeas.Mean("value", tolerance=0.1 * scale)},
        crn=False,
        **where,
    )
    started = time.perf_counter()
    study.screen({"value": 0})
    return study, time.perf_counter() - started


def overhead(scale: float) -> list[object]:
    model = Busy(0.001)
    study, seconds = screen(model, scale)
    outside = seconds - model.inside
    return [
        f"{study.replications:,}",
        f"{outside / study.replications * 1e6:.1f} µs",
        f"{outside / seconds:.2%}",
        target_text("under 2%", outside / seconds < 0.02),
    ]


def speed_ups(scale: float, scheduler: str | None = None) -> list[list[object]]:
    places: dict[str, dict[str, Any]] = {"1 worker": {}, "2 workers": {"workers": 2}}
    if scheduler:
        places["Dask, 2 workers"] = {"scheduler": scheduler}
    runs = {name: screen(Busy(0.02), scale, **where) for name, where in places.items()}
    (first, alone), rows = runs["1 worker"], []
    reference = first.sampler.store.gather("value", first.sampler.store.used)
    for name, (study, seconds) in runs.items():
        store, faster = study.sampler.store, alone / seconds
        same = np.array_equal(store.gather("value", store.used), reference)
        past = (store.made / store.used).max() - 1
        targets = [
            target_text("identical results", same),
            target_text("at most 5% unused", past <= 0.05),
        ]
        targets += [target_text("1.7×", faster >= 1.7)] * (name == "2 workers")
        cells = [f"{study.replications:,}", f"{seconds:.1f} s", f"{faster:.2f}×", f"{past:.1%}"]
        rows.append([name, *cells, "; ".join(targets)])
    return rows


def measure(effort: float) -> str:
    from distributed import LocalCluster

    scale = effort**-0.5
    screen(Busy(0), 1)  # loads the compiled procedures
    overheads = table(
        ["Replications of a 1 ms model", "Overhead a replication", "Share of the run", "Target"],
        [overhead(scale), overhead(scale / 2), overhead(scale / 4)],
    )
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=50,
    ) as cluster:
        rows = speed_ups(scale, cluster.scheduler_address)
    rows += speed_ups(scale / 2)
    header = ["A 20 ms model on", "Replications", "Time", "Speed-up", "Run but not used", "Targets"]
    return f"{overheads}\n\n{table(header, rows)}"
