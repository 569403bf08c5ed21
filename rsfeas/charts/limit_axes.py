"""What the map over limits and the price of caution share: axes, legend and hover text."""

import textwrap

from rsfeas.charts import figures
from rsfeas.core.compiled import Floats
from rsfeas.criteria import Constraint
from rsfeas.models.base import Simulator
from rsfeas.review.costs import cost_words
from rsfeas.review.limit_map import LimitMap
from rsfeas.selection.selector import NOBODY
from rsfeas.study import promises
from rsfeas.wording import text
from rsfeas.wording.text import capital, short

_TITLE_LETTERS = 40  # what fits beside the plot on a laptop

LEGEND = figures.LEGEND | {"x": -0.08, "font": {"size": 11}}
LEGEND |= {"itemsizing": "constant", "itemclick": False, "itemdoubleclick": False}


def limit_axis(constraint: Constraint, values: Floats) -> figures.Spec:
    """An axis of places 0, 1, 2…, with ticks at the roundest thresholds that fit."""
    names, ticks = [constraint.format(value) for value in values], list[int]()
    digits = [f"{abs(value):.6e}"[:8].rstrip("0.") for value in values]
    for place in sorted(
        range(len(values)), key=lambda at: (digits[at] not in "125", len(digits[at]))
    ):
        if all(abs(place - other) >= len(values) / 11 for other in ticks):
            ticks.append(place)
    side = constraint.side
    lines = textwrap.wrap(f"{short(capital(constraint.words), 72)}, {side}", _TITLE_LETTERS)
    title = "<br>".join(map(text.plotly, lines))
    ticks.sort()
    axis = figures.axis(tickvals=ticks, ticktext=[names[place] for place in ticks])
    axis["title"] = {"text": title, "font": {"size": 12}, "standoff": 8}
    return axis | {"range": [-0.5, len(values) - 0.5], "showgrid": False, "zeroline": False}


def point_words(model: Simulator, found: LimitMap, row: int, column: int) -> str:
    settings, limits = found.table.settings, found.limits_at(column, row)
    where = (f"{name} {settings.constraints[name].format(limits[name])}" for name in found.axes)
    lines = [f"<b>{text.plotly(', '.join(where))}</b>", f"{found.cleared[row, column]:,} cleared"]
    if undecided := found.undecided[row, column]:
        lines[-1] += f", {undecided:,} undecided"
    if settings.objective and (system := found.cheapest[row, column]) != NOBODY:
        sure = found.picked[row, column] and found.picks_covered
        best = capital(promises.best_word(settings.objective))
        cost = cost_words(settings.objective, found.costs[system])
        claim = best if sure else f"{best} so far, not certified"
        lines.append(f"{claim}: {text.plotly(model.names[system])}, {cost}")
    return "<br>".join(lines)
