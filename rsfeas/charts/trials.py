"""Cost and error over repeated runs, side by side."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from rsfeas.charts import theme
from rsfeas.charts.figures import RIGHT, Spec, axis, bars, markers, two_plots, vertical
from rsfeas.core import round_numbers
from rsfeas.criteria import percent
from rsfeas.lab.trials import Summary


def error_bars(summaries: Sequence[Summary]) -> Spec:
    """The exact 95% intervals around the measured errors."""
    above = [one.error_interval[1] - one.error for one in summaries]
    below = [one.error - one.error_interval[0] for one in summaries]
    return {"array": above, "arrayminus": below, "color": theme.NEUTRAL}


def guarantee_figure(method: str, summary: Summary, alpha: float) -> go.Figure:
    errors, error_axis, allowed = _errors({method: summary}, alpha)
    counts, edges = np.histogram(summary.costs, bins=40)
    hover = "%{y:,} studies near %{x:,.0f}<extra></extra>"
    costs = bars((edges[:-1] + edges[1:]) / 2, counts, theme.SERIES[0], hovertemplate=hover)
    return two_plots(
        [errors, costs | RIGHT],
        [error_axis, axis("", type="category")],
        [axis("Replications in one study"), axis("Studies")],
        shapes=[allowed, vertical(summary.cost, f"Mean: {summary.cost:,.0f}", "x2")],
        showlegend=False,
        bargap=0.05,
        height=320,
    )


def comparison_figure(
    summaries: Mapping[str, Summary], default: str, alpha: float, unit: str, floor: float | None
) -> go.Figure:
    errors, error_axis, allowed = _errors(summaries, alpha)
    runs = summaries.values()
    costs = bars(
        [one.cost for one in runs],
        list(summaries),
        [theme.SERIES[0 if name == default else 3] for name in summaries],
        orientation="h",
        error_x={"array": [2 * one.cost_standard_error for one in runs], "color": theme.NEUTRAL},
        hovertemplate="%{y}: %{x:,.0f}<extra></extra>",
    )
    shapes = [allowed | {"xref": "x2"}]
    if floor is not None:
        shapes.append(vertical(floor, f"Floor: {floor:,.0f}"))
    methods = axis("", type="category", range=[len(summaries) - 0.5, -0.5])
    return two_plots(
        [costs, errors | RIGHT],
        [axis(f"Mean {unit}, ± 2 s.e.", showgrid=True), methods],
        [error_axis, methods | {"showticklabels": False}],
        shapes=shapes,
        showlegend=False,
        height=110 + 32 * max(len(summaries), 3),
    )


def _errors(summaries: Mapping[str, Summary], alpha: float) -> tuple[Spec, Spec, Spec]:
    """A trace, its axis and the line at α. An error that is surely above α is a cross."""
    runs = list(summaries.values())
    styles = [theme.VERDICTS["infeasible" if one.breaks(alpha) else "feasible"] for one in runs]
    colours, symbols, _ = zip(*styles, strict=True)
    hover = "%{y}: %{x:.2%}<extra></extra>"
    points = markers([one.error for one in runs], list(summaries), colours, 13, symbols)
    top = max(1.3 * alpha, *(1.15 * one.error_interval[1] for one in runs))
    ticks = [one for one in round_numbers.across(0, top, 4) if one >= 0]
    title = "Error, with 95% interval"
    return (
        points | {"error_x": error_bars(runs), "cliponaxis": False, "hovertemplate": hover},
        # Room on both sides for the label of the line at α, which Plotly cuts at the plot's edge.
        axis(
            title,
            range=[min(0, alpha - 0.22 * top), top],
            tickformat=".2~%",
            tickvals=ticks,
            showgrid=True,
        ),
        vertical(alpha, f"Allowed: {percent(alpha)}"),
    )
