"""Python models and workers.

Five systems with normal outputs are screened against a limit on their mean. The model keeps a core
busy for a set time in each replication. Overhead is the share of a run's wall time spent outside
the model. The runs on workers include starting the processes; the Dask cluster is already up.

For many workers, the model sleeps for 0.1 s, or for a random time with that mean, so that cores do
not matter. The question is the cheapest system within a limit on a chance, and the speed-up is the
time that its replications sleep over the wall time. Those clusters' workers are processes too.
Every run must give the same results as on one worker.
"""

import time
from typing import Any

import numpy as np

import rsfeas
from benchmarks.tools import require, table

MEANS = [-0.6, -0.3, 0.2, 0.4, 0.8]
SLEEP = 0.1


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
        past = 1 - store.used.sum() / store.made.sum()
        require(same, f"{name}: the same results as on one")
        cells = [f"{study.replications:,}", f"{seconds:.1f} s", f"{faster:.2f}×", f"{past:.1%}"]
        rows.append([name, *cells])
    return rows


def sleeping(
    systems: int, seconds: float, uneven: bool, **where: Any
) -> tuple[rsfeas.Study, float]:
    """A finished study and its wall time. Risk falls, and cost rises, from system to system."""

    def simulate(system: int, rng: np.random.Generator) -> dict[str, float]:
        late = rng.random() < 0.6 * 0.02 ** (system / (systems - 1))
        cost = 100 + 36 * system / systems + rng.normal(0, 10, systems)[system]
        slept = rng.exponential() if uneven else 1.0
        time.sleep(seconds * slept)
        return {"late": float(late), "cost": cost, "slept": slept}

    limited, cheapest = {"late": rsfeas.Chance("late", above=0)}, rsfeas.Minimize("cost", 2)
    study = rsfeas.Study(rsfeas.Model(simulate, range(systems)), limited, cheapest, **where)
    started = time.perf_counter()
    study.best({"late": 0.1})
    return study, time.perf_counter() - started


def on_many(systems: int, name: str, uneven: bool, **where: Any) -> list[object]:
    alone = sleeping(systems, 0, uneven)[0]
    study, seconds = sleeping(systems, SLEEP, uneven, **where)
    faster = SLEEP * study.sampler.store.gather("slept", study.counts).sum() / seconds
    unused = 1 - study.replications / study.made.sum()
    require(np.array_equal(alone.counts, study.counts), f"{name}: the same results as on one")
    figures = [f"{study.replications:,}", f"{faster:.1f}×", f"{unused:.1%}"]
    return [name, systems, "random" if uneven else "fixed", *figures]


def cluster_of(workers: int) -> Any:
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        memory_limit=0,
        silence_logs=50,
    )


def many_workers() -> str:
    rows = []
    for systems, workers in ((5, 8), (12, 32)):
        for uneven in (False, True):
            rows.append(on_many(systems, f"{workers} local", uneven, workers=workers))
        with cluster_of(workers) as cluster:
            where = {"scheduler": cluster.scheduler_address}
            sleeping(systems, 0.001, False, **where)  # so that its workers have imported rsfeas
            rows.append(on_many(systems, f"{workers} on Dask", False, **where))
    header = ["Workers", "Systems", "Sleep", "Replications", "Speed-up", "Run but not used"]
    return table(header, rows)


def measure(effort: float) -> str:
    scale = effort**-0.5
    screen(Busy(0), 1)  # loads the compiled procedures
    overheads = table(
        ["Replications of a 1 ms model", "Overhead a replication", "Share of the run"],
        [overhead(scale), overhead(scale / 2), overhead(scale / 4)],
    )
    with cluster_of(2) as cluster:
        rows = speed_ups(scale, cluster.scheduler_address)
    rows += speed_ups(scale / 2)
    header = ["A 20 ms model on", "Replications", "Time", "Speed-up", "Run but not used"]
    return f"{overheads}\n\n{table(header, rows)}\n\n{many_workers()}"
