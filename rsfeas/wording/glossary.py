"""The methods and the field's terms in plain words, for the pages that show them at work."""

from collections.abc import Hashable

from rsfeas.models.base import Simulator
from rsfeas.models.inventory import InventoryModel
from rsfeas.selection.controlled_run import METHOD as NO_BOUND
from rsfeas.wording.policies import rule_words

_REPLICATION = "One run of the simulation, on its own random numbers."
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

_ENDS = (
    "ENDS is a published method that repeats four steps: Estimate, Nominate a leader, Detect what "
    "could make it wrong, and Select what to simulate next."
)
_ASSUMES = "It assumes that there is a winner."
_GRADIENT = "a published method that keeps shifting its budget toward the most telling runs"
OF_SELECTION = {
    "paired": "Candidates are compared on the same random numbers, so luck largely cancels out.",
    "ends": f"{_ENDS} It treats the candidates' runs as independent.",
    "kn": "KN is the classic method: it runs every candidate, and drops those that fall behind.",
}
OF_FIDELITIES = {
    "ends": f"{_ENDS} Here it also tests how far off the quick model is claimed to be.",
    "ends-plain": f"{_ENDS} Here it takes the quick model's claimed accuracy on trust.",
    "mf-grad": f"MF-GRAD is {_GRADIENT}, of either model.",
    "ts-kkt-ids": f"TS-KKT-IDS is ENDS without the quick model. {_ENDS}",
    "equal": "It spreads the runs evenly, with no regard to who leads.",
    NO_BOUND: "It assumes nothing about how far off the quick model is.",
}
OF_DUELS = {
    "verified": "A duel is one head-to-head contest. Only this method can find that nobody wins.",
    "ends": f"{_ENDS} {_ASSUMES}",
    "savage": f"SAVAGE plays evenly among the pairs that could still change the winner. {_ASSUMES}",
    "dkwt": f"In DKWT the winner stays on, in ever longer matches. {_ASSUMES}",
    "seebs": (
        "SEEBS finds a strong player by knockout, and drops those that it clearly beats. It "
        "assumes that the players fall into one consistent order."
    ),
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


def system_words(model: Simulator, system: Hashable | None) -> str:
    """What the name of a `system` of the `model` means, or "" if there is no more to say.

    With None, one of its systems serves as an example.
    """
    if not isinstance(model, InventoryModel):
        return ""
    if system is None:
        example = model.names[len(model.names) // 2]
        return f"A name such as {example} means: {rule_words(model, example)}."
    return f"{system} means: {rule_words(model, system)}."
