"""Each system's interval against the limits: a panel for each constraint."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from rsfeas import text
from rsfeas.charts import theme
from rsfeas.compiled import Floats
from rsfeas.criteria import Chance, Constraint, percent
from rsfeas.feasibility.judge import VERDICT_NAMES
from rsfeas.models.base import Simulator
from rsfeas.results import Screening
from rsfeas.sentences import interval_words

MOST_SHOWN = 150
_PANEL_HEIGHT = 150
_TITLE_HEIGHT = 34


def interval_chart(
    model: Simulator,
    answer: Screening,
    *,
    pinned: Mapping[str, Sequence[float]] | None = None,
    chosen: int | None = None,
    height: int = 400,
) -> go.Figure:
    panels = len(answer.limits)
    height = max(height, panels * _PANEL_HEIGHT)
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"annotations": [], "shapes": [], "showlegend": False}
    for row, name in enumerate(answer.limits):
        panel = _Panel(model, answer, name, "" if row == 0 else str(row + 1), chosen)
        others = (pinned or {}).get(name, ())
        top = 1 - row / panels - _TITLE_HEIGHT / height
        layout |= panel.axes([1 - (row + 1) / panels, top], others)
        layout["annotations"] += panel.labels(top)
        layout["shapes"] += panel.rules(others)
        traces += panel.traces()
    margin = {"l": 8, "r": 8, "t": 0, "b": 8}
    return theme.figure(traces, height, **layout, margin=margin, dragmode=False)


class _Panel:
    def __init__(
        self, model: Simulator, answer: Screening, name: str, suffix: str, chosen: int | None
    ) -> None:
        self.model, self.suffix = model, suffix
        self.constraint: Constraint = answer.settings.constraints[name]
        self.limit = answer.limits[name]
        self.is_chance = isinstance(self.constraint, Chance)
        band = self.constraint.band(self.limit, answer.settings.band)
        self.edges = [self.constraint.sign * float(edge) for edge in (band.lo, band.hi)]
        self.marks = {"Chosen": chosen, "Current": model.current and model.index(model.current)}
        estimate = answer.intervals[name].estimate
        # Of very many systems, those nearest the limit are the ones in question.
        distance = np.abs(estimate - self.limit)
        distance[[index for index in self.marks.values() if isinstance(index, int)]] *= 0
        nearest = np.argsort(distance, kind="stable")[:MOST_SHOWN]
        nearest = nearest[~np.isnan(estimate[nearest])]
        self.systems = nearest[np.argsort(estimate[nearest], kind="stable")]
        self.estimate, self.lower, self.upper, _ = (
            field[self.systems] for field in answer.intervals[name]
        )
        self.verdicts = answer.codes[name][self.systems, 0]
        self.range = self._range()

    def _range(self) -> tuple[float, float]:
        if self.is_chance:
            return min(self.limit / 12, 0.004), 1.0
        values = np.concatenate([self.estimate, self.edges])
        pad = 0.15 * np.ptp(values)
        return values.min() - pad, values.max() + pad

    def _within(self, values: Floats) -> list[float]:
        return values.clip(*self.range).tolist()

    def axes(self, domain: list[float], others: Sequence[float]) -> dict[str, Any]:
        y: dict[str, Any] = {"domain": domain, "anchor": f"x{self.suffix}", "fixedrange": True}
        low, high = min([self.range[0], *others]), max([self.range[1], *others])
        if self.is_chance:
            ticks = [10.0**power for power in range(math.ceil(math.log10(low)), 1)]
            y |= {"type": "log", "tickvals": ticks, "ticktext": [percent(t) for t in ticks]}
            low, high = math.log10(low) - 0.1, 0.1
        x = {"visible": False, "fixedrange": True, "range": [-1.5, max(len(self.systems), 2) + 0.5]}
        return {
            f"xaxis{self.suffix}": x | {"anchor": f"y{self.suffix}"},
            f"yaxis{self.suffix}": y | {"range": [low, high], "zeroline": False},
        }

    def labels(self, top: float) -> list[dict[str, Any]]:
        words, total = self.constraint.words, len(self.model.names)
        title = text.capital(words)
        title += f" ({MOST_SHOWN} nearest the limit)" if total > MOST_SHOWN else ""
        plain = {"showarrow": False, "xref": "paper", "yanchor": "bottom"}
        limit = f"<b>limit {self.constraint.format(self.limit)}</b>"
        return [
            plain | {"text": text.plotly(title), "x": 0, "y": top, "yref": "paper"},
            plain
            | {"text": limit, "x": 1, "yref": f"y{self.suffix}", "yanchor": "top"}
            | {"y": math.log10(min(self.edges)) if self.is_chance else min(self.edges)}
            | {"font": {"color": theme.ACCENT}},
        ]

    def rules(self, others: Sequence[float]) -> list[dict[str, Any]]:
        def across(low: float, high: float) -> dict[str, Any]:
            return {
                "xref": "paper",
                "x0": 0,
                "x1": 1,
                "yref": f"y{self.suffix}",
                "y0": low,
                "y1": high,
            }

        line = {"type": "line", "layer": "below"}
        band = {"type": "rect", "layer": "below", "line": {"width": 0}}
        dotted = {"color": theme.ACCENT, "width": 1, "dash": "dot"}
        return [
            across(*self.edges) | band | {"fillcolor": theme.translucent(theme.ACCENT, 0.2)},
            across(self.limit, self.limit) | line | {"line": {"color": theme.ACCENT, "width": 2}},
            *(across(other, other) | line | {"line": dotted} for other in others),
        ]

    def traces(self) -> list[dict[str, Any]]:
        on_panel = {"type": "scatter", "xaxis": f"x{self.suffix}", "yaxis": f"y{self.suffix}"}
        traces: list[dict[str, Any]] = []
        for code, verdict in VERDICT_NAMES.items():
            look, places = theme.VERDICTS[verdict], np.flatnonzero(self.verdicts == code)
            if not len(places):
                continue
            ends = zip(
                self._within(self.lower[places]), self._within(self.upper[places]), strict=True
            )
            bars = {
                "mode": "lines",
                "x": np.repeat(places, 3).tolist(),
                "y": [end for pair in ends for end in (*pair, None)],
                "line": {"color": theme.translucent(look.colour, 0.55), "width": 2},
                "hoverinfo": "skip",
            }
            points = {
                "mode": "markers",
                "x": places.tolist(),
                "y": self._within(self.estimate[places]),
                "marker": {"symbol": look.symbol, "color": look.colour, "size": 6},
                "hovertext": [self._hover(place) for place in places.tolist()],
                "hoverinfo": "text",
            }
            traces += [on_panel | bars, on_panel | points]
        for label, system in self.marks.items():
            if len(places := np.flatnonzero(self.systems == system)):
                ring = {"x": places.tolist(), "y": self._within(self.estimate[places])}
                marker = theme.ring(label, 14)
                traces.append(on_panel | ring | {"marker": marker, "hoverinfo": "skip"})
        return traces

    def _hover(self, place: int) -> str:
        told = interval_words(
            self.constraint, *(f[place] for f in (self.estimate, self.lower, self.upper))
        )
        return f"<b>{text.plotly(self.model.names[self.systems[place]])}</b><br>{told}"
