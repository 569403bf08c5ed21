"""What the stored runs of the pick, and of a system that was decided on, lead one to expect."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rsfeas.core.batch import Outputs
from rsfeas.core.compiled import Floats
from rsfeas.criteria import money
from rsfeas.models.inventory import InventoryModel
from rsfeas.planning.figures import OUTPUTS, figures_of, runs_so_far
from rsfeas.planning.recommendation import figure_words, share_words
from rsfeas.review import costs, notes
from rsfeas.review.results import output_words
from rsfeas.selection.pick import Pick
from rsfeas.study import StudyView
from rsfeas.wording import sentences
from rsfeas.wording.policies import rule_words

STANDING = (
    "These are estimates, which no guarantee covers. “Give or take” is two standard errors, and "
    "whatever was lost in rounding."
)
_NUMBER = re.compile(r"\d[\d,.]*(e[+-]\d+)?")
_FEWEST_UNUSUAL = 10
"""A standard error means little until this many runs differ from the usual one."""


class Estimate(NamedTuple):
    measure: str
    value: float
    margin: float
    """Two standard errors, or NaN if the runs are too few or too alike to tell."""
    words: str
    currency: str = ""


@dataclass(frozen=True)
class Expected:
    role: str
    """Such as "The pick"."""
    system: str
    rule: str
    """An inventory policy as an instruction."""
    runs: int
    estimates: list[Estimate]


def expected(study: StudyView, pick: Pick | None) -> list[Expected]:
    """Of the decision's system and a certified pick, where they have runs."""
    decided, roles = notes.decision(study), {}
    if decided and decided.system in study.model.names:
        roles[str(decided.system)] = "Decided on"
    if pick and pick.certified:
        roles[str(pick.best)] = (
            "Decided on, and the pick" if str(pick.best) in roles else "The pick"
        )
    counts = study.counts
    return [
        _expected(study, role, name)
        for name, role in roles.items()
        if counts[study.model.index(name)]
    ]


def _expected(study: StudyView, role: str, name: str) -> Expected:
    model, system = study.model, study.model.index(name)
    if isinstance(model, InventoryModel) and set(OUTPUTS) <= set(study.outputs):
        runs = runs_so_far(study, model.spec, system)
        count = len(runs["total_cost"])
        return Expected(role, name, rule_words(model, name), count, list(_service(runs)))
    averages = [_average(study, *output) for output in study.runs(system).items()]
    return Expected(role, name, "", int(study.counts[system]), averages)


def _service(runs: Outputs) -> Iterator[Estimate]:
    seen, demanded = figures_of(runs), runs["units_demanded"]
    short, margin = demanded - runs["units_met"], math.nan
    # A ratio of totals varies as what each run falls short, less its share of the whole shortfall.
    if np.count_nonzero(short) >= _FEWEST_UNUSUAL:
        margin = _two_errors(short - (1 - seen.fill_rate) * demanded) / seen.units_demanded
    if seen.units_demanded:
        yield _estimate("Fill rate", seen.fill_rate, margin, f"about {share_words(seen.fill_rate)}")
    else:
        yield Estimate("Fill rate", math.nan, math.nan, "not known: these runs had no demand")
    stock, margin = seen.average_stock, _margin(runs["average_stock"])
    yield _estimate("Average stock", stock, margin, f"about {figure_words(stock)}")


def _average(study: StudyView, output: str, values: Floats) -> Estimate:
    objective, mean, margin = study.settings.objective, float(values.mean()), _margin(values)
    measure, currency = f"{output_words(output)}, on average", study.settings.currency_of(output)
    if (values == values[0]).all():
        return Estimate(measure, mean, math.nan, f"{money(mean, currency)} in every run", currency)
    if objective and output == objective.output:
        about = costs.cost_words(objective, mean)
    else:
        # Down to the margin's first digit, since finer ones are noise.
        digits = 1 + math.ceil(math.log10(abs(mean) / margin)) if abs(mean) > margin > 0 else 2
        about = f"about {money(mean, currency, min(digits, 12))}"
    return _estimate(measure, mean, margin, about, currency)


def _margin(values: Floats) -> float:
    unusual = np.count_nonzero(values != np.median(values))
    return _two_errors(values) if unusual >= _FEWEST_UNUSUAL else math.nan


def _two_errors(values: Floats) -> float:
    unit = float(np.abs(values).max()) or 1.0  # So that squares neither overflow nor vanish.
    return 2 * unit * float((values / unit).std(ddof=1)) / math.sqrt(len(values))


def _estimate(
    measure: str, value: float, margin: float, about: str, currency: str = ""
) -> Estimate:
    """`about` is rounded as on the pages, often more coarsely than the runs would allow."""
    figure = _NUMBER.search(about)
    if math.isnan(margin) or figure is None:
        return Estimate(
            measure, value, margin, f"{about}, from too few or too alike runs to bound it", currency
        )
    scale, unit = (100, "%") if about.endswith("%") else (1, "")
    rounding = abs(scale * abs(value) - float(figure[0].replace(",", "")))
    off = sentences.roughly(scale * margin + rounding, currency)
    return Estimate(measure, value, margin, f"{about} (give or take {off}{unit})", currency)
