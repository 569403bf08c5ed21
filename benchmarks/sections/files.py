"""Reading files.

Each table is generated, read with `read_replications` and screened against one chance limit.
The baseline is pandas reading the same file with its separator and decimal mark given. The last
two rows time `read_demand` on one item, and the list of all items.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import rsfeas
from benchmarks.tools import seconds, table
from rsfeas.models.files.demand import read_demand_file


def wide(systems: int, runs: int) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    system = np.repeat(np.arange(systems), runs)
    return pd.DataFrame(
        {
            "Scenario": np.char.add("Design ", system.astype(str)),
            "Replication": np.tile(np.arange(1, runs + 1), systems),
            "cost": rng.normal(1000 + system, 100),
            "wait": rng.exponential(1 + 2 * system / systems),
            "late": rng.poisson(2, len(system)),
        }
    )


def long(systems: int, runs: int) -> pd.DataFrame:
    """Simio's layout, with 60 statistics a run."""
    rows = wide(systems, runs)[["Scenario", "Replication"]]
    statistics = pd.MultiIndex.from_product(
        [
            [f"Server{number}" for number in range(1, 11)],
            ["InputBuffer", "OutputBuffer"],
            ["HoldingTime"],
            ["TimeInStation"],
            ["Average", "Minimum", "Maximum"],
        ],
        names=["Object Name", "Data Source", "Category", "Data Item", "Statistic Type"],
    )
    rows = rows.merge(statistics.to_frame(index=False), how="cross")
    return rows.assign(Value=np.random.default_rng(1).exponential(2, len(rows)))


def screen(path: Path) -> object:
    model = rsfeas.read_replications(path)
    output = "wait" if "wait" in model.outputs else model.outputs[0]
    study = rsfeas.Study(model, {"slow": rsfeas.Chance(output, above=6)})
    return study.screen({"slow": 0.05})


def measure(effort: float) -> str:
    share, rows = min(effort, 1), []

    def add(label: str, path: Path, ours: Callable, pandas: Callable) -> None:
        taken, baseline = (seconds(lambda work=work: work(path), 3) for work in (ours, pandas))
        size = f"{path.stat().st_size / 1e6:,.2f}"
        times = [f"{taken * 1000:,.0f}", f"{baseline * 1000:,.0f}", f"{taken / baseline:.1f}×"]
        reading = seconds(lambda: rsfeas.read_replications(path), 3) if ours is screen else taken
        rows.append([label, size, f"{reading * 1000:,.0f}", *times])

    with tempfile.TemporaryDirectory() as folder:
        csv, parquet = Path(folder, "runs.csv"), Path(folder, "runs.parquet")
        for systems, runs in [(100, round(10_000 * share)), (round(10_000 * share), 100)]:
            frame = wide(systems, runs)
            frame.to_csv(csv, index=False)
            add(f"Wide CSV, {len(frame):,} rows, {systems:,} systems", csv, screen, pd.read_csv)
        frame.to_parquet(parquet)
        add("The last, as Parquet", parquet, screen, pd.read_parquet)
        frame = long(300, max(2, round(100 * share)))
        frame.to_csv(csv, index=False, sep=";", decimal=",")
        label = f"Long CSV, {len(frame):,} rows, semicolons and decimal commas"
        add(label, csv, screen, lambda path: pd.read_csv(path, sep=";", decimal=","))
        wide(300, 10).to_csv(csv, index=False)
        add("Wide CSV, 300 systems × 10 runs", csv, screen, pd.read_csv)
        months = pd.period_range("1998-01", periods=51, freq="M").strftime("%b-%y")
        parts = pd.DataFrame(np.random.default_rng(1).poisson(1, (2_700, 51)), columns=months)
        parts.rename_axis("Part").to_csv(csv)
        label = "Demand, 2,700 parts × 51 months"
        add(f"{label}: one part", csv, lambda path: rsfeas.read_demand(path, 7), pd.read_csv)
        add(f"{label}: the list", csv, lambda path: read_demand_file(path).items, pd.read_csv)
    return table(["File", "MB", "Read (ms)", "In all (ms)", "pandas (ms)", "Ratio"], rows)
