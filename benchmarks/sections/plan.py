"""A plan for every item.

The sets, horizons and terms are those of `recommendation`, at a 5% limit.

Times are processor time, each set in a process of its own, after one item has loaded the compiled
code. A plan's time runs from the file's bytes to the workbook's, so it includes reading, fitting,
the estimates at nine limits, the totals and the exceptions. The released route is "Recommend a
policy" in version 0.1.0, on 60 random items, without its reading of the file. Memory is the peak of
the process, with the back-test. To grow a set, its items are repeated with their periods rotated.

An item has a year of sales if it has that many recorded periods from its first sale on. The
back-test's items are those that could be planned without the hold-out, and have a record in it.
"""

import io
import os
import resource
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import loky
import numpy as np
import pandas as pd

import rsfeas
from benchmarks.sections.backtest import named_sets, require_few_ran_out
from benchmarks.sliding import redraw_seconds
from benchmarks.tools import MissingInput, scaled, table
from rsfeas.planning.plan_file import SUFFIX
from rsfeas.planning.pooled import Delivery
from rsfeas.planning.recommendation import PERIODS_A_YEAR
from rsfeas.report.plan_sheets import plan_excel
from rsfeas.study.library import LOCAL_USER, new_id
from tests.browser import harness

RELEASED, RELEASE = "RSFEAS_RELEASED", "bc11659"
TERMS = {"lead_time": 1, "costs": {"order": 20, "holding": 1, "shortage": 10}}
RELEASED_ITEMS, FEWER_ITEMS = 60, 1000


class Measured(NamedTuple):
    items: int
    seconds: float
    with_backtest: float
    megabytes: float
    with_a_year: int
    with_policy: int
    delivered: Delivery | None
    curve: dict[float, float]


def in_new_process(work: Callable[..., Measured], *args: Any) -> Measured:
    with loky.ProcessPoolExecutor(1) as pool:
        return pool.submit(work, *args).result()


def planned(sales: pd.DataFrame, horizon: int, saved: Path | None) -> Measured:
    """With a path to save it to, it is back-tested too."""
    data = sales.to_csv().encode()
    rsfeas.plan(sales.iloc[[sales.sum(axis=1).argmax()]], horizon, **TERMS).backtest()
    started = time.process_time()
    plan = rsfeas.plan(data, horizon, **TERMS)
    plan_excel(plan)
    seconds = time.process_time() - started
    backtest = plan.backtest() if saved else None
    with_backtest = time.process_time() - started
    if saved:
        plan.save(saved)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    sold = plan.outlook.sales
    on_sale = ((sold.fillna(0).cumsum(axis=1) > 0) & sold.notna()).sum(axis=1)
    counted = plan.table[on_sale.to_numpy() >= PERIODS_A_YEAR[str(plan.period)]]
    return Measured(
        items=len(sold),
        seconds=seconds,
        with_backtest=with_backtest,
        megabytes=peak / (1e6 if sys.platform == "darwin" else 1e3),
        with_a_year=len(counted),
        with_policy=int((counted["status"] == "selected").sum()),
        delivered=backtest.deliveries[0] if backtest and backtest.deliveries else None,
        curve={one.promised: one.delivered for one in backtest.curve} if backtest else {},
    )


def released_checkout(folder: Path) -> Path:
    if given := os.environ.get(RELEASED):
        return Path(given)
    archive = subprocess.run(["git", "archive", RELEASE], cwd=harness.ROOT, capture_output=True)
    if archive.returncode:
        raise MissingInput(
            f"Git lacks {RELEASE} here, so {RELEASED} must name a checkout of version 0.1.0."
        )
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


def released_seconds(checkout: Path, path: Path, horizon: int, items: list[str]) -> float:
    command = [sys.executable, harness.ROOT / "benchmarks" / "released_route.py", path, horizon]
    variables = os.environ | {"PYTHONPATH": str(checkout)}
    words = list(map(str, [*command, *items]))
    return float(subprocess.run(words, env=variables, capture_output=True, check=True).stdout)


