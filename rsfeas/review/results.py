"""Every system by every output, in the words of the pages. Only the verdicts are certified."""

import numpy as np
import pandas as pd

from rsfeas.core.compiled import Ints
from rsfeas.core.currency import heading
from rsfeas.criteria.judge import INFEASIBLE
from rsfeas.study import StudyView
from rsfeas.study.results import Screening, VerdictTable
from rsfeas.wording.sentences import VERDICT_WORDS
from rsfeas.wording.text import capital

STATISTIC_WORDS = {
    "mean": "Average",
    "p50": "Median",
    "sd": "Standard deviation",
    "p5": "5th percentile",
    "p95": "95th percentile",
    "min": "Lowest",
    "max": "Highest",
}
DESCRIPTIVE = (
    "Only the verdicts are certified. The other figures describe the runs so far: a {noun} that "
    "was settled early has few, so its figures are rough."
)


def output_words(output: str) -> str:
    return capital(output.replace("_", " "))


def in_order(study: StudyView, answer: Screening, pick: int | None) -> Ints:
    """The pick and the current system, then the cleared, the undecided and the nearest misses."""
    model, objective = study.model, study.settings.objective
    first = np.zeros(len(model.names))
    if model.current is not None:
        first[model.index(model.current)] = 1
    if pick is not None:
        first[pick] = 2
    means = objective.sign * study.objective_means() if objective else np.zeros_like(first)
    # A system that took more runs to turn down lay nearer to the limits.
    means = np.where(answer.overall == INFEASIBLE, -answer.counts, means)
    return np.lexsort(np.array([means, -answer.overall, -first]))


def results_table(
    study: StudyView, answer: Screening, pick: int | None, summary: pd.DataFrame, statistic: str
) -> pd.DataFrame:
    """A row a system, indexed by its position. Chances and shares are in percent."""
    model, size = study.model, len(study.model.names)
    verdicts = [capital(VERDICT_WORDS[code]) for code in answer.overall]
    if pick is not None:
        verdicts[pick] += ", the pick"
    if model.current is not None:
        verdicts[model.index(model.current)] += ", current"
    verdict = "Verdict" if answer.guarantee.covered else "Verdict (no guarantee)"
    columns: list[tuple[str, object]] = [(capital(model.noun[0]), model.names), (verdict, verdicts)]
    for name, interval in answer.intervals.items():
        limited = answer.settings.constraints[name]
        unit, scale = (", %", 100) if limited.in_percent else ("", 1)
        title = heading(capital(limited.words) + unit, limited.limit_currency)
        columns.append((title, scale * interval.estimate))
    figures = summary[statistic].to_numpy().reshape(size, -1)
    columns.append(("Runs", answer.counts))
    titles = [heading(output_words(one), study.settings.currency_of(one)) for one in study.outputs]
    columns += zip(titles, figures.T, strict=True)
    table: dict[str, object] = {}
    for title, cells in columns:
        while title in table:  # Users name their outputs as they like.
            title += " "
        table[title] = cells
    return pd.DataFrame(table).iloc[in_order(study, answer, pick)]


def verdicts_table(table: VerdictTable) -> pd.DataFrame:
    """Its columns mix money with other quantities, so each row names any currency."""
    frame, constraints = table.verdicts, table.settings.constraints
    units = {name: constraints[name].limit_currency for name in table.thresholds}
    return frame.assign(currency=frame["constraint"].map(units)) if any(units.values()) else frame


def marks_on(answer: Screening, output: str) -> dict[float, str]:
    """Where the limits lie on an output's own scale, each with its words."""
    marks = {}
    for name, limit in answer.limits.items():
        limited = answer.settings.constraints[name]
        if limited.outputs != (output,):
            continue
        if limited.event:
            direction, level = limited.event
            side, cutoff = "above" if direction > 0 else "below", direction * level + 0.0
            marks[cutoff] = (
                f"{side} {limited.amount(cutoff)} in at most {limited.format(limit)} of runs"
            )
        else:
            marks[limit] = f"{limited.words} {limited.side} {limited.format(limit)}"
    return marks
