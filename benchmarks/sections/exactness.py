"""BRF against its closed forms.

One system and one threshold, at θ = 1.2 and β = 0.05, so that H = 17. The published mean length at
p = h = 0.15 is 1133.3 (Kim, Andradóttir, Kim and Zhou, arXiv:2605.27237, Table 1).
"""

from functools import partial

import numpy as np

from benchmarks.tools import repeat, scaled, table, target_text
from rsfeas import Chance, Study
from rsfeas.criteria import shift
from rsfeas.feasibility.brf import barrier, chance_of_feasible, expected_steps
from rsfeas.lab.trials import Trial
from rsfeas.models.known import coins

ORDER = 10
THRESHOLD = 0.15


def walk(chance, seed):
    """Here a trial's "wrong" records that the walk ended feasible."""
    event = {"event": Chance("event", above=0, odds_ratio=1.2)}
    study = Study(coins([chance]), event, method="brf", band="centred", confidence=0.9, seed=seed)
    feasible = bool(study.screen({"event": THRESHOLD}).feasible)
    return Trial(study.replications, feasible)


def measure(effort):
    height, rows = barrier(1.2, 0.05), []
    for chance in (0.1, THRESHOLD, shift(THRESHOLD, 1.2)):
        found = repeat(partial(walk, chance), scaled(2000, effort))
        length = float(expected_steps(chance, THRESHOLD, height))
        share = float(chance_of_feasible(chance, THRESHOLD, height))
        agree = abs(found.cost - length) <= 3 * found.cost_standard_error
        agree &= abs(found.error - share) <= 3 * np.sqrt(share * (1 - share) / found.runs)
        rows.append(
            [
                f"{chance:.4g}",
                found.runs,
                f"{found.cost:,.1f} ± {found.cost_standard_error:.1f}",
                f"{length:,.1f}",
                f"{found.error:.2%}",
                f"{share:.2%}",
                target_text("within three standard errors", agree),
            ]
        )
    return table(["p", "Runs", "Length", "Closed form", "Feasible", "Closed form", "Target"], rows)
