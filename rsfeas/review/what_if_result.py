"""What a what-if found, as the data that is kept and as the words that every view shows."""

from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import pandas as pd
from pydantic import Field

from rsfeas.core.validation import Settings as Record
from rsfeas.criteria import Minimize, Objective, percent
from rsfeas.models.base import Simulator
from rsfeas.models.inventory import InventoryModel
from rsfeas.review import costs
from rsfeas.review.what_if_verdicts import BREAKS, HOLDS, TOO_CLOSE, Finding, Verdict, overall
from rsfeas.study.results import Gap
from rsfeas.study.settings import Settings
from rsfeas.wording.sentences import ABOUT_THE_MODEL, count
from rsfeas.wording.text import capital

AS_MODELLED = "as modelled"
GLYPHS = {HOLDS: "●", TOO_CLOSE: "◇", BREAKS: "✕"}
_MOST_NAMED = 3
_LEAST_CHANGE = 0.0005


class Scenario(Record):
    """A row of the table."""

    words: str
    changes: dict[str, float]
    findings: dict[str, Finding]
    measure: float | None
    """The estimate of `measure_of`."""
    gap: Gap | None
    """Its rise over the base case."""

    @property
    def verdict(self) -> Verdict:
        return overall(self.findings)


class Step(Record):
    amount: float
    words: str
    verdict: Verdict
    broken: tuple[str, ...]
    """The limits that were shown to break. Others may break too."""


class Ladder(Record):
    """One assumption moved one way, step by step, until a limit breaks."""

    assumption: str
    words: str
    steps: tuple[Step, ...]
    """Empty if no limit depends on it."""

    @property
    def breaks_at(self) -> Step | None:
        return next((step for step in self.steps if step.verdict == BREAKS), None)

    @property
    def holds_at(self) -> Step | None:
        return next((step for step in self.steps[::-1] if step.verdict == HOLDS), None)


class Findings(Record):
    """What is kept in a study's notes."""

    question: str
    """A digest of the model and the settings."""
    policy: str
    limits: dict[str, float]
    scenarios: Annotated[tuple[Scenario, ...], Field(min_length=1)]
    """The base case first."""
    ladders: tuple[Ladder, ...]
    replications: int
    spent: int
    """How many scenarios and steps ended for want of runs."""
    basis: str


class Summary(NamedTuple):
    """Everything that a page or a hand-out shows. Each table starts with its heading."""

    headline: str
    terms: str
    """What is held fixed."""
    rows: list[list[str]]
    breaking_rows: list[list[str]]
    """Empty if no breaking point was sought."""
    footnote: str


def measure_of(model: Simulator, settings: Settings, size: float = 0) -> Objective | None:
    """What is estimated beside the limits: the objective, or else a total cost of about `size`."""
    if settings.objective or not isinstance(model, InventoryModel):
        return settings.objective
    given = model.spec.costs
    has_costs = given.order or given.unit or given.holding or given.shortage
    currency = settings.currency_of("total_cost")
    return Minimize("total_cost", abs(size) / 100 or 1, currency=currency) if has_costs else None


