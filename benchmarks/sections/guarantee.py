"""The feasibility guarantee on its hardest cases.

Independent systems, each exactly on an edge of the centred band. For means, ε is 0.1 standard
deviations. MPB's later passes and RF promise nothing exact.
"""

from benchmarks.tools import cost_text, error_and_promise, repeat, require, scaled, table
from rsfeas.lab.feasibility_cases import HARD_CASES

PROMISED = ("Intervals", "BRF")


def measure(effort: float) -> str:
    rows = []
    for case in HARD_CASES.values():
        for place, (name, trial) in enumerate(case.methods.items()):
            found = repeat(trial, scaled(300 if name == "RF" else 2000, effort))
            what, promised = f"{case.title}, by {name}", name in PROMISED
            require(not (promised and found.undecided), f"{what}: every run ends decided")
            error = error_and_promise(what, found, promised)
            title = "" if place else case.title
            rows.append([title, name, found.runs, cost_text(found), *error])
    return table(["Case", "Method", "Runs", "Replications", "Error", "Promised"], rows)
