"""Why the best of ten runs misleads: the winner of a noisy contest was partly lucky."""

import numpy as np
import plotly.graph_objects as go

from rsfeas.charts import theme
from rsfeas.charts.figures import RIGHT, axis, line, markers, two_plots
from rsfeas.core.compiled import Floats
from rsfeas.lab import first_lessons
from rsfeas.lab.first_lessons import PROFIT_SD, USUAL_PROFIT, Contests
from rsfeas.ui.learn.controls import Number
from rsfeas.ui.learn.lesson import PICTURE_HEIGHT, Illustration, Lesson

CONTESTS = 1000
_WINNING, _FRESH = theme.ACCENT, theme.series(0)


def build(designs: int, runs: int, lead: int, seed: int) -> Illustration:
    profits = first_lessons.true_profits(designs, lead)
    held = first_lessons.contests(profits, runs, CONTESTS, seed)
    winning, fresh = held.of_winners(held.scores), held.of_winners(held.fresh_scores)
    expected, chances = first_lessons.expected_winner(profits, runs)
    truth = f"Every design truly makes {USUAL_PROFIT}."
    rows = [
        ("On average", f"Over {CONTESTS:,} contests", "Exact"),
        ("The winner's score", f"{winning.mean():.1f}", f"{expected:.1f}"),
        ("The winner, run afresh", f"{fresh.mean():.1f}", f"{chances @ profits:.1f}"),
    ]
    if lead:
        truth = f"Design 1 truly makes {USUAL_PROFIT + lead}, and any other {USUAL_PROFIT}."
        found = np.mean(held.winners == 0)
        rows.append(("Contests won by design 1", f"{found:.1%}", f"{chances[0]:.1%}"))
    return Illustration(
        f"{truth} In the contest shown, design {held.winners[0] + 1} won with {winning[0]:.1f}. "
        f"Over {CONTESTS:,} contests, the winner scored {winning.mean():.1f} on average, and "
        f"{fresh.mean():.1f} when run afresh.",
        _figure(profits, held, winning, fresh),
        rows,
    )


def _figure(profits: Floats, held: Contests, winning: Floats, fresh: Floats) -> go.Figure:
    numbers, winner = np.arange(len(profits)) + 1, [held.winners[0] + 1]
    sides = np.column_stack([numbers - 0.5, numbers + 0.5]).ravel()
    traces = [
        line(sides, profits.repeat(2), theme.NEUTRAL, dash="dash", name="Truth"),
        markers(numbers, held.scores[0], theme.NEUTRAL, 9, name="Score"),
        markers(winner, winning[:1], _WINNING, 17, "star", name="Winner"),
        markers(winner, fresh[:1], _FRESH, 12, "diamond", name="Winner, run afresh"),
    ]
    edges = np.histogram_bin_edges([winning, fresh], 30)
    for scores, colour, dash in ((winning, _WINNING, "solid"), (fresh, _FRESH, "dot")):
        heights = np.histogram(scores, edges)[0].repeat(2)
        shade = {"fill": "tozeroy", "fillcolor": theme.translucent(colour, 0.25)}
        outline = line(edges.repeat(2)[1:-1], heights, colour, dash=dash, showlegend=False)
        traces.append(outline | shade | RIGHT)
    return two_plots(
        traces,
        [axis("One contest: the design", dtick=1 + len(profits) // 11), axis("Profit")],
        [axis(f"{CONTESTS:,} contests: the winner's profit"), axis("Contests")],
        height=PICTURE_HEIGHT,
        hovermode=False,
    )


LESSON = Lesson(
    "best",
    "Why the best of ten runs misleads",
    "Simulate several designs, and keep the one that scored best. Luck helps to win, and luck "
    "does not repeat: on average, the winner's score overstates what it truly makes.",
    {
        "designs": Number("Designs", 10, [2, 3, 5, 10, 15, 20]),
        "runs": Number("Runs of each design", 1, [1, 2, 4, 9, 16, 25, 50]),
        "lead": Number("True lead of design 1", 0, [0, 1, 2, 5, 10, 20]),
    },
    build,
    "A design is one way of doing things, such as a reorder policy. One run gives its true average "
    f"profit, plus or minus luck of about {PROFIT_SD}. Its score is the average of its runs. "
    "Choosing the highest score also chooses good luck, and among equal designs, the more there "
    "are the luckier the luckiest. Four times the runs halves the luck. So judge a winner on fresh "
    "runs, or do as Explore does: simulate until luck is very unlikely to explain the answer.",
    "Give design 1 a true lead of 5. How often does it win on one run each? How many runs does it "
    "take to win nine contests in ten?",
    "Luck follows the bell curve here, so the exact values follow from that curve's formula.",
    is_technical=False,
)
