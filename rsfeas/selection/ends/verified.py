"""Verified duels, this project's own: a winner must beat everyone, and a cycle has no winner.

After w wins and l losses, e = Σ v_q·(2q)^w·(2 − 2q)^l is a supermartingale if the system is not
the better of the pair, so by Ville's inequality it ever reaches k/α with chance at most α/k. Then
the win is settled. At most k false wins can lead to a wrong answer. If some system loses to nobody,
they are the k − 1 wins over it, and its own win over one that it ties with. Otherwise they are each
system's win over one that beats it.
"""

import math
from collections.abc import Iterable

import numpy as np

from rsfeas.core.compiled import Floats, Ints, kernel
from rsfeas.selection.ends.duels import Duels, losing_terms
from rsfeas.selection.ends.problem import Information, Nomination
from rsfeas.selection.ends.tally import Tally
from rsfeas.selection.selector import NOBODY

CHANCES = np.array([0.501, 0.503, 0.51, 0.53, 0.57, 0.63, 0.75, 0.9])
WEIGHTS = np.array([0.02, 0.03, 0.05, 0.18, 0.18, 0.18, 0.18, 0.18])
_PER_WIN, _PER_LOSS = np.log(2 * CHANCES), np.log(2 - 2 * CHANCES)


class VerifiedDuels(Duels):
    basis = "proven"
    first_count = 0

    def __init__(self, systems: int, alpha: float) -> None:
        super().__init__(systems, alpha)
        self._level = math.log(systems / alpha)
        self._evidence = np.zeros((systems, systems))
        """ln e that i beats j. It stays where it is once settled."""
        self._weighed = np.zeros(len(self.costs))

    def answers(self) -> Iterable[int]:
        return [*super().answers(), NOBODY]

    def threshold(self, taken: float) -> float:
        return self._level

    def weigh(self, tally: Tally) -> Nomination:
        _update(self._evidence, self._weighed, self.pairs, tally.counts, tally.means, self._level)
        self._weighed[:] = tally.counts  # In the kernel, this line takes seconds to compile.
        deficits = self.deficits(tally, tally.means)
        return Nomination(*_weigh(self._evidence, deficits, self._level))

    def nominate(self, tally: Tally, values: Floats) -> Nomination:
        deficits = self.deficits(tally, values)
        return Nomination(
            *_challenge(self._evidence, deficits, self.pairs, tally.counts, values, self._level)
        )

    def information(
        self, tally: Tally, values: Floats, nominee: int, pitfalls: Ints
    ) -> Information:
        if nominee == NOBODY:
            return super().information(tally, values, nominee, pitfalls)
        terms = losing_terms(self.pairs, tally.counts, values)
        return Information(self.pairs[nominee][pitfalls, None], terms[:, nominee][pitfalls, None])


@kernel
def log_evidence(wins: float, losses: float) -> float:
    logs = wins * _PER_WIN + losses * _PER_LOSS
    return logs.max() + np.log((WEIGHTS * np.exp(logs - logs.max())).sum())


@kernel
def _update(
    evidence: Floats, weighed: Floats, pairs: Ints, counts: Floats, means: Floats, level: float
) -> None:
    for first, second in np.ndindex(pairs.shape):
        index = pairs[first, second]
        if first != second and counts[index] > weighed[index] and evidence[first, second] < level:
            wins = counts[index] * (means[index] if first < second else 1 - means[index])
            evidence[first, second] = log_evidence(float(wins), float(counts[index] - wins))


@kernel
def _front_runner(evidence: Floats, deficits: Floats, level: float) -> tuple[int, Floats]:
    """The least deficit among those with no settled loss, and each system's clearest loss."""
    losses = np.array([evidence[:, system].max() for system in range(len(evidence))])
    if losses.min() >= level:
        return NOBODY, losses
    return int(np.where(losses < level, deficits, np.inf).argmin()), losses


@kernel
def _weigh(evidence: Floats, deficits: Floats, level: float) -> tuple[int, Floats, bool]:
    answerable = deficits.min() == 0
    nominee, losses = _front_runner(evidence, deficits, level)
    if nominee != NOBODY:
        wins = np.maximum(evidence[nominee], 0.0)
        wins[nominee] = np.inf
        if answerable or wins.min() >= level:
            return nominee, wins, answerable
    return NOBODY, losses, answerable


@kernel
def _challenge(
    evidence: Floats, deficits: Floats, pairs: Ints, counts: Floats, values: Floats, level: float
) -> tuple[int, Floats]:
    """The nominee, and its opponents' order: whoever beats it in the draw, then the least met."""
    nominee, _ = _front_runner(evidence, deficits, level)
    order = np.full(len(pairs), np.inf)
    for rival, index in enumerate(pairs[nominee]):
        if rival != nominee and evidence[nominee, rival] < level:
            chance = values[index] if nominee < rival else 1 - values[index]
            order[rival] = chance if chance < 0.5 else counts[index] + chance
    return nominee, order
