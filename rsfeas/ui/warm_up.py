"""Work that the server does while nobody is waiting for it."""

import importlib
import threading
from functools import cache


@cache
def importing() -> threading.Thread:
    """Import the core while the browser loads. Join the thread before using it."""
    modules = ("rsfeas.ui.studies", "rsfeas.ui.answer", "rsfeas.ui.meeting.chair")
    thread = threading.Thread(target=lambda: list(map(importlib.import_module, modules)))
    thread.start()
    return thread


@cache
def compiling() -> None:
    """Compile what the first click needs, once the first screen has had a second to paint."""
    timer = threading.Timer(1.0, _rehearse)
    timer.daemon = True
    timer.start()


def _rehearse() -> None:
    _for_own_model()
    _small_pass()
    _small_plan()


def _for_own_model() -> None:
    """A Python model's first worker takes a second to start, and a search's first draw half one."""
    from rsfeas.models.range_model import RangeModel
    from rsfeas.sampling import forking
    from rsfeas.ui import launch, samples

    model = samples.first_model(launch.options.model)
    if not model.cheap:
        forking.prepare()
    if isinstance(model, RangeModel):
        # The whole package: two threads that enter it by different modules can break each other.
        importlib.import_module("scipy.stats")


def _small_pass() -> None:
    from rsfeas.study import Study

    study = Study.from_file("inventory77", budget=2000)
    study.screen(study.model.question.limits)
    study.best(study.model.question.limits)


def _small_plan() -> None:
    """From a sales file to a pick, as Demand history goes."""
    from rsfeas.charts.fan import fan_chart
    from rsfeas.models.inventory import InventoryModel, recommending
    from rsfeas.planning.outlook import fit_demand
    from rsfeas.study import Study

    rows = [f"{2020 + n // 12}-{n % 12 + 1:02}-01,{2 + n % 3}" for n in range(26)]
    sales = "\n".join(["Date,Quantity", *rows]).encode()
    demand = fit_demand(sales).demand(horizon=2)
    fan_chart(demand, 2, "month")
    costs = {"order": 1, "holding": 1, "shortage": 1}
    for service in ("stockout", "fill"):  # Each is judged by a criterion of its own.
        spec = recommending({"horizon": 2, "demand": demand, "costs": costs}, service)
        Study.from_model(InventoryModel(spec), budget=2000).best(spec.question.limits)
