"""BRF against its closed forms.

One system and one threshold, at θ = 1.2 and β = 0.05, so that H = 17. The published mean length at
p = h = 0.15 is 1133.3 (Kim, Andradóttir, Kim and Zhou, arXiv:2605.27237, Table 1).
"""

import numpy as np

from benchmarks.tools import require, scaled, table
from rsfeas.criteria import shift
from rsfeas.feasibility.brf import barrier, chance_of_feasible, expected_steps
from rsfeas.lab.stacks import EVENT, stack
from rsfeas.lab.trials import Summary

THRESHOLD = 0.15
AT_ONCE = 2000


def walks(chance: float, stacks: int) -> Summary:
    """Here a summary's "wrong" counts the walks that ended feasible."""
    lengths, feasible = [], 0
    for first in range(0, stacks * AT_ONCE, AT_ONCE):
        study = stack(chance, range(first, first + AT_ONCE), 1.2, method="brf", confidence=0.9)
        answer = study.screen({EVENT: THRESHOLD})
        lengths.append(answer.counts)
        feasible += len(answer.feasible)
    return Summary(np.concatenate(lengths), feasible, undecided=0)


def measure(effort: float) -> str:
    height, rows = barrier(1.2, 0.05), []
    for chance in (0.1, THRESHOLD, shift(THRESHOLD, 1.2)):
        found = walks(chance, scaled(50, effort))
        length = float(expected_steps(chance, THRESHOLD, height))
        share = float(chance_of_feasible(chance, THRESHOLD, height))
        agree = abs(found.cost - length) <= 3 * found.cost_standard_error
        agree &= abs(found.error - share) <= 3 * np.sqrt(share * (1 - share) / found.runs)
        require(
            agree, f"At p = {chance:.4g}, BRF is within three standard errors of its closed forms"
        )
        rows.append(
            [
                f"{chance:.4g}",
                f"{found.runs:,}",
                f"{found.cost:,.1f} ± {found.cost_standard_error:.1f}",
                f"{length:,.1f}",
                f"{found.error:.2%}",
                f"{share:.2%}",
            ]
        )
    return table(["p", "Runs", "Length", "Closed form", "Feasible", "Closed form"], rows)
