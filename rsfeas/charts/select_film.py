"""The film of a selection: who leads, what threatens them, the evidence and the spending."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rsfeas.charts import film, theme
from rsfeas.charts.figures import stretches
from rsfeas.core.compiled import Floats
from rsfeas.selection.pick import Pick
from rsfeas.selection.selector import NOBODY, Step

MOST_BARS = 14
CEILING = 1.2
"""Of the evidence, as a share of the threshold."""
NON_ANSWERABLE = "Non-answerable"
NO_ANSWER_FITS = "No answer fits the estimates"


@dataclass(frozen=True)
class FilmOptions:
    """What a film says besides the pick itself."""

    clock: str = "Replications"
    measurements: str = "systems"
    """What the bars stand for, in the plural."""
    nobody: str = "None"
    """The name of the answer "no system"."""
    non_answerable: str = ""
    """A short reason for a non-answerable step."""
    colours: Sequence[str] = ()
    """For each measurement. By default a system's bar has its colour in the strips."""
    optimal: Floats | None = None
    """Each measurement's share of the budget, were the truth known."""
    replayed: float = 0
    """The cost up to which the steps are a replay of stored replications."""
    current: str | None = None
    """The name of the system in use today."""


def select_film(
    pick: Pick, options: FilmOptions, identity: str = "", *, growing: bool = False
) -> film.Film:
    trace = pick.trace
    costs = trace["cost"].to_numpy(float)
    nominees = [options.nobody if one is None else str(one) for one in trace["nominee"]]
    threats = [_threat(pick, step) for step in pick.steps]
    captions = [
        _caption(options, step, nominee, words)
        for step, nominee, words in zip(pick.steps, nominees, trace["pitfall"], strict=True)
    ]
    colours = _colours(costs, nominees, threats)
    return film.Film(
        identity,
        [
            film.Strip("In the lead", costs, nominees, colours),
            film.Strip("Biggest threat to the lead", costs, threats, colours),
            _evidence(pick, options, costs),
        ],
        costs.max(initial=0),
        side=[_spending(pick, options, costs, colours)],
        side_share=0.4,
        captions=list(zip(costs, captions, strict=True)),
        clock=options.clock,
        start=costs[0] if len(costs) > 1 else 0,
        stops=costs.tolist(),
        height=370,
        seconds=15 if len(costs) > 1 else 0.01,
        growing=growing,
    )


def non_answerable_stretches(pick: Pick) -> list[tuple[float, float]]:
    """Each lasts from its first step until the next answerable one, or the end."""
    costs, runs = pick.trace["cost"].tolist(), stretches(~pick.trace["answerable"].to_numpy(bool))
    return [(costs[first], costs[min(last + 1, len(costs) - 1)]) for first, last in runs]


def _colours(costs: Floats, *strips: Sequence[str | None]) -> dict[str | None, str]:
    """A name has one colour in both strips. Those that are seen least share grey."""
    seen: dict[str | None, float] = defaultdict(float)
    for names in strips:
        for name, length in zip(names, np.diff(costs, append=costs[-1:]), strict=True):
            seen[name] += length
    longest = sorted(seen, key=lambda name: -seen[name])
    return dict.fromkeys(seen, theme.NEUTRAL) | dict(zip(longest, theme.SERIES, strict=False))


def _threat(pick: Pick, step: Step) -> str | None:
    kind, rival, constraint = step.pitfall
    if kind == "rival":
        return None if rival == NOBODY else str(pick.legend.system(rival))
    names = {"constraint": f"Its {constraint} limit", "unseen": "Too few runs"}
    return (names | {"bias": "Models disagree", "unchecked": "Lead not checked"}).get(kind)


def _caption(options: FilmOptions, step: Step, nominee: str, pitfall: str) -> str:
    answer = f"“{nominee}”" if step.nominee == NOBODY else nominee
    if step.pitfall.kind == "none":
        # Who to choose is for the headline, which knows whether a guarantee covers it.
        return f"The run ends on {answer}. {pitfall}."
    remark = "" if step.answerable else f" {NON_ANSWERABLE} here: {options.non_answerable}."
    return f"{answer} leads. The threat: {pitfall}.{remark}"


def evidence_shares(pick: Pick) -> Floats:
    return (pick.trace["evidence"] / pick.trace["threshold"]).to_numpy(float).clip(0, CEILING)


def _evidence(pick: Pick, options: FilmOptions, costs: Floats) -> film.Plot:
    shares = evidence_shares(pick)
    spans = non_answerable_stretches(pick)
    longest = max(spans, key=lambda span: span[1] - span[0], default=None)
    layers: list[film.Layer] = [
        film.Stretch(*span, NO_ANSWER_FITS if span == longest else "", theme.SERIES[1])
        for span in spans
    ]
    if options.replayed:
        layers.append(film.Stretch(0, options.replayed, film.REPLAYED, theme.ACCENT, whole=True))
    layers += [
        film.Rule(1, theme.NEUTRAL, "Enough to stop"),
        film.Line(costs, shares, theme.FEASIBLE, step=True, width=2),
    ]
    if len(costs) and pick.status != "undecided":
        layers.append(film.Marker(costs[-1], shares[-1]))
    ticks = [(0, "0%"), (0.5, "50%"), (1, "100%")]
    return film.Plot("Evidence against that threat", layers, limits=(0, CEILING), ticks=ticks)


def _spending(
    pick: Pick, options: FilmOptions, costs: Floats, by_name: Mapping[str | None, str]
) -> film.Bars:
    """With too many measurements for a bar each, the largest are shown and the rest summed."""
    legend, optimal = pick.legend, options.optimal
    size = len(legend.measurements)
    shown = np.arange(size)
    if size > MOST_BARS:
        counts = pick.steps[-1].counts if pick.steps else np.zeros(size)
        spent = counts * legend.costs / costs.max(initial=1)
        weight = spent if optimal is None else np.maximum(spent, optimal)
        shown = np.argsort(-weight, kind="stable")[: MOST_BARS - 3]
    names = [legend.measurements[index] for index in shown.tolist()]
    colours = [by_name.get(name, theme.NEUTRAL) for name in names]
    if options.colours:
        colours = [options.colours[index] for index in shown.tolist()]
    counts = np.array([step.counts[shown] for step in pick.steps]).reshape(-1, len(shown))
    spending, targets = counts * legend.costs[shown], None if optimal is None else optimal[shown]
    if len(shown) < size:
        names.append(f"{size - len(shown):,} other {options.measurements}")
        colours.append(theme.NEUTRAL)
        spending = np.column_stack([spending, costs - spending.sum(axis=1)])
        targets = None if targets is None else np.append(targets, 1 - targets.sum())
    return film.Bars(
        "Where the budget goes",
        [f"{name} (current)" if name == options.current else name for name in names],
        costs,
        spending / np.where(costs > 0, costs, 1)[:, None],
        colours,
        targets=() if targets is None else targets,
        target_label="" if targets is None else "Ideal share",
    )
