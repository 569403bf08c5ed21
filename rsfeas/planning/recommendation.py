"""The certified pick of an inventory model, as a planner needs it: what to do, and to what end."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from rsfeas.criteria import Chance, amount, money, percent
from rsfeas.criteria.judge import FEASIBLE, UNDECIDED
from rsfeas.models.inventory import InventoryModel, InventorySpec
from rsfeas.models.inventory.fitted import Fitted
from rsfeas.models.inventory.service import span_words
from rsfeas.planning.backtest import Backtest, noted_backtest, why_no_backtest
from rsfeas.planning.figures import OUTPUTS, figures_of, runs_so_far, steady_runs
from rsfeas.sampling.sampler import Interrupt, never
from rsfeas.selection.pick import Pick
from rsfeas.study import Limits, Study, StudyView
from rsfeas.study.promises import best_word
from rsfeas.study.results import Screening
from rsfeas.wording.policies import rule_notes, rule_words
from rsfeas.wording.text import capital

PERIODS_A_YEAR = {"day": 365, "week": 52, "month": 12, "quarter": 4, "year": 1}
NOT_BACKTESTED = "No back-test has been made at these limits."


class Performance(NamedTuple):
    """One policy's estimates, which are NaN without runs. Cost and orders are for one span."""

    policy: str
    rule: str
    meets_limits: str
    """One of "yes", "no", "not cleared" and "undecided"."""
    runs: int
    chances: dict[str, float]
    """For each limit on a chance, by its words."""
    cost: float
    fill_rate: float
    """The units met at once in all the runs, over the units demanded."""
    average_stock: float
    orders: float


@dataclass(frozen=True, eq=False)
class Recommendation:
    """What every page and hand-out says of the pick."""

    recommended: Performance
    current: Performance | None
    span: str
    """Either "a year" or, if the length of a period is unknown, such as "in 30 periods"."""
    currency: str
    scaled_from: str
    """The horizon in words, if it is not that span."""
    reason: str
    notes: str
    limits: dict[str, float]
    levels: pd.DataFrame | None
    """A row a period, if the policy is time-phased."""
    is_steady: bool
    """Whether the estimates have all the runs that `steady_estimates` would give them."""
    backtest: Backtest | None
    can_backtest: bool
    backtest_words: str
    """Its outcome, or why there is none. Empty unless demand was fitted to a history."""

    @property
    def headline(self) -> str:
        return capital(self.recommended.rule)

    @property
    def summary(self) -> str:
        """The choice and its cost, for where the table is out of sight."""
        best, current = self.recommended, self.current
        words = f"Choose {best.policy}: {best.rule}."
        if current and current.policy == best.policy:
            return f"{words} It is the current policy."
        words += f" It costs about {figure_words(best.cost, self.currency)} {self.span}"
        if current and current.runs:
            cost = figure_words(current.cost, self.currency)
            words += f", against about {cost} for the current policy"
        return f"{words}."

    @property
    def columns(self) -> dict[str, Performance]:
        if self.current is None:
            return {"Recommended": self.recommended}
        if self.current.policy == self.recommended.policy:
            return {"Recommended, and current": self.recommended}
        return {"Recommended": self.recommended, "Current": self.current}

    @property
    def rows(self) -> list[list[str]]:
        """A heading, then for each measure its label and a cell for each policy."""
        meets = "Meets the limits" if len(self.limits) > 1 else "Meets the limit"
        labels = [meets, *map(capital, self.recommended.chances), f"Cost {self.span}"]
        labels += ["Fill rate", "Average stock", f"Orders {self.span}"]
        cells = (_cells(one, self.currency) for one in self.columns.values())
        return [["", *self.columns], *map(list, zip(labels, *cells, strict=True))]

    @property
    def footnote(self) -> str:
        counts = list(dict.fromkeys(f"{one.runs:,}" for one in self.columns.values()))
        words = f"Estimates from {' and '.join(counts)} simulated runs."
        words += " The fill rate is the share of units met at once."
        if self.scaled_from:
            words += f" Cost and orders are scaled from {self.scaled_from}."
        if len(self.columns) > 1 and self.current:
            words += f" The current policy is to {self.current.rule}."
        return words


def has_fitted_demand(study: StudyView) -> bool:
    return isinstance(study.model, InventoryModel) and isinstance(study.model.spec.demand, Fitted)


