"""A problem that ENDS has never met needs only the class below."""

import numpy as np
import pytest

from rsfeas.models.known import normals
from rsfeas.sampling.driver import Run
from rsfeas.sampling.sampler import Sampler
from rsfeas.selection.ends.floor import optimum
from rsfeas.selection.ends.problem import Information, Nomination, Problem
from rsfeas.selection.ends.procedure import Ends


class NearestToZero(Problem):
    """Which mean is nearest to 0? Outputs are normal with variance 1."""

    def draw(self, tally, rng):
        return rng.normal(tally.means, tally.counts**-0.5)

    def scores(self, tally):
        return -np.abs(tally.means)

    def nominate(self, tally, values):
        nominee = int(np.abs(values).argmin())
        evidence = self.information(tally, values, nominee, np.arange(self.systems)).terms.sum(1)
        evidence[nominee] = np.inf
        return Nomination(nominee, evidence)

    def information(self, tally, values, nominee, pitfalls):
        pairs = np.column_stack([np.full(len(pitfalls), nominee), pitfalls])
        sizes, counts = np.abs(values)[pairs], tally.counts[pairs]
        meeting = np.average(sizes, axis=1, weights=counts, keepdims=True)
        return Information(
            pairs, counts * (sizes - meeting) ** 2 / 2 * (sizes[:, 1:] > sizes[:, :1])
        )


TRUTH = [-1.5, 0.5, -1.0, 3.0]


def test_it_runs_and_spends_as_its_optimum_says():
    counts = []
    for seed in range(10):
        sampler = Sampler(normals(TRUTH), seed, crn=False)
        ends = Ends(sampler.store, NearestToZero(4, np.ones(4), 1e-9), seed)
        Run(ends.requests(), sampler).advance(10**5)
        assert (ends.status, ends.leader) == ("selected", 1)
        counts.append(ends.counts)
    best = optimum(NearestToZero(4, np.ones(4), 1e-9), TRUTH)
    assert best.answer == 1
    assert np.sum(counts, axis=0) / np.sum(counts) == pytest.approx(best.shares, abs=0.05)
