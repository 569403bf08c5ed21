"""A plan for many items: running it, reading it and saving it. `rsfeas.plan` makes one."""

import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from rsfeas.core.errors import InputError, unknown_name
from rsfeas.models.files.cells import JOINER
from rsfeas.planning import running
from rsfeas.planning.assortment import Assortment
from rsfeas.planning.exceptions import exceptions
from rsfeas.planning.item import ItemBacktest, ItemPlan, Terms, item_study
from rsfeas.planning.outlook import Outlook
from rsfeas.planning.plan_file import Contents, read_plan_file, write_plan_file
from rsfeas.planning.plan_table import NOT_REACHED, plan_table
from rsfeas.planning.pooled import PooledBacktest, pool
from rsfeas.planning.running import Progress, Result, Task
from rsfeas.planning.totals import Curves, Totals
from rsfeas.sampling.chunks import Interrupt, never
from rsfeas.sampling.executors import make_executor
from rsfeas.sampling.parallel import Parallel
from rsfeas.study import Study
from rsfeas.study.file import File

LEAST_PAUSE_SECONDS = 5.0
SHARE_OF_RUN = 0.03
"""Saves in the middle of a run are spaced to take at most this share of its time."""

View = TypeVar("View")


class Plan:
    """A certified policy for each item, or the reason why not; see docs/planning.md.

    It is made by `rsfeas.plan` or `Plan.load`, from an `outlook` of demand, an `assortment` of
    items with their terms, and a `name`. It can be read while it runs.
    """

    def __init__(self, outlook: Outlook, assortment: Assortment, name: str = "") -> None:
        self.outlook, self.assortment = outlook, assortment
        self.name = name or f"Plan for {outlook.source}"
        self.results: dict[str, ItemPlan] = {}
        self.backtests: dict[str, ItemBacktest] = {}
        self.autosave: Callable[[Plan], None] | None = None
        """Called now and then during a run, and when it ends in any way."""
        self.on_progress: Callable[[Progress], None] | None = None
        self._terms = {name: item.terms for name, item in assortment.items.items() if item.terms}
        self.progress = Progress(running.PLANNING.words, len(self._terms))
        self._views: dict[str, tuple[object, Any]] = {}
        self.use_workers()

    @classmethod
    def load(cls, source: File, workers: int = 1, scheduler: str | None = None) -> "Plan":
        """The plan in `source`, a path or an open file. `run` finishes one that was stopped.

        workers, scheduler: As for `rsfeas.plan`.
        """
        name, outlook, assortment, results, tests = read_plan_file(source)
        plan = cls(outlook, assortment, name)
        plan.results, plan.backtests = results, tests
        plan.use_workers(workers, scheduler)
        return plan

    def save(self, target: File) -> None:
        """Write the plan with its sales to `target`, a path or an open file."""
        done = self.results.copy(), self.backtests.copy()
        write_plan_file(Contents(self.name, self.outlook, self.assortment, *done), target)

    def use_workers(self, workers: int = 1, scheduler: str | None = None) -> None:
        """Run on so many local `workers`, or on the Dask `scheduler` at this address."""
        executor = make_executor(workers, scheduler)
        self._pool = executor.pool if isinstance(executor, Parallel) else None

    @property
    def is_finished(self) -> bool:
        return len(self.results) == len(self._terms)

    @property
    def is_backtested(self) -> bool:
        return len(self.backtests) == len(self._terms)

    def run(self, interrupt: Interrupt = never) -> "Plan":
        """Plan the items that are left. The function `interrupt` stops it by returning true."""
        self._work(running.PLANNING, self.results, interrupt)
        return self

    def backtest(self, interrupt: Interrupt = never) -> PooledBacktest | None:
        """The same planning, done without the last `horizon` periods and replayed on them.

        It is done once. If `interrupt` stops it, the result is None, and the next call goes on.
        """
        horizon = self.assortment.defaults.horizon
        if not self.is_backtested and horizon < self.outlook.sales.shape[1]:
            self.outlook.without_last(horizon)  # From all the items, before any part is sent away.
        self._work(running.BACKTESTING, self.backtests, interrupt)
        return self.known_backtest

    @property
    def known_backtest(self) -> PooledBacktest | None:
        """None until `backtest` has finished. It never simulates."""
        if not self.is_backtested:
            return None
        return self._view("pool", 0, lambda: pool(self.assortment, self.backtests, self.period))

    def at_limit(
        self,
        limit: float,
        group_limits: Mapping[str, float] | None = None,
        wanted: float | None = None,
    ) -> "Plan":
        """A new plan at another `limit`, to be `run`. Items whose limit stays keep their results.

        group_limits: By default they stay as they are.
        wanted: What its back-test is held to, if `limit` is stricter in order to deliver that.
        """
        by_group = self.assortment.group_limits if group_limits is None else group_limits
        other = Plan(self.outlook, self.assortment.at_limit(limit, by_group, wanted), self.name)
        same = [name for name, terms in self._terms.items() if other._terms[name] == terms]
        other.results = {name: self.results[name] for name in same if name in self.results}
        other.backtests = {name: self.backtests[name] for name in same if name in self.backtests}
        other._pool = self._pool
        return other

    @property
    def period(self) -> str | None:
        return self.outlook.period

    @property
    def currency(self) -> str:
        """Of its costs and stock values, or "" if none was given."""
        return self.assortment.currency

    @property
    def table(self) -> pd.DataFrame:
        """A row an item. Time-phased levels are those of the first period."""
        return self._of_results("table", plan_table).copy()

    @property
    def exceptions(self) -> pd.DataFrame:
        """The items to look at, worst first. Failed back-tests are listed once that has run."""
        results, tests = self.results.copy(), self.backtests if self.is_backtested else {}
        return self._view(
            "exceptions",
            (len(results), len(tests)),
            lambda: exceptions(self.assortment, self.outlook, results, tests),
        ).copy()

    @property
    def limits(self) -> list[float]:
        """Those at which every item has estimates."""
        return self._of_results("curves", Curves).limits

    def totals(
        self,
        limit: float | None = None,
        group_limits: Mapping[str, float] | None = None,
        compared_only: bool = False,
    ) -> Totals:
        """Stock, cost and stockouts over all the items, without simulating.

        limit, group_limits: By default the plan's own. At any others, the policies are estimates.
        compared_only: Whether to count only the items that have a policy today.
        """
        return self._of_results("curves", Curves).at(limit, group_limits, compared_only)

    def levels(self, item: object) -> pd.DataFrame:
        """The `item`'s s and S for each period: at or below s, order up to S."""
        name, terms = self._planned(item)
        result = self.results.get(name)
        if result is None or result.status != "selected":
            raise InputError(f"{name!r} has no policy. {result.reason if result else NOT_REACHED}")
        periods = pd.RangeIndex(1, terms.horizon + 1, name="period")
        levels = (np.resize(level, terms.horizon) for level in (result.s, result.S))
        return pd.DataFrame(dict(zip("sS", levels, strict=True)), periods)

    def study(self, item: object) -> Study:
        """The study behind the `item`'s row, with its pass run."""
        study = item_study(self.outlook, *self._planned(item))
        return study.in_currency(self.currency) if self.currency else study

    def _planned(self, item: object) -> tuple[str, Terms]:
        name = item_name(item)
        if name not in self.assortment.items:
            raise unknown_name("item", item, self.assortment.items)
        if name not in self._terms:
            raise InputError(f"{name!r} cannot be planned. {self.assortment.items[name].fault}")
        return name, self._terms[name]

    def _work(self, task: Task[Result], done: dict[str, Result], interrupt: Interrupt) -> None:
        left = {name: terms for name, terms in self._terms.items() if name not in done}
        self.progress = Progress(task.words, len(self._terms), len(done))
        next_save = time.monotonic() + LEAST_PAUSE_SECONDS
        try:
            for name, result in running.results(task, self.outlook, left, self._pool, interrupt):
                done[name] = result
                self.progress.advance()
                if self.on_progress:
                    self.on_progress(self.progress)
                if self.autosave and (started := time.monotonic()) > next_save:
                    self.autosave(self)
                    took = time.monotonic() - started
                    next_save = started + max(LEAST_PAUSE_SECONDS, took / SHARE_OF_RUN)
        finally:
            if self.autosave and left:
                self.autosave(self)

    def _of_results(
        self, name: str, make: Callable[[Assortment, dict[str, ItemPlan], str | None], View]
    ) -> View:
        results = self.results if self.is_finished else self.results.copy()
        return self._view(name, len(results), lambda: make(self.assortment, results, self.period))

    def _view(self, name: str, moment: object, make: Callable[[], View]) -> View:
        if name not in self._views or self._views[name][0] != moment:
            self._views[name] = moment, make()
        view: View = self._views[name][1]
        return view


def item_name(item: object) -> str:
    """From a name, or from a tuple if several columns name the item."""
    return JOINER.join(map(str, item)) if isinstance(item, tuple) else str(item)
