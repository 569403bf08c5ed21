"""A selection across fidelities with no bias bounds, with the words for its promise."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rsfeas.criteria import footing, percent
from rsfeas.models.fidelities import FidelityProblem
from rsfeas.sampling.sampler import Sampler
from rsfeas.selection.controlled import Controlled
from rsfeas.selection.pick import Legend
from rsfeas.selection.run import Claim, SelectionRun
from rsfeas.selection.selector import Basis, Pitfall

METHOD = "control-variates"


class ControlledRun(SelectionRun):
    """The sampler runs the `problem`'s measurements. A result calls the systems by `labels`."""

    selector: Controlled

    def __init__(
        self,
        sampler: Sampler,
        problem: FidelityProblem,
        labels: Sequence[Any],
        alpha: float,
        seed: int,
        better: str = "better",
    ) -> None:
        self._problem, self._alpha, self._better = problem, alpha, better
        costs = np.array([problem.costs[level] for _, level in problem.measurements().values()])
        legend = Legend(labels, sampler.model.names, costs, self._pitfall_words)
        super().__init__(sampler, legend, METHOD, seed)

    def make_selector(self) -> Controlled:
        return Controlled(self.store, self._problem, self._alpha)

    def claim(self) -> Claim:
        names, objective = self._problem.systems, self._problem.objective
        leader = names[self.selector.leader]
        if len(names) == 1:
            return Claim(f"{leader} is the only system.", "proven", "There was nothing to compare.")
        assumed = self.selector.assumptions()
        basis: Basis = "proven" if footing.is_proven(assumed) else "approximate"
        margin = f"by {objective.amount(objective.tolerance)} or more in {objective.words}"
        promise = (
            f"With {percent(1 - self._alpha)} confidence, no system beats {leader} on the full "
            f"model {margin}, however biased a quick model is. {footing.basis_words(assumed)}"
        )
        return Claim(promise, basis)

    def _pitfall_words(self, nominee: int, pitfall: Pitfall) -> str:
        name = self._problem.systems[pitfall.rival]
        return {
            "rival": f"{name} might still be {self._better}",
            "unseen": f"{name} has too few runs to have met a rare bad outcome",
            "none": "Nothing is left open",
        }[pitfall.kind]
