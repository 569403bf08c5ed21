"""Every system's verdict, placed by its parameters when it has any."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from rsfeas.charts import svg, theme
from rsfeas.charts.places import MOST_NAMED, Columns, places, policy_columns
from rsfeas.core import round_numbers
from rsfeas.core.compiled import Floats
from rsfeas.criteria import amount
from rsfeas.criteria.judge import VERDICT_NAMES
from rsfeas.models.base import Simulator
from rsfeas.models.inventory import InventoryModel
from rsfeas.study.results import Screening
from rsfeas.wording import text
from rsfeas.wording.sentences import VERDICT_WORDS

_MOST_DETAILED = 1000
_MOST_TICKS = 12
_USUAL_WIDTH = 380
_LEAST_WIDTH = 260
"""Of the plot on a phone, in pixels."""
_AXIS_WORDS = {"s": "s, the reorder point", "S": "S, the level to order up to"}
RING_WORDS = {"Pick": "The pick", "Current": "Current", "Chosen": "Details below"}


def verdict_map(
    model: Simulator,
    answer: Screening,
    *,
    chosen: int | None = None,
    pick: Any = None,
    height: int = 390,
) -> str:
    dealt = policy_columns(model)
    x, y = dealt[:2] if dealt else places(model)
    named = not model.axes and len(x) <= MOST_NAMED
    columns, rows = (min(len(np.unique(at)), 2 * math.sqrt(len(x))) for at in (x, y))
    height = min(height, int(110 + 70 * rows))
    radius = float(np.clip(0.32 * min(_USUAL_WIDTH / columns, (height - 70) / rows), 1.6, 11))
    across, down = _scale(x, columns), svg.Scale(*_scale(y, rows)[1::-1])
    xs, ys = across(x).tolist(), down(y).tolist()
    parts = list(_column_axes(dealt, across) if dealt else _axes(model, across, down))
    keys: list[svg.Key] = []
    for code, verdict in VERDICT_NAMES.items():
        symbol = svg.Symbol(theme.VERDICTS[verdict], radius)
        systems = np.flatnonzero(answer.overall == code).tolist()
        parts.append(symbol.definition)
        parts += [svg.mark(symbol, xs[i], ys[i], i, system_tip(model, answer, i)) for i in systems]
        keys.append((symbol.style, f"{VERDICT_WORDS[code].capitalize()} ({len(systems):,})"))
    if named:
        labels = (text.short(name, int(66 / columns)) for name in model.names)
        parts += [svg.label(*one, dy=radius + 21) for one in zip(labels, xs, ys, strict=True)]
    for label, system in marked(model, chosen, pick).items():
        parts.append(svg.ring(label, radius + 5, xs[system], ys[system]))
        keys.append((theme.RINGS[label], RING_WORDS[label]))
    policies = model.policies if isinstance(model, InventoryModel) and not named else []
    if phased := [system for system, policy in enumerate(policies) if policy.phased]:
        parts += [svg.label("~", xs[i], ys[i], radius + 6, -radius / 2) for i in phased]
        keys.append((None, "~ Levels follow demand"))
    margins = (8, 42 if model.axes else 16, _title_left(model) + 12 if len(model.axes) > 1 else 8)
    if dealt:
        margins = (8, 42, 24)
    about = ", ".join(words for _, words in keys[:3])
    return svg.legend(keys) + svg.plot(parts, f"Map of verdicts: {about}", height - 18, margins)


def marked(model: Simulator, chosen: int | None, pick: Any = None) -> dict[str, int]:
    """The systems that get a ring, by its label."""
    named = {"Pick": pick, "Current": model.current}
    rings = {label: model.index(system) for label, system in named.items() if system is not None}
    return rings if chosen is None or chosen in rings.values() else rings | {"Chosen": chosen}


def _scale(values: Floats, places: float) -> svg.Scale:
    pad = 0.6 * (np.ptp(values) or 1) / max(places - 1, 1)
    return svg.Scale(values.min() - pad, values.max() + pad)


def _axes(model: Simulator, across: svg.Scale, down: svg.Scale) -> Iterator[str]:
    for order, (name, values) in enumerate(model.axes.items()):
        ticks, title = _ticks(values), text.short(_AXIS_WORDS.get(name, name), 44)
        if order == 0:
            ticks = ticks[:: math.ceil(len(ticks) * _widest(ticks) / _LEAST_WIDTH) or 1]
            yield from (svg.label(amount(tick), across(tick), 100, dy=16) for tick in ticks)
            yield svg.label(title, 50, 100, dy=36)
        else:
            yield from (svg.label(amount(tick), 0, down(tick), -5, 4, "end") for tick in ticks)
            yield svg.upright(title, _title_left(model))


def _ticks(values: Floats) -> list[float]:
    ticks: list[float] = np.unique(values).tolist()
    if len(ticks) <= _MOST_TICKS:
        return ticks
    rounded = round_numbers.across(ticks[0], ticks[-1], 8)
    return [tick for tick in rounded if ticks[0] <= tick <= ticks[-1]]


def _widest(ticks: list[float]) -> float:
    return svg.LETTER * max((len(amount(tick)) for tick in ticks), default=0)


def _title_left(model: Simulator) -> int:
    """The upright axis's title stands clear of its numbers."""
    return max(46, round(_widest(_ticks([*model.axes.values()][1]))) + 14)


def _column_axes(dealt: Columns, across: svg.Scale) -> Iterator[str]:
    room = _USUAL_WIDTH / (7 * max(map(len, dealt.labels)) + 4)
    for place in range(0, len(dealt.labels), math.ceil(len(dealt.labels) / room)):
        yield svg.label(dealt.labels[place], across(place), 100, dy=16)
    yield svg.label("The lowest reorder point in each column", 50, 100, dy=36)
    yield svg.upright("In a column, higher ones order up to more", 10)


def system_tip(model: Simulator, answer: Screening, system: int) -> str:
    if len(model.names) > _MOST_DETAILED or not answer.counts[system]:
        return model.names[system]
    lines = [f"{model.names[system]}, after {answer.counts[system]:,} replications"]
    for name, codes in answer.codes.items():
        constraint = answer.settings.constraints[name]
        estimate = answer.intervals[name].estimate[system]
        about = f"about {constraint.format(estimate, constraint.digits)}"
        told = "not known" if np.isnan(estimate) else about
        lines.append(f"{name}: {told}, {VERDICT_WORDS[codes[system, 0]]}")
    return "\n".join(lines)
