"""Tasks that start from a model file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from playwright.sync_api import Page

import rsfeas
from benchmarks.waiting import inputs
from benchmarks.waiting.routes import Stopwatch, Task, download, press, press_unless_unasked, until
from rsfeas.report.runs import runs_csv
from tests.browser import harness

PICKED = r"Choose (s=|speed|\d)"
GRIDS = {"24 policies": (6, 4), "1,000 policies": (40, 25)}


def shops(percentile: bool = False) -> dict[str, Callable[[Path], Path]]:
    return {
        name: partial(inputs.inventory, reorder_points=s, levels=full, percentile=percentile)
        for name, (s, full) in GRIDS.items()
    }


def queues(kind: str, noun: str, *sizes: int) -> dict[str, Callable[[Path], Path]]:
    return {f"{size} {noun}": partial(inputs.python_model, kind=kind, size=size) for size in sizes}


def answered(model: Any) -> tuple[rsfeas.Study, dict[str, float]]:
    study, limits = rsfeas.Study.from_model(model), dict(model.question.limits)
    study.screen(limits)
    study.best(limits)
    return study, limits


def solve(model: Any) -> object:
    if isinstance(model, rsfeas.RangeModel):
        return rsfeas.Search(model).run()
    if isinstance(model, rsfeas.FidelityModel | rsfeas.DuelModel):
        return rsfeas.SelectionStudy.of(model).run()
    return answered(model)


def solve_by_api(path: Path, watch: Stopwatch) -> None:
    with watch:
        solve(rsfeas.load_model(path))


def inside_the_model(path: Path, watch: Stopwatch) -> None:
    """The same work, counting only the time in the queue that every such model calls."""
    names: dict[str, Any] = {}
    exec(path.read_text(encoding="utf-8"), names)
    queue = names["queue"]

    def timed(*args: Any) -> Any:
        with watch:
            return queue(*args)

    names["queue"] = timed
    solve(names["model"])


def solve_on_page(button: str) -> Callable[[Page, Path, Stopwatch], None]:
    return lambda page, path, watch: press(page, button, PICKED, watch)


def matching_chance(path: Path, watch: Stopwatch) -> None:
    grid = rsfeas.load_model(path).spec.policies.grid
    (folder := path.with_name("chance")).mkdir(exist_ok=True)
    solve_by_api(inputs.inventory(folder, len(grid.s), len(grid.S)), watch)


def pick_on_page(page: Page, path: Path, watch: Stopwatch, pattern: str = PICKED) -> None:
    press(page, "Run pass", "cleared at", watch)
    press(page, "Find the cheapest", pattern, watch)


def answer_on_page(page: Page, path: Path) -> None:
    pick_on_page(page, path, Stopwatch())
    harness.idle(page, 1)
    until(page, PICKED)  # A closer look may have started.


def reopen_by_api(path: Path, watch: Stopwatch) -> None:
    answered(rsfeas.load_model(path))[0].save(saved := path.with_suffix(".rsfeas"))
    with watch:
        rsfeas.Study.load(saved, rsfeas.load_model(path))


def reopen_on_page(page: Page, path: Path, watch: Stopwatch) -> None:
    answered(rsfeas.load_model(path))[0].save(saved := path.with_suffix(".rsfeas"))
    page.get_by_role("button", name="Study:").click()
    harness.idle(page)
    with watch:
        page.locator("input[type=file]").last.set_input_files(saved)
        until(page, "cleared at")


def closer_by_api(path: Path, watch: Stopwatch) -> None:
    with watch:
        study, limits = answered(rsfeas.load_model(path))
        study.look_closer(limits)


def closer_on_page(page: Page, path: Path, watch: Stopwatch) -> None:
    pick_on_page(page, path, watch, "A closer look (changed|left|narrows)")
    press_unless_unasked(page, "Look closer", "A closer look (changed|left)", watch)


def results_by_api(path: Path, watch: Stopwatch) -> None:
    study = answered(rsfeas.load_model(path))[0]
    with watch:
        study.summary()
        runs_csv(study)


def results_by_pandas(path: Path, watch: Stopwatch) -> None:
    runs = answered(rsfeas.load_model(path))[0].data()
    with watch:
        runs.groupby("system").agg(["mean", "std", "min", "median", "max"])
        runs.to_csv()


def results_on_page(page: Page, path: Path, watch: Stopwatch) -> None:
    answer_on_page(page, path)
    with watch:
        page.get_by_text("Results: every policy").click()
        until(page, "Download every run")
    download(page, "Download every run", watch)


INSIDE = ("inside the model", inside_the_model)
TASKS = {
    "pick": Task(
        "A Python model, to a pick",
        queues("designs", "designs", 5, 300),
        solve_by_api,
        pick_on_page,
        ["run FILE"],
        INSIDE,
    ),
    "reopen": Task(
        "Opening that study, with its re-run",
        queues("designs", "designs", 5, 300),
        reopen_by_api,
        reopen_on_page,
        ["run FILE", "run FILE"],
        ("running it afresh", solve_by_api),
    ),
    "search": Task(
        "Ranges, to a certified pick",
        queues("ranges", "settings", 2, 10),
        solve_by_api,
        solve_on_page("Search these ranges"),
        ["run FILE"],
        INSIDE,
    ),
    "percentile": Task(
        "A pick within a percentile",
        shops(percentile=True),
        solve_by_api,
        pick_on_page,
        ["run FILE"],
        ("the matching chance", matching_chance),
    ),
    "closer": Task(
        "A pick, and a closer look",
        {name: partial(write, stockout=0.075) for name, write in shops().items()},
        closer_by_api,
        closer_on_page,
        baseline=("the pick alone", solve_by_api),
    ),
    "results": Task(
        "The full results, and every run as CSV",
        shops(),
        results_by_api,
        results_on_page,
        baseline=("pandas", results_by_pandas),
    ),
    "fidelities": Task(
        "A quick and a full model, to a pick",
        queues("fidelities", "systems", 4, 200),
        solve_by_api,
        solve_on_page("Find the cheapest"),
        ["run FILE"],
        INSIDE,
    ),
    "duels": Task(
        "Duels, to a winner",
        queues("duels", "systems", 4, 50),
        solve_by_api,
        solve_on_page("Find the winner"),
        ["run FILE"],
        INSIDE,
    ),
}
