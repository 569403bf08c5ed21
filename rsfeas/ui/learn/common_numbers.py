"""Common random numbers: two policies compared on the same demand, and on demand of their own."""

import numpy as np
import plotly.graph_objects as go

from rsfeas.charts import theme
from rsfeas.charts.figures import RIGHT, axis, line, two_plots
from rsfeas.core.compiled import Floats
from rsfeas.core.currency import heading
from rsfeas.criteria import money
from rsfeas.lab.first_lessons import cost_pairs
from rsfeas.lab.inventory_truth import CURRENCY, cost_gap_variance, mean_cost
from rsfeas.ui.learn.controls import Number
from rsfeas.ui.learn.lesson import PICTURE_HEIGHT, Illustration, Lesson
from rsfeas.ui.learn.reorder import LEVELS, POINTS
from rsfeas.wording.sentences import count

COMPARISONS, DRAWN = 1000, 20
FIRST = (28, 60)


def build(point: int, level: int, years: int, seed: int) -> Illustration:
    second = (point, level)
    own, same = (cost_pairs(FIRST, second, COMPARISONS * years, seed, crn) for crn in (False, True))
    gaps = [costs[1] - costs[0] for costs in (own, same)]
    true_gap = mean_cost(*second) - mean_cost(*FIRST)
    measured = [gap.reshape(COMPARISONS, years).mean(axis=1) for gap in gaps]
    trials = f"Of {COMPARISONS:,} comparisons over {count(years, ('year', 'years'))},"
    if second == FIRST:
        apart, together = map(np.count_nonzero, measured)
        finding = f"A and B are the same policy. {trials} {apart:,} found a gap in cost"
    else:
        apart, together = (np.count_nonzero(gap * true_gap > 0) for gap in measured)
        by = f"{money(abs(true_gap), CURRENCY, 3)} {'more' if true_gap > 0 else 'less'}"
        finding = f"B truly costs {by} a year than A. {trials} {apart:,} named the cheaper policy"
    variances = [
        cost_gap_variance(FIRST) + cost_gap_variance(second),
        cost_gap_variance(FIRST, second),
    ]
    rows = [
        (way, f"{gap.std(ddof=1):.1f}", f"{np.sqrt(variance):.1f}")
        for way, gap, variance in zip(("Their own", "The same"), gaps, variances, strict=True)
    ]
    return Illustration(
        f"{finding} when each met its own demand, and {together:,} when both met the same.",
        _figure(own[:, :DRAWN], same[:, :DRAWN], second),
        [("Demand", heading("Luck in one year's gap in cost", CURRENCY), "Exact"), *rows],
    )


def _figure(own: Floats, same: Floats, second: tuple[int, int]) -> go.Figure:
    years, traces = np.arange(DRAWN) + 1, []
    policies = (("A", FIRST, "solid"), ("B", second, "dot"))
    for row, (letter, (point, level), dash) in enumerate(policies):
        name = f"{letter}: below {point}, order up to {level}"
        style = {"name": name, "mode": "lines+markers"}
        traces += [
            line(years, own[row], theme.series(row), dash=dash) | style,
            line(years, same[row], theme.series(row), dash=dash, showlegend=False) | style | RIGHT,
        ]
    costs = axis(
        heading("Cost of the year", CURRENCY),
        range=[np.min([own, same]) - 20, np.max([own, same]) + 20],
    )
    return two_plots(
        traces,
        [axis("Years, each on its own demand"), costs],
        [axis("Years, both on the same demand"), costs],
        height=PICTURE_HEIGHT,
    )


LESSON = Lesson(
    "common",
    "Common random numbers",
    "To compare two policies, let both face the same customers. A busy year then tends to be dear "
    "for both, so some of the luck cancels. This is called *common random numbers*, or CRN.",
    {
        "point": Number("B orders below", 26, POINTS),
        "level": Number("B fills up to", 60, LEVELS),
        "years": Number("Years in a comparison", 10, [1, 2, 5, 10, 20, 40, 100]),
    },
    build,
    f"Policy A orders when stock is below {FIRST[0]}, and fills up to {FIRST[1]}. A comparison "
    "simulates both policies for some years, and names the one with the lower average cost. "
    "Sharing the demand changes neither policy's true cost. It only steadies the gap between them, "
    "and most of all when the two act alike. The table measures luck by the *standard deviation*: "
    "how far one year's gap typically is from the true gap. Halving it is worth four times the "
    "years. Explore shares the demand unless you tell it not to.",
    "How many years do comparisons on their own demand need, to do as well as 10 on the same? Then "
    "make B the same as A, and last make it very different: fill up to 100.",
    "This shop is the sample on Explore. The exact values are worked out without simulation.",
    is_technical=False,
)
