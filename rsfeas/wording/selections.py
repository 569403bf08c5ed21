"""A study of fidelities or duels in plain words, for its page, report and command line alike."""

from typing import NamedTuple

import numpy as np

from rsfeas.core.compiled import Ints
from rsfeas.criteria import Objective, amount, percent
from rsfeas.models.fidelities import FidelityProblem
from rsfeas.models.saved import AS_IT_WAS
from rsfeas.selection.ends.duels import pair_table
from rsfeas.selection.pick import Pick
from rsfeas.study import promises
from rsfeas.study.selection_study import SelectionStudy
from rsfeas.wording import sentences
from rsfeas.wording.text import capital

NOUN, RUNS, DUELS = ("system", "systems"), ("run", "runs"), ("duel", "duels")
PICK, LEADER, RUNNER_UP = "★ The pick", "Leads, not certified", "Runner-up"
ESTIMATES = "Figures from runs are estimates, and the order of runners-up is not certified."
ABOUT_THE_TABLE = (
    "Draws are left aside. It assumes that the duels are independent, that every one played is "
    "listed, and that neither side gains from going first."
)

_BEHIND = (
    "“Behind by” is on the full model. It compares two systems on the same random numbers, so it "
    "is a better guide than their averages."
)

Row = dict[str, str]


class Record(NamedTuple):
    """The leader's duels with one rival."""

    rival: str
    won: int
    played: int


def objective_of(selection: SelectionStudy) -> Objective | None:
    problem = selection.problem
    return problem.objective if isinstance(problem, FidelityProblem) else None


def has_begun(selection: SelectionStudy, pick: Pick) -> bool:
    return bool((pick.cost and pick.steps) or pick.status != "undecided" or selection.table)


def headline(selection: SelectionStudy, pick: Pick) -> str:
    objective = objective_of(selection)
    if has_begun(selection, pick):
        return sentences.pick_headline(pick, objective, NOUN)
    among = sentences.count(len(selection.problem.systems), NOUN)
    if objective is None:
        return f"Of {among}, does one beat each of the others head to head?"
    return f"Of {among}, which is the {promises.best_word(objective)} on the full model?"


def spent(selection: SelectionStudy, pick: Pick) -> str:
    """Such as "410 duels", or "900 quick runs and 60 full runs, which cost 2,100"."""
    problem, counts = selection.problem, _counts(pick)
    if not isinstance(problem, FidelityProblem):
        return sentences.count(int(counts.sum()), DUELS)
    levels = [level for _, level in problem.measurements().values()]
    runs = np.bincount(levels, counts).astype(int).tolist()
    parts = [
        sentences.count(n, (f"{name} run", f"{name} runs"))
        for n, name in zip(runs, problem.levels, strict=True)
    ]
    return f"{' and '.join(parts)}, which cost {amount(float(counts @ pick.legend.costs))}"


def lead(selection: SelectionStudy, pick: Pick) -> str:
    """How sure the answer is; or else why there is none yet."""
    if pick.status != "undecided":
        sure, basis = (
            percent(selection.study.settings.confidence),
            sentences.BASIS_WORDS[pick.basis],
        )
        return f"Decided with {sure} confidence, after {spent(selection, pick)}. {basis}"
    if pick.contradictions:
        return f"{pick.reason} Or leave the bounds out of the model's file."
    if not has_begun(selection, pick):
        return f"{pick.reason if pick.ending == 'budget' else ''} {method(selection)}".strip()
    threat = pick.trace["pitfall"].iloc[-1]
    return f"{pick.reason} The threat, after {spent(selection, pick)}: {threat}."


def promise(selection: SelectionStudy, pick: Pick) -> str:
    if not pick.promise:
        return ""
    if selection.table:
        return f"{pick.promise} {ABOUT_THE_TABLE}"
    dated = f" {AS_IT_WAS}" if selection.study.read_only else ""
    return f"{pick.promise} {sentences.ABOUT_THE_MODEL}{dated}"


def method(selection: SelectionStudy) -> str:
    problem = selection.problem
    if not isinstance(problem, FidelityProblem):
        return (
            "The leader meets its rivals until it is shown to beat each one more often than not, "
            "or every system is shown to lose to another."
        )
    objective = problem.objective
    tolerance = f"{objective.amount(objective.tolerance)} in {objective.words}"
    within = f"A difference of less than {tolerance} does not count."
    if problem.bias_bounds is None:
        return (
            "No bias bounds are given, so the pick is certified on the full model. A quick model "
            f"is run only where cancelling noise with it should save cost. {within}"
        )
    pairs = list(zip(problem.levels, problem.bias_bounds, strict=True))[:-1]
    bounds = "; ".join(f"{objective.amount(bound)} for {level}" for level, bound in pairs) or "none"
    return (
        "Quick runs stand in for full ones as far as the bias bounds allow, so the pick is only as "
        f"good as those ({bounds}). {within}"
    )


