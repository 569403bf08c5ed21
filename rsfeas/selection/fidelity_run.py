"""A selection across fidelities, with the words for its pitfalls and promise."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rsfeas.core.errors import InputError
from rsfeas.criteria import money, percent
from rsfeas.sampling.sampler import Sampler
from rsfeas.selection.ends.audited import AuditedFidelity
from rsfeas.selection.ends.fidelity import Fidelities, MultiFidelity
from rsfeas.selection.ends.noise import EstimatedNoise
from rsfeas.selection.ends.procedure import Ends
from rsfeas.selection.methods import FIDELITY_METHODS
from rsfeas.selection.pick import Contradiction, Legend
from rsfeas.selection.run import Claim, SelectionRun
from rsfeas.selection.selector import Pitfall

NAMED_CONTRADICTIONS = 3


class FidelityRun(SelectionRun):
    """The sampler's systems are `fidelity_pairs`, and their output is "value"."""

    selector: Ends

    def __init__(
        self,
        sampler: Sampler,
        systems: Mapping[str, Any],
        method: str,
        alpha: float,
        seed: int,
        fidelities: Fidelities,
        tolerance: float,
        minimize: bool,
        better: str = "better",
        currency: str = "",
    ) -> None:
        if fidelities.sds is None and method != "ends":
            raise InputError(f"The method {method!r} needs known noise. Give noise_sd.")
        kind = EstimatedNoise if fidelities.sds is None else FIDELITY_METHODS[method].problem
        self._problem: MultiFidelity = kind(len(systems), fidelities, tolerance, alpha)
        self._names, self._better, self._sign = list(systems), better, -1 if minimize else 1
        self._currency, costs = currency, self._problem.costs
        legend = Legend(list(systems.values()), sampler.model.names, costs, self._pitfall_words)
        super().__init__(sampler, legend, method, seed)

    def make_selector(self) -> Ends:
        make = FIDELITY_METHODS[self.method].selector
        return make(self.store, self._problem, self.seed, sign=self._sign)

    def claim(self) -> Claim:
        problem, leader = self._problem, self._names[self.selector.leader]
        basis = problem.basis
        if problem.systems == 1:
            return Claim(f"{leader} is the only system.", basis, "There was nothing to compare.")
        if refuted := self._refuted():
            listed = "; ".join(
                f"{self._names[system]} at fidelity {fidelity} is "
                f"{money(abs(difference), self._currency, 3)} from its top fidelity, against a "
                f"bound of {money(bound, self._currency)}"
                for system, fidelity, bound, difference in refuted[:NAMED_CONTRADICTIONS]
            )
            more = len(refuted) - NAMED_CONTRADICTIONS
            listed += f"; and {more} more" if more > 0 else ""
            reason = f"The data contradict the bias bounds: {listed}. Widen them and run again."
            found = [one._replace(system=self.legend.system(one.system)) for one in refuted]
            return Claim("", basis, reason, found)
        margin = (
            f" by {money(problem.tolerance, self._currency)} or more" if problem.tolerance else ""
        )
        promise = (
            f"With {percent(1 - problem.alpha)} confidence, nothing is {self._better} than "
            f"{leader}{margin} at the top fidelity, provided that the bias bounds hold."
        )
        if basis == "approximate":
            promise += (
                " The noise was estimated, so an outcome that is rare (under 2% of runs, or a "
                "rival's windfall) may have been missed."
            )
        return Claim(promise, basis)

    def _refuted(self) -> list[Contradiction]:
        problem, tally = self._problem, self.selector.tally
        if not isinstance(problem, AuditedFidelity):
            return []
        means = self._sign * tally.means.reshape(problem.shape)
        differences = (means - means[:, -1:]).tolist()
        return [
            Contradiction(system, level, float(problem.bounds[level]), differences[system][level])
            for system, level in np.argwhere(problem.contradicted(tally)).tolist()
        ]

    def _pitfall_words(self, nominee: int, pitfall: Pitfall) -> str:
        rival = self._names[pitfall.rival]
        return {
            "rival": f"{rival} might still be {self._better}",
            "unseen": f"{rival} has too few runs to have met a rare outcome",
            "bias": f"The models disagree about {rival} by more than was allowed for",
            "unchecked": f"{rival} has too few runs at the top fidelity to check its lead",
            "none": "Nothing is left open",
        }[pitfall.kind]
