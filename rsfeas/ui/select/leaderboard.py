"""The leader and the runners-up with their estimates, as tables of plain text."""

import numpy as np
import pandas as pd

from rsfeas.charts import theme
from rsfeas.criteria import percent
from rsfeas.criteria.judge import VERDICT_NAMES
from rsfeas.lab.inventory_optimum import Truth
from rsfeas.lab.selection_instances import DuelInstance, Instance
from rsfeas.selection.ends.duels import pair_table
from rsfeas.selection.pick import Pick
from rsfeas.selection.run import ResumablePick
from rsfeas.study import Limits, StudyView
from rsfeas.study.results import Screening
from rsfeas.wording import sentences
from rsfeas.wording.selections import LEADER, PICK, RUNNER_UP

ROWS = 6


def of_study(study: StudyView, limits: Limits, pick: Pick, truth: Truth | None) -> pd.DataFrame:
    """Also the rivals that took the most work, and the system in use today."""
    model, objective = study.model, study.settings.objective
    if not (pick.cost and pick.steps and objective):
        return pd.DataFrame()
    worked = pick.steps[-1].counts
    places = {model.index(one): RUNNER_UP for one in pick.runners_up}
    if pick.leader is not None:
        places = {model.index(pick.leader): PICK if pick.certified else LEADER} | places
    for index in np.argsort(-worked, kind="stable")[:ROWS].tolist():
        if len(places) < ROWS:
            places.setdefault(index, "Also examined")
    if model.current:
        places.setdefault(model.index(model.current), "For comparison")
    counts = study.counts if pick.method == "paired" else worked
    answer, rows = study.known_at(limits) if limits else None, []
    for index, place in places.items():
        name, values = model.names[index], study.values(objective.output, index, counts[index])
        cells = [
            (model.noun[0], f"{name} (current)" if name == model.current else name),
            ("standing", place),
            (objective.words, objective.amount(values.mean(), 5) if len(values) else ""),
            *([("exact cost", objective.amount(truth.costs[index], 5))] if truth else []),
            *(_verdicts(answer, index) if answer else []),
            ("replications", f"{len(values):,}"),
        ]
        rows.append(dict(cells))
    return pd.DataFrame(rows)


def _verdicts(answer: Screening, system: int) -> list[tuple[str, str]]:
    cells = []
    for name, codes in answer.codes.items():
        constraint, code = answer.settings.constraints[name], codes[system, 0]
        estimate = answer.intervals[name].estimate[system]
        seen = "" if np.isnan(estimate) else f"{constraint.format(estimate, constraint.digits)}, "
        glyph = theme.VERDICTS[VERDICT_NAMES[code]].glyph
        cells.append((f"{name} limit", f"{glyph} {seen}{sentences.VERDICT_WORDS[code]}"))
    return cells


def of_sample(instance: Instance, pick: ResumablePick) -> pd.DataFrame:
    if not (pick.cost and pick.steps):
        return pd.DataFrame()
    names, counts = instance.systems, pick.steps[-1].counts
    means = [pick.run.mean(at, runs) if runs else 0.0 for at, runs in enumerate(counts)]
    places = dict.fromkeys(pick.runners_up, "Loses" if pick.status == "none" else RUNNER_UP)
    if pick.leader is not None:
        picked = PICK if pick.best in instance.right else "Picked wrongly"
        places = {pick.leader: picked if pick.status == "selected" else LEADER} | places
    rows = []
    for name, place in places.items():
        row, own = {"policy": name, "standing": place}, names.index(name)
        if isinstance(instance, DuelInstance):
            for other in map(names.index, places):
                pair = pair_table(len(names))[own, other]
                won = percent(round(means[pair] if own < other else 1 - means[pair], 2))
                seen = f"{won} of {counts[pair]:,}" if counts[pair] else "not played"
                true = f"truly {percent(round(instance.truth[own, other], 2))}"
                row[f"wins against {names[other]}"] = "" if own == other else f"{seen} ({true})"
        else:
            for at, level in enumerate(instance.levels, own * len(instance.levels)):
                runs = sentences.count(counts[at], ("run", "runs"))
                row[f"cost by {level}"] = f"{means[at]:,.0f} ({runs})" if counts[at] else ""
            row["exact cost"] = f"{instance.truth[own, -1]:,.0f}"
        rows.append(row)
    return pd.DataFrame(rows)