@dataclass(frozen=True, eq=False, repr=False)
class WhatIf:
    """One policy under changed assumptions. Printing it gives all of `summary()`."""

    model: Simulator
    settings: Settings
    findings: Findings

    @property
    def table(self) -> pd.DataFrame:
        """A row a scenario: its verdict, each limit's estimate and verdict, and the objective."""
        measure, rows = measure_of(self.model, self.settings), []
        for scenario in self.findings.scenarios:
            row: dict[str, Any] = {"scenario": scenario.words, "verdict": scenario.verdict}
            for name, finding in scenario.findings.items():
                row |= {f"{name} estimate": finding.estimate, f"{name} verdict": finding.verdict}
            rows.append(row | ({measure.output: scenario.measure} if measure else {}))
        return pd.DataFrame(rows)

    @property
    def breaking_points(self) -> pd.DataFrame:
        """A row a direction: the last step shown to hold, the first to break, and what breaks."""
        rows = [
            (
                ladder.words,
                ladder.assumption,
                ladder.holds_at and ladder.holds_at.amount,
                ladder.breaks_at and ladder.breaks_at.amount,
                ladder.breaks_at.broken if ladder.breaks_at else (),
            )
            for ladder in self.findings.ladders
            if ladder.steps
        ]
        columns = ["direction", "assumption", "holds_at", "breaks_at", "broken"]
        return pd.DataFrame(rows, columns=columns)

    @property
    def changes(self) -> list[dict[str, float]]:
        """Of each scenario after the base case."""
        return [scenario.changes for scenario in self.findings.scenarios[1:]]

    @property
    def unmoved_words(self) -> str:
        """For a picture of the breaking points, which leaves out the assumptions that have none."""
        names = [one.words for one in self.findings.ladders if not one.steps]
        return f"No limit depends on a {_named(names, most=len(names))}." if names else ""

    def data(self) -> dict[str, Any]:
        """All of it as JSON data."""
        data = self.findings.model_dump(mode="json", exclude={"question"})
        for row, scenario in zip(data["scenarios"], self.findings.scenarios, strict=True):
            row["verdict"] = scenario.verdict
        return data

    def summary(self, role: str = "") -> Summary:
        """In words and rows of text. `role` says what the policy is, such as "the pick"."""
        found = self.findings
        policy = f"{capital(role)} ({found.policy})" if role else found.policy
        terms = f"The {self.model.noun[0]} stays as it is while the assumptions change."
        if found.ladders:
            terms += " To find where a limit breaks, they are moved one at a time."
        headline = f"{policy} {self._base_words()} {self._scenario_words()}".strip()
        return Summary(headline, terms, self._rows(), self._breaking(), self._footnote())

    def __str__(self) -> str:
        headline, terms, rows, breaking, footnote = self.summary()
        tables = [pd.DataFrame(one[1:], columns=one[0]) for one in (rows, breaking) if one]
        texts = [table.to_string(index=False) for table in tables]
        return "\n\n".join([f"{headline} {terms}", *texts, footnote])

    __repr__ = __str__

    def bracket_words(self, ladder: Ladder) -> str:
        """Only of the steps that were tried: nothing is known to worsen steadily between them."""
        if not ladder.steps:
            return "No limit depends on it"
        held, broke = ladder.holds_at, ladder.breaks_at
        first, last = ladder.steps[0], ladder.steps[-1]
        if broke and held:
            return f"Holds at {held.words}, breaks at {broke.words}"
        if broke is first:
            return f"Breaks at {first.words}, the smallest step tried"
        if broke:
            return f"Too close to call at {first.words}, breaks at {broke.words}"
        if all(step.verdict == HOLDS for step in ladder.steps):
            return f"Holds as far as was tried, to {last.words}"
        if held is last:
            return f"Holds at {last.words}, but some smaller steps are too close to call"
        if held:
            return f"Holds at {held.words}, then too close to call as far as {last.words}"
        return f"Too close to call as far as was tried, to {last.words}"

    def broken_words(self, ladder: Ladder) -> str:
        names = ladder.breaks_at.broken if ladder.breaks_at else ()
        return " and ".join(self.settings.constraints[name].words for name in names)

    @property
    def _a_limit(self) -> str:
        return "a limit" if len(self.findings.limits) > 1 else "its limit"

    def _base_words(self) -> str:
        base = self.findings.scenarios[0]
        if base.verdict == BREAKS:
            broken = [name for name, one in base.findings.items() if one.verdict == BREAKS]
            words = " and ".join(self.settings.constraints[name].words for name in broken)
            limit = "limits" if broken[1:] else "limit"
            return f"breaks its {limit} on {words} even as modelled."
        if base.verdict == TOO_CLOSE:
            return "is too close to call even as modelled."
        return f"keeps its {'limits' if len(base.findings) > 1 else 'limit'} as modelled."

    def _scenario_words(self) -> str:
        others = self.findings.scenarios[1:]
        leads = {
            BREAKS: f"It breaks {self._a_limit} with",
            TOO_CLOSE: "It is too close to call with",
            HOLDS: "It holds with",
        }
        groups = {one: [row.words for row in others if row.verdict == one] for one in leads}
        if len(groups[HOLDS]) == len(others) > _MOST_NAMED:
            return f"It holds in all {len(others)} scenarios too."
        return " ".join(f"{leads[one]} {_named(words)}." for one, words in groups.items() if words)

    def _rows(self) -> list[list[str]]:
        found = self.findings
        base = found.scenarios[0].measure or 0
        measure = measure_of(self.model, self.settings, base)
        heading = ["What if", "Verdict", *map(self._heading, found.limits)]
        rows = [heading + ([capital(measure.words)] if measure else [])]
        for scenario in found.scenarios:
            row = [capital(scenario.words), f"{GLYPHS[scenario.verdict]} {scenario.verdict}"]
            row += [self._cell(name, scenario.findings[name]) for name in found.limits]
            rows.append(row + ([_measure_words(measure, scenario, base)] if measure else []))
        return rows

    def _heading(self, name: str) -> str:
        constraint, limit = self.settings.constraints[name], self.findings.limits[name]
        return f"{capital(constraint.words)} ({constraint.side} {constraint.format(limit)})"

    def _cell(self, name: str, finding: Finding) -> str:
        constraint, limit = self.settings.constraints[name], self.findings.limits[name]
        if finding.estimate is None:
            return f"{GLYPHS[finding.verdict]} no estimate"
        # Enough digits to tell the estimate from the limit.
        first = 3 if not constraint.is_probability else 2 if finding.estimate > 0.001 else 1
        texts = [constraint.format(finding.estimate, digits) for digits in range(first, first + 4)]
        told = next((text for text in texts if text != constraint.format(limit)), texts[0])
        return f"{GLYPHS[finding.verdict]} about {told}"

    def _breaking(self) -> list[list[str]]:
        rows = [
            [capital(ladder.words), self.bracket_words(ladder), capital(self.broken_words(ladder))]
            for ladder in self.findings.ladders
        ]
        return [["Change", "How far it can go", "The limit that breaks"], *rows] if rows else []

    def _footnote(self) -> str:
        found = self.findings
        words = (
            f"With {percent(self.settings.confidence)} confidence, every “holds” (●) and every "
            f"“breaks” (✕) here is right. {found.basis} “Too close to call” (◇) means that the "
            "runs showed neither."
        )
        if found.spent:
            cases = count(found.spent, ("case", "cases"))
            words += f" In {cases} the runs allowed were spent, so the limit may not be close."
        if any(ladder.steps for ladder in found.ladders):
            words += " Nothing is claimed between the steps that were tried."
        return (
            f"{words} Figures after “about” are estimates. It took {found.replications:,} fresh "
            f"replications, apart from the study's own. {ABOUT_THE_MODEL}"
        )


def _named(scenarios: list[str], most: int = _MOST_NAMED) -> str:
    """Joined by "or", since "and" makes one scenario of two changes."""
    if len(scenarios) > most + 1:
        return f"{_named(scenarios[:most])}, and in {len(scenarios) - most} other scenarios"
    if any(" and " in words for words in scenarios):
        return ", or with ".join(scenarios)
    return " or ".join(filter(None, [", ".join(scenarios[:-1]), scenarios[-1]]))


def _measure_words(measure: Objective, scenario: Scenario, base: float) -> str:
    if scenario.measure is None:
        return ""
    words = costs.cost_words(measure, scenario.measure)
    if scenario.gap is None or not base:
        return words
    rise, margin = (one / abs(base) for one in scenario.gap)
    if abs(rise) <= max(margin, _LEAST_CHANGE):
        return f"{words} (no clear change)"
    return f"{words} ({'+' if rise > 0 else '−'}{percent(abs(rise), 2 if abs(rise) > 0.01 else 1)})"
