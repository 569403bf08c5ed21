"""The two tables that the sections on percentiles and on the closer look share."""

from collections.abc import Mapping, Sequence

from benchmarks.tools import cost_text, promised_error, table
from rsfeas.lab.trials import Summary

SEVEN_SYSTEMS = {"Seven systems from 1% to 20%": [0.01, 0.025, 0.035, 0.042, 0.05, 0.07, 0.2]}


def error_table(cases: Mapping[str, Summary]) -> str:
    rows = [
        [title, f"{found.runs:,}", cost_text(found), promised_error(title, found), found.undecided]
        for title, found in cases.items()
    ]
    return table(["Case", "Studies", "Replications", "Error", "Undecided"], rows)


def extra_cost_table(cases: Mapping[str, Sequence[Summary]], names: Sequence[str]) -> str:
    """What the first of each case's two summaries costs over the second."""
    rows = [
        [
            title,
            f"{first.runs:,}",
            cost_text(first),
            cost_text(second),
            f"{first.cost / second.cost - 1:+.1%}",
        ]
        for title, (first, second) in cases.items()
    ]
    return table(["Case", "Studies", *names, "Added"], rows)
