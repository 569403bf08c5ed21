"""The methods and the field's terms in plain words, for the pages that show them at work."""

from rsfeas.selection.controlled_run import METHOD as NO_BOUND
from rsfeas.wording.text import capital

TERMS = {
    "system": "one of the things compared, such as a reorder policy",
    "replication": "one run of the simulation",
    "threshold": "a limit to test against, such as a 5% chance of running out",
    "feasible": "within the limit, or “cleared”",
    "band": "the narrow range at a limit, in which either verdict counts as right",
    "odds": "a chance divided by its opposite, so 20% is odds of 1 to 4",
    "θ": "the odds ratio, which sets the band's width: the nearer to 1, the narrower",
    "α": "the allowed chance of any wrong answer in a study",
    "β": "the allowed chance of one wrong verdict",
    "ε": "the tolerance, a gap too small to matter",
    "ξ": "the most by which the cheap model is said to be off",
    "H": "how many steps from 0 a walk must get to give a verdict",
    "uniform": "a random number from 0 to 1",
    "BRF": "a method that tests a chance against a limit, by racing it against a coin",
    "MPB": "a shortcut that reuses BRF's runs for limits added later, with no proven guarantee",
    "RF": "an earlier method, which takes averages of runs to follow the bell curve",
    "Intervals": "our default method, which narrows a range that holds the true value",
    "ENDS": "Estimate, Nominate, Detect, Select: a method that finds the best system, by spending "
    "each run on the biggest threat to the leader",
    "posterior": "how plausible each true value is, given the runs so far",
    "floor": "the least that any method can cost on average, as the allowed error nears 0",
    "fidelity": "how detailed, and so how costly, a model is",
    "non-answerable": "said of estimates that no allowed truth fits, such as a circle of wins",
    "KL": "a measure of how far one chance is from another",
    "KN": "Kim and Nelson's method, which drops a system once it falls far enough behind",
    "Paulson": "a more cautious form of KN's rule",
    "Paired comparisons": "our default for the best average, which compares systems run by run",
    "Best feasible": "our default under limits, which tests limits and compares costs together",
    "Equal allocation": "giving every system the same number of runs",
    "GRAD": "a method that steers each system's share of the runs, a small step at a time",
    "MF-GRAD": "GRAD with a choice of cheap and costly models",
    "TS-KKT-IDS": "ENDS without the cheap models",
    "Verified duels": "our default for duels, which asks for a proven win over each rival",
    "SAVAGE": "a method that duels evenly among the pairs that can still change the winner",
    "DKWT": "a method in which the winner of each match stays on",
    "SEEBS": "a method that finds a strong system by knockout, and drops those it clearly beats",
}


def _defined(term: str) -> str:
    return f"{term}: {TERMS[term]}."


_REPLICATION = f"{capital(TERMS['replication'])}."
OF_A_STUDY = {
    "Replication": _REPLICATION,
    "Pass": "A round of simulation that goes on until your limits are decided.",
}

WALK = (
    "BRF is a published method for checking a chance against a limit. It keeps a running score: "
    "one up when the event happens in a replication, and one down when a coin weighted near the "
    "limit comes up. The score drifts down if the risk is under the limit, and up if it is over."
)
RANGE = (
    "The values that the replications so far cannot rule out, also called the interval. The "
    "verdict comes when it has narrowed past one edge of the limit's band."
)
BOUNDS = "The tightest limit that the replications so far clear, and the loosest that they do not."
_ENVELOPE = (
    "Envelope (MPB)",
    "MPB is the study's method. Its first pass is BRF. A limit that is added later is compared "
    "with the envelope, a range kept from that walk, and such a verdict has no guarantee.",
)
OF_FEASIBILITY = dict.fromkeys(("mpb-b", "mpb-n", "mpb-bn"), _ENVELOPE) | {
    "rf": (
        "RF",
        "The study's method, an older one. It averages replications in batches and takes those "
        "averages to be bell-shaped, which rare events are not.",
    )
}

_ENDS, _ASSUMES = _defined("ENDS"), "It assumes that there is a winner."
OF_SELECTION = {
    "paired": "Candidates are compared on the same random numbers, so luck largely cancels out.",
    "ends": f"{_ENDS} It treats the candidates' runs as independent.",
    "kn": _defined("KN"),
}
OF_FIDELITIES = {
    "ends": f"{_ENDS} Here it also tests how far off the quick model is claimed to be.",
    "ends-plain": f"{_ENDS} Here it takes the quick model's claimed accuracy on trust.",
    "mf-grad": f"{_defined('MF-GRAD')} {_defined('GRAD')}",
    "ts-kkt-ids": f"{_defined('TS-KKT-IDS')} {_ENDS}",
    "equal": _defined("Equal allocation"),
    NO_BOUND: "It assumes nothing about how far off the quick model is.",
}
OF_DUELS = {
    "verified": "A duel is one head-to-head contest. Only this method can find that nobody wins.",
    "ends": f"{_ENDS} {_ASSUMES}",
    "savage": f"{_defined('SAVAGE')} {_ASSUMES}",
    "dkwt": f"{_defined('DKWT')} {_ASSUMES}",
    "seebs": f"{_defined('SEEBS')} It assumes that the players fall into one consistent order.",
}


def height(steps: int, systems: str) -> str:
    """The meaning of H, for lines that are so many `steps` from zero, among these `systems`."""
    return (
        f"How far the score must get from 0 to count as a verdict: here {steps:,} steps. More "
        f"confidence, more {systems} or a narrower band put the two lines further out."
    )


def of_a_selection(clock: str) -> dict[str, str]:
    """The terms of a selection's film, whose time is counted in `clock`."""
    units = {
        "Replications": {"Replication": _REPLICATION},
        "Duels": {"Duel": "One contest between two candidates, of which only the winner is known."},
    }
    cost = {
        clock: "The effort spent. A run of a slower model counts for more.",
        "Fidelity": "How detailed a model is. The top fidelity is the full simulation.",
        "Bias bound": "How far a quicker model's average is claimed to be off, at most.",
    }
    return units.get(clock, cost) | {
        "In the lead": "The answer if the run had to stop there. Point at a strip to see a name.",
        "Biggest threat": "What is most likely to make that answer wrong, such as a close rival.",
        "Evidence": "How much has been gathered against that threat. At 100%, the run can stop.",
        "Proven, calibrated or approximate": (
            "Proven confidence rests on a theorem, and calibrated on trials with a known answer. "
            "Approximate means that unusual outputs, such as rare large losses, could defeat it."
        ),
    }
