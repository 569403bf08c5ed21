"""Box plots of one output, a system beside another, with the limits on it drawn in."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape

import numpy as np
import pandas as pd

from rsfeas.charts import svg, theme
from rsfeas.core import round_numbers
from rsfeas.core.currency import with_currency
from rsfeas.criteria import amount
from rsfeas.criteria.judge import VERDICT_NAMES, Verdicts
from rsfeas.wording import text

KEY = (
    "A box holds the middle half of the runs, and its whiskers 90% of them. A mark is the average."
)
_ROW, _MARGINS = 21, (36, 22, 130)
_MEAN_SIZE = 4.5


def spread_chart(
    title: str,
    rows: pd.DataFrame,
    verdicts: Verdicts,
    marks: Mapping[float, str],
    currency: str = "",
) -> str:
    """rows: Of a study's summary, for one output, indexed by system and with a column "name".
    verdicts: Of every system.
    marks: The words for each value at which a limit or a cut-off lies.
    """
    values = np.concatenate([rows[["p5", "p95", "mean"]].to_numpy().ravel(), list(marks)])
    pad = 0.04 * np.ptp(values) or abs(values[0]) / 100 or 1.0
    across = svg.Scale(values.min() - pad, values.max() + pad)
    heading = svg.label(
        title, 0, 0, -_MARGINS[2], -22, "start", opacity="1", **{"font-weight": "600"}
    )
    parts = [heading, *_axis(across, currency), *_boxes(rows, verdicts, across, currency)]
    parts += _marks(marks, across)
    return svg.plot(parts, title, _ROW * len(rows) + sum(_MARGINS[:2]), _MARGINS)


def _axis(across: svg.Scale, currency: str) -> Iterator[str]:
    ticks = round_numbers.across(across.first, across.last, 5)
    ticks = [tick for tick in ticks if across.first <= tick <= across.last]
    for tick, x in zip(ticks, across(ticks), strict=True):
        yield svg.line(x, 0, x, 100, svg.GRID)
        yield svg.label(_number(tick, currency, 12), x, 100, 0, 15)


def _boxes(
    rows: pd.DataFrame, verdicts: Verdicts, across: svg.Scale, currency: str
) -> Iterator[str]:
    half = 50 / len(rows)
    for place, (system, row) in enumerate(rows.iterrows()):
        style, y = theme.VERDICTS[VERDICT_NAMES[verdicts[system]]], round((2 * place + 1) * half, 2)
        ends: Sequence[float] = across(row[["p5", "p25", "p50", "p75", "p95", "mean"]].tolist())
        low, first, median, third, high, mean = ends
        stroke, top, bottom = f'stroke="{style.colour}"', y - 0.65 * half, y + 0.65 * half
        average, p5, p95 = (_number(row[one], currency) for one in ("mean", "p5", "p95"))
        spread = f"90% of {row['runs']:,} runs from {p5} to {p95}"
        tip = f"{row['name']}\nAverage {average}, and {spread}"
        yield svg.label(text.short(row["name"], 19), 0, y, -6, 4, "end")
        yield svg.line(low, y, first, y, stroke) + svg.line(third, y, high, y, stroke)
        yield (
            f'<rect x="{first}%" y="{top:.2f}%" width="{third - first:.2f}%" '
            f'height="{bottom - top:.2f}%" fill="{theme.translucent(style.colour, 0.18)}" {stroke} '
            f'data-system="{system}"><title>{escape(tip)}</title></rect>'
        )
        yield svg.line(median, round(top, 2), median, round(bottom, 2), stroke)
        symbol = svg.Symbol(style, _MEAN_SIZE)
        yield symbol.definition + svg.mark(symbol, mean, y, system, tip)


def _marks(marks: Mapping[float, str], across: svg.Scale) -> Iterator[str]:
    bold = {"fill": theme.ACCENT, "opacity": "1", "font-weight": "700"}
    for place, (value, words) in enumerate(sorted(marks.items())):
        x = across(value)
        yield svg.line(x, 0, x, 100, f'stroke="{theme.ACCENT}" stroke-width="2"')
        anchor = "end" if x > 60 else "start" if x < 15 else "middle"
        yield svg.label(words, x, 0, 0, -5 + 16 * place, anchor, **bold)


def _number(value: float, currency: str, digits: int = 4) -> str:
    number = f"{value:.{min(digits, 6)}g}" if abs(value) >= 1e12 else amount(value, digits)
    return with_currency(number, currency)
