"""Tasks that start from an uploaded file."""

import re
from functools import partial
from pathlib import Path

import pandas as pd
from playwright.sync_api import Page

import rsfeas
from benchmarks.waiting import inputs
from benchmarks.waiting.routes import Stopwatch, Task, download, press, upload
from rsfeas.models.inventory import InventoryModel, recommending
from tests.browser import harness
from tests.browser.test_model import choose, fill, way

COSTS = {"order": 35, "holding": 1, "shortage": 12}
COST_OPTIONS = " ".join(f"--cost {name}={cost}" for name, cost in COSTS.items())
FIRST_ITEM = "A00000"


def table_by_api(path: Path, watch: Stopwatch) -> None:
    with watch:
        study = rsfeas.Study(rsfeas.read_replications(path), {"wait": rsfeas.Mean("wait", 0.2)})
        study.screen({"wait": 7})


def table_by_pandas(path: Path, watch: Stopwatch) -> None:
    with watch:
        pd.read_csv(path).groupby("Scenario")["wait"].agg(["mean", "sem"])


def table_on_page(page: Page, path: Path, watch: Stopwatch) -> None:
    harness.go_to(page, "Model")
    way(page, "Replication table")
    upload(page, path, "Check these scenarios", watch)
    fill(page, "Limit 1 value", "7")
    press(page, "Check these scenarios", "cleared (yet )?at", watch)


def item_by_api(path: Path, watch: Stopwatch) -> None:
    with watch:
        demand = rsfeas.fit_demand(path).demand(FIRST_ITEM, horizon=12)
        data = {"period": "month", "horizon": 12, "lead_time": 1, "costs": COSTS, "demand": demand}
        study = rsfeas.Study.from_model(InventoryModel(recommending(data)))
        study.best({"stockout": 0.05})
        rsfeas.backtest(study, {"stockout": 0.05})


def type_costs(page: Page) -> None:
    for name, cost in COSTS.items():
        fill(page, f"{name.title()} cost", str(cost))


def item_on_page(page: Page, path: Path, watch: Stopwatch) -> None:
    harness.go_to(page, "Model")
    way(page, "Demand history")
    upload(page, path, "Recommend a policy", watch)
    type_costs(page)
    press(page, "Recommend a policy", "Planned without the last", watch)


def plan_by_api(path: Path, watch: Stopwatch, **limit: float) -> None:
    with watch:
        plan = rsfeas.plan(path, costs=COSTS, **limit)
        plan.backtest()
        rsfeas.write_plan(plan, path.with_name("plan.xlsx"))


def plan_on_page(page: Page, path: Path, watch: Stopwatch, by_fill_rate: bool = False) -> None:
    harness.go_to(page, "Plan")
    upload(page, path, r"Plan \d+ items", watch)
    type_costs(page)
    if by_fill_rate:
        choose(page, "Measure service by", "Share of units")
    press(page, re.compile(r"Plan \d+ items"), "Planned without", watch)
    download(page, "Workbook", watch)


TASKS = {
    "table": Task(
        "A table of runs, to verdicts",
        {
            "6 scenarios, 400 runs each": partial(inputs.runs, scenarios=6, each=400, outputs=3),
            "800 scenarios, 500 runs each": partial(
                inputs.runs, scenarios=800, each=500, outputs=8
            ),
        },
        table_by_api,
        table_on_page,
        baseline=("pandas' means", table_by_pandas),
        is_uploaded=True,
    ),
    "item": Task(
        "Sales, to one item's policy and back-test",
        {
            "3 items, 36 months": partial(inputs.sales, items=3, months=36),
            "5,000 items, 96 months": partial(inputs.sales, items=5000, months=96),
        },
        item_by_api,
        item_on_page,
        [f"plan FILE --only {FIRST_ITEM} {COST_OPTIONS}"],
        is_uploaded=True,
    ),
    "plan": Task(
        "Sales, to a back-tested plan's workbook",
        {
            "6 items, 36 months": partial(inputs.sales, items=6, months=36),
            "60 items, 60 months": partial(inputs.sales, items=60, months=60),
        },
        plan_by_api,
        plan_on_page,
        [f"plan FILE --out plan.xlsx {COST_OPTIONS}"],
        is_uploaded=True,
    ),
    "fill": Task(
        "The same, for a fill rate",
        {"4 slow movers": partial(inputs.sales, items=4, months=48, means=(0.2, 1))},
        partial(plan_by_api, fill_rate=0.95),
        partial(plan_on_page, by_fill_rate=True),
        [f"plan FILE --out plan.xlsx --fill-rate 95% {COST_OPTIONS}"],
        is_uploaded=True,
    ),
}
