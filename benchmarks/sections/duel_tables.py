"""Tables of duels.

Each study starts from five duels of every pair, plays what its plan says, and adds the results,
until it has an answer or has passed 20,000 duels. Verified duels, which choose every few duels
afresh, are run on the same cases for comparison.
"""

from functools import partial

import numpy as np

from benchmarks.tools import cost_text, promised_error, repeat, scaled, table
from rsfeas.lab.selection_cases import DUEL_INSTANCES
from rsfeas.lab.selection_instances import trial
from rsfeas.lab.selection_tables import following_the_plan
from rsfeas.lab.trials import Trial

CASES = {
    "ladder": "Five systems in a clear order",
    "cycle": "A preference cycle",
    "tie": "Two tied systems, where any answer is wrong",
}


def _trial(key: str, seed: int) -> Trial:
    return following_the_plan(DUEL_INSTANCES[key], seed)[0]


def measure(effort: float) -> str:
    rows = []
    for key, title in CASES.items():
        instance, few = DUEL_INSTANCES[key], scaled(100, effort)
        found = repeat(partial(_trial, key), scaled(2000, effort))
        rounds = np.mean([following_the_plan(instance, seed)[1] for seed in range(few)])
        live = repeat(partial(trial, instance, "verified"), few)
        costs = cost_text(found), f"{rounds:.0f}", cost_text(live)
        rows.append([title, found.runs, promised_error(title, found), *costs])
    header = ["Case", "Studies", "Error", "Duels", "Uploads", "Verified duels"]
    return table(header, rows)