def recommendation(
    study: StudyView, answer: Screening, pick: Pick | None, backtest: Backtest | None = None
) -> Recommendation | None:
    """None unless the pick is certified and the model is an inventory model. It never simulates.

    answer, pick: At the same limits.
    backtest: By default the one in the study's notes.
    """
    model = study.model
    if not (pick and pick.certified and isinstance(model, InventoryModel)):
        return None
    if not set(OUTPUTS) <= set(study.outputs):
        return None  # An old study, until its model has been checked and has filled them in.
    spec, system = model.spec, model.index(pick.best)
    levels = None
    if model.policies[system].phased:
        levels = model.levels(pick.best).reset_index()
        levels.columns = [capital(spec.period), "Reorder point", "Order up to"]
    words, obstacle = "", why_no_backtest(study)
    if has_fitted_demand(study):
        backtest = backtest or noted_backtest(study, answer.limits)
        words = backtest.words if backtest else obstacle or NOT_BACKTESTED
    compared, objective = _compared(model, pick), study.settings.objective
    assert objective is not None
    span, horizons = _span(spec)
    limits = "limits" if len(answer.limits) > 1 else "limit"
    recommended, *current = (_performance(study, model, answer, one) for one in compared)
    return Recommendation(
        recommended=recommended,
        current=current[0] if current else None,
        span=span,
        currency=study.settings.currency_of("total_cost"),
        scaled_from="" if horizons == 1 else span_words(spec.horizon, spec.period),
        reason=f"It is the {best_word(objective)} policy found that meets your {limits}.",
        notes=rule_notes(model, pick.best),
        limits=dict(answer.limits),
        levels=levels,
        is_steady=bool((study.made[compared] >= steady_runs(spec)).all()),
        backtest=backtest,
        can_backtest=not obstacle,
        backtest_words=words,
    )


def steady_estimates(study: Study, limits: Limits, interrupt: Interrupt = never) -> None:
    """Simulate the pick and the current policy ahead, on the same futures. No verdict changes."""
    model = study.model
    if not (isinstance(model, InventoryModel) and study.settings.objective):
        return
    if (pick := study.known_best(limits)).certified:
        systems = np.unique(_compared(model, pick))
        study.simulate_ahead(systems, np.full_like(systems, steady_runs(model.spec)), interrupt)


def _compared(model: InventoryModel, pick: Pick) -> list[int]:
    return [model.index(name) for name in (pick.best, model.current) if name is not None]


def _span(spec: InventorySpec) -> tuple[str, float]:
    """Its words, and how many horizons it holds."""
    if periods := PERIODS_A_YEAR.get(spec.period.lower().removesuffix("s")):
        return "a year", periods / spec.horizon
    return f"in {span_words(spec.horizon, spec.period)}", 1.0


def _performance(
    study: StudyView, model: InventoryModel, answer: Screening, system: int
) -> Performance:
    runs, name = runs_so_far(study, model.spec, system), model.names[system]
    count, horizons = len(runs["total_cost"]), _span(model.spec)[1]
    limited = [study.settings.constraints[key] for key in answer.limits]
    chances = {
        one.words: float(one.happened(runs[one.output]).mean()) if count else math.nan
        for one in limited
        if isinstance(one, Chance)
    }
    estimates = [math.nan] * 4
    if count:
        seen = figures_of(runs)
        estimates = [
            seen.cost * horizons,
            seen.fill_rate,
            seen.average_stock,
            seen.orders * horizons,
        ]
    verdict = _meets_limits(answer, system)
    return Performance(name, rule_words(model, name), verdict, count, chances, *estimates)


def _meets_limits(answer: Screening, system: int) -> str:
    """One that is not cleared may lie in the band, so "no" needs its whole interval outside."""
    if (verdict := answer.overall[system]) in (FEASIBLE, UNDECIDED):
        return "yes" if verdict == FEASIBLE else "undecided"
    for name, limit in answer.limits.items():
        sign, interval = answer.settings.constraints[name].sign, answer.intervals[name]
        if all(sign * (end[system] - limit) > 0 for end in (interval.lower, interval.upper)):
            return "no"
    return "not cleared"


def _cells(one: Performance, currency: str) -> list[str]:
    # With no event seen, three in the runs is the usual 95% bound.
    unseen = f"under {percent(min(3 / max(one.runs, 1), 1), 2)}"
    cells = [f"about {percent(chance, 2)}" if chance else unseen for chance in one.chances.values()]
    cost = figure_words(one.cost, currency)
    figures = [cost, share_words(one.fill_rate), figure_words(one.average_stock)]
    cells += [f"about {figure}" for figure in (*figures, amount(one.orders, 2))]
    return [capital(one.meets_limits), *(cell if one.runs else "" for cell in cells)]


def figure_words(value: float, currency: str = "") -> str:
    """Three significant digits, since finer ones are noise."""
    return money(float(f"{value:.3g}"), currency, 3)


def share_words(share: float) -> str:
    """Never 100% while some demand went unmet."""
    return percent(min(share, 0.999) if share < 1 else share, 3)
