"""The feasibility guarantee on its hardest cases.

Independent systems, α = 0.05, θ = 1.2 or ε = 0.1 standard deviations, and the centred band, with
every system exactly on an edge. MPB's later passes and RF promise nothing exact, so they have no
target.
"""

from benchmarks.tools import cost_text, error_text, repeat, scaled, table, target_text
from rsfeas.lab.feasibility_cases import HARD_CASES

ORDER = 30
PROMISED = ("Intervals", "BRF")


def measure(effort: float) -> str:
    rows = []
    for case in HARD_CASES.values():
        for place, (name, trial) in enumerate(case.methods.items()):
            found = repeat(trial, scaled(300 if name == "RF" else 2000, effort))
            held = found.error <= case.alpha and not found.undecided
            target = target_text("at most 5%", held) if name in PROMISED else ""
            title = "" if place else case.title
            rows.append([title, name, found.runs, cost_text(found), error_text(found), target])
    return table(["Case", "Method", "Runs", "Replications", "Error", "Target"], rows)