def notes(selection: SelectionStudy, pick: Pick) -> list[str]:
    """What was read from a table's files; or else what the quick model did."""
    problem = selection.problem
    if selection.table:
        return [note for file in selection.table.files for note in file.notes]
    if not isinstance(problem, FidelityProblem) or not pick.cost:
        return []
    if problem.bias_bounds is not None:
        return [method(selection)]
    if pick.status == "undecided":
        return [_BEHIND, method(selection)]
    helped, rivals = (
        selection.helped(),
        sentences.count(len(problem.systems) - 1, ("rival", "rivals")),
    )
    if not helped:
        return [_BEHIND, "The full model settled this without help from the quick runs."]
    return [_BEHIND, f"Quick runs cancelled noise, and so ruled out {helped:,} of {rivals} sooner."]


def standings(selection: SelectionStudy, pick: Pick) -> list[Row]:
    """The leader and the runners-up, with what was seen of each."""
    if not (pick.cost and pick.steps):
        return []
    problem, counts = selection.problem, _counts(pick)
    places = dict.fromkeys(pick.runners_up, "Loses" if pick.status == "none" else RUNNER_UP)
    if pick.leader is not None:
        places = {pick.leader: PICK if pick.certified else LEADER} | places
    shown, totals = [problem.systems.index(name) for name in places], selection.totals(counts)
    rows = [{"System": name, "Standing": place} for name, place in places.items()]
    if not isinstance(problem, FidelityProblem):
        for row, own in zip(rows, shown, strict=True):
            found = {record.rival: record for record in _records(selection, counts, totals, own)}
            for rival in places:
                row[f"Wins against {rival}"] = record_words(found[rival]) if rival in found else ""
        return rows
    measured = np.array(list(problem.measurements().values()))
    for row, own in zip(rows, shown, strict=True):
        for level, name in enumerate(problem.levels):
            runs = (measured == (own, level)).all(axis=1)
            n, total = int(counts[runs].sum()), totals[runs].sum()
            seen = (
                f"{problem.objective.amount(total / n, 5)} ({sentences.count(n, RUNS)})"
                if n
                else "not run"
            )
            row[f"{capital(problem.objective.words)}: {name}"] = seen
    for row, gap in zip(rows, selection.gaps(shown) or (), strict=False):
        row["Behind by"] = "" if row is rows[0] else problem.objective.amount(gap + 0.0, 3)
    return rows


def records(selection: SelectionStudy, pick: Pick) -> list[Record]:
    """For duels: the leader's, with its worst first."""
    if pick.leader is None or objective_of(selection):
        return []
    counts, leader = _counts(pick), selection.problem.systems.index(pick.leader)
    found = _records(selection, counts, selection.totals(counts), leader)
    return sorted(found, key=lambda record: (record.won + 1) / (record.played + 2))


def record_words(record: Record) -> str:
    if not record.played:
        return "not played"
    return f"{percent(round(record.won / record.played, 2))} of {record.played:,}"


def plan_words(selection: SelectionStudy) -> str:
    if not (plan := selection.plan):
        return ""
    total = sentences.count(sum(one.duels for one in plan), ("more duel", "more duels"))
    return (
        f"Play about {total}, all with {plan[0].leader}, and add the results. Take turns to go "
        "first. You may stop early or play more: the guarantee holds however often you look."
    )


def plan_rows(selection: SelectionStudy) -> list[Row]:
    return [
        {
            "Pair": f"{one.leader} against {one.rival}",
            "So far": f"won {one.won:,}, lost {one.lost:,}" if one.won + one.lost else "not played",
            "Play about": sentences.count(one.duels, DUELS),
            "Then": "it may be settled" if one.may_settle else "look again: it may take more",
        }
        for one in selection.plan
    ]


def _counts(pick: Pick) -> Ints:
    return pick.steps[-1].counts if pick.steps else np.zeros(len(pick.legend.costs), dtype=np.int64)


def _records(selection: SelectionStudy, counts: Ints, wins: np.ndarray, own: int) -> list[Record]:
    names, found = selection.problem.systems, []
    for rival, pair in enumerate(pair_table(len(names))[own].tolist()):
        if rival != own:
            played, first = int(counts[pair]), round(wins[pair])
            found.append(Record(names[rival], first if own < rival else played - first, played))
    return found
