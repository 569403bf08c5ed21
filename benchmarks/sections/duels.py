"""Duels.

Mean number of duels to an answer. Only verified duels make no assumption that a winner exists. The
figures for MallowsMPI, and the reference for SAVAGE, come from runs of duelpy 1.0.0, with its
SAVAGE radius corrected.
"""

from benchmarks.cases import agreement, compare, cost_table, error_table
from benchmarks.tools import error_text, repeat, scaled, table
from rsfeas.lab.selection_cases import DUEL_CASES

DEFAULT = "Verified duels"
RUNS = {DEFAULT: 300, "ENDS as published": 100, "SAVAGE": 60, "DKWT": 100, "SEEBS": 20}
MALLOWS_MPI = {"ladder": 3750, "ring": 5200}
SAVAGE = {"ladder": 5870, "ring": 11_970}


def measure(effort: float) -> str:
    compared = {key: DUEL_CASES[key] for key in MALLOWS_MPI}
    results = compare(compared, RUNS, effort)
    summaries = {
        key: results[key][DEFAULT]
        if key in compared
        else repeat(case.methods[DEFAULT], scaled(2000, effort))
        for key, case in DUEL_CASES.items()
    }
    savings = []
    for key, theirs in MALLOWS_MPI.items():
        ratio = theirs / summaries[key].cost
        savings.append([compared[key].title, f"{theirs:,}", f"{ratio:.1f}×"])
    plain = repeat(DUEL_CASES["cycle"].methods["ENDS as published"], scaled(50, effort))
    baselines = [
        agreement(f"SAVAGE: {compared[key].title}", results[key]["SAVAGE"], figure)
        for key, figure in SAVAGE.items()
    ]
    return "\n\n".join(
        [
            cost_table(compared, results),
            table(["Case", "MallowsMPI", "Verified duels take fewer by"], savings),
            error_table(DUEL_CASES, summaries),
            f"On the cycle, ENDS as published names a winner in {error_text(plain)} of runs.",
            table(["Baseline", "Duels", "Reference"], baselines),
        ]
    )