def resized(sales: pd.DataFrame, items: int) -> pd.DataFrame:
    order = np.random.default_rng(1).permutation(len(sales))
    copies = range(-(-items // len(sales)))
    rows = np.vstack([np.roll(sales.to_numpy()[order], copy, axis=1) for copy in copies])
    return pd.DataFrame(rows[:items], [f"P{row}" for row in range(items)], sales.columns)


def speed_row(name: str, found: Measured, released: float) -> list[object]:
    ours, both = found.seconds / found.items, found.with_backtest / found.items
    times = (f"{1000 * one:.0f} ms" for one in (ours, both, released))
    faster = f"{released / ours:.1f}×, {released / both:.1f}×"
    return [name, f"{found.items:,}", *times, faster, f"{found.megabytes:,.0f} MB"]


def trust_row(name: str, found: Measured) -> list[object]:
    share, tested = found.with_policy / max(found.with_a_year, 1), found.delivered
    row = [name, f"{found.with_a_year:,}", f"{share:.1%}"]
    if tested is None:
        return [*row, 0, "", ""]
    ran_out = f"{tested.delivered:.1%} ({tested.lower:.1%} to {tested.upper:.1%})"
    estimated = " / ".join(f"{found.curve[limit]:.1%}" for limit in (0.01, 0.05, 0.2))
    require_few_ran_out(name, tested.delivered)
    return [*row, f"{tested.items:,}", ran_out, estimated]


def growth(name: str, sales: pd.DataFrame, horizon: int, effort: float) -> str:
    sizes = (scaled(FEWER_ITEMS, effort), 10 * scaled(FEWER_ITEMS, effort))
    few, many = (
        in_new_process(planned, resized(sales, size).rename_axis("Item"), horizon, None)
        for size in sizes
    )
    ratio = many.seconds / few.seconds
    return (
        f"Ten times the items of {name}, from {few.items:,} to {many.items:,}, takes {ratio:.1f} "
        f"times as long, and {many.megabytes:,.0f} MB."
    )


def slider(saved: Path, items: int, repeats: int) -> str:
    with tempfile.TemporaryDirectory() as data:
        folder, id = Path(data, "studies", LOCAL_USER), new_id()
        folder.mkdir(parents=True)
        (folder / f"{id}{SUFFIX}").write_bytes(saved.read_bytes())
        with (
            harness.chromium() as browser,
            harness.serve(data=data) as server,
            harness.visit(browser, server.url) as page,
        ):
            page.get_by_role("button", name="Run pass").click()
            page.get_by_text("cleared at").first.wait_for()
            harness.idle(page, 5)
            explore = redraw_seconds(page, repeats)
            page.goto(f"{server.url}/plan?plan={id}")
            page.get_by_text("At a stockout limit").wait_for()
            harness.idle(page, 2)
            ours = redraw_seconds(page, repeats, "totals", "use")
    return (
        f"The slider redraws the totals of {items:,} items in {1000 * ours:.0f} ms, and Explore's "
        f"its map in {1000 * explore:.0f} ms."
    )


def measure(effort: float) -> str:
    sets = {path: data.horizon for path, data in named_sets().items()}
    frames = {path: rsfeas.fit_demand(path).sales.rename(columns=_date) for path in sets}
    speed, trust, sizes = [], [], {}
    with tempfile.TemporaryDirectory() as scratch:
        checkout = released_checkout(Path(scratch, "released"))
        for path, horizon in sets.items():
            sales = frames[path].sample(frac=min(effort, 1), random_state=1)
            found = in_new_process(planned, sales, horizon, Path(scratch, path.name))
            some = sales.index[: scaled(RELEASED_ITEMS, effort**0.5)].tolist()
            sales.loc[some].to_csv(few := Path(scratch, "few.csv"))
            released = released_seconds(checkout, few, horizon, some)
            speed.append(speed_row(path.stem, found, released))
            trust.append(trust_row(path.stem, found))
            sizes[path] = found.items
        largest = max(sizes, key=sizes.__getitem__)
        grown = growth(largest.stem, frames[largest], sets[largest], effort)
        slid = slider(Path(scratch, largest.name), sizes[largest], scaled(10, effort))
    times = ["Set", "Items", "An item", "With its back-test", "Released route", "Faster by"]
    kept = ["Set", "Items with a year of sales", "With a policy", "Back-tested"]
    kept += ["Ran out (90% interval)", "Estimated policies at 1% / 5% / 20%"]
    parts = [table([*times, "Memory"], speed), grown, slid, table(kept, trust)]
    return "\n\n".join(parts)


def _date(period: pd.Period) -> str:
    return period.start_time.date().isoformat()
