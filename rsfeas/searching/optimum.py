"""The best design that a surface predicts, within a box."""

from functools import lru_cache, partial

import numpy as np

from rsfeas.core.compiled import Flags, Floats
from rsfeas.searching.regions import Region
from rsfeas.searching.surface import Surface

CAUTION = 0.8
"""Predictions are worsened by this many standard errors, so that luck seldom draws a region."""
_POOL = 200
_PENALTY = 20.0
"""Breaking a limit by a band's width is as bad as this many times the objective's spread."""
_STEP = 1e-5


class Optimiser:
    """SLSQP moves the numbers. Draws settle what it cannot: choices, rounding and the rule."""

    def __init__(
        self, surface: Surface, box: Region, rng: np.random.Generator, caution: float = 0.0
    ) -> None:
        self._surface, self._space, self._rng = surface, surface.space, rng
        self._scores = partial(surface.scores, caution=caution)
        space = surface.space
        self._box, self._reach = box, box.reach(space)
        self._low = np.where(space.numbers, box.centre - self._reach, space.low).clip(space.low)
        high = np.where(space.numbers, box.centre + self._reach, space.high)
        self._high = high.clip(max=space.high)
        self.pool = np.vstack([box.centre, self._around(box.centre, 1.0)])
        """Points across the box, of which the first is its centre. Some may not be allowed."""
        self.pool_scores = self._scores(self.pool)
        self._spread = max(float(self.pool_scores[:, 0].std()), 1e-6)

    def best(self, aims: Floats | float = 0.0) -> Floats:
        """The allowed point of least objective whose limits score at most `aims`, or nearly."""
        space = self._space
        point = self._first(self.pool, aims, self.pool_scores)
        point = self._descend(point, aims, space.numbers)
        if space.allowed or space.whole.any():
            for share in (0.5, 0.2, 0.07):
                point = self._first(np.vstack([point, self._around(point, share)]), aims)
            if space.whole.any():
                point = self._descend(point, aims, space.numbers & ~space.whole)
        return point

    def aimed(self, aim: float, guess: Floats) -> Floats:
        """Like `best`, but caution only chooses among the points that are predicted at the aim."""
        for _ in range(2):
            margins = self._scores(guess[None]) - self._surface.scores(guess[None])
            guess = self.best(aim + margins[0, 1:])
        return guess

    def _around(self, point: Floats, share: float) -> Floats:
        space = self._space
        width = np.maximum(share * self._reach, space.whole * (0.6 + share))
        width = np.where(space.choices, self._box.width, width)
        points = Region(point, width).scatter(space, self._rng.random((_POOL, len(point))))
        return space.snap(points.clip(self._low, self._high))

    def _first(self, points: Floats, aims: Floats | float, scores: Floats | None = None) -> Floats:
        """The best of the points that is allowed. The first is known to be."""
        scores = self._scores(points) if scores is None else scores
        breach = (scores[:, 1:] - aims).max(axis=1, initial=0)
        merit = scores[:, 0] / self._spread + _PENALTY * breach
        better = np.flatnonzero(merit < merit[0])
        for index in better[np.argsort(merit[better], kind="stable")]:
            if len(self._space.keep_allowed(points[index : index + 1])):
                return points[index]
        return points[0]

    def _descend(self, start: Floats, aims: Floats | float, moving: Flags) -> Floats:
        if not moving.any():
            return start
        reach, size = self._reach[moving], int(moving.sum())
        axes = np.eye(len(start))[moving] * reach[:, None]
        probes = np.vstack([np.zeros(len(start)), _STEP * axes])

        @lru_cache(maxsize=2)
        def at(offsets: bytes) -> tuple[Floats, Floats]:
            scores = self._scores(start + np.frombuffer(offsets) @ axes + probes)
            return scores[0], (scores[1:] - scores[0]).T / _STEP

        # The last variable is the worst breach, so that there is an answer when nothing complies.
        def merit(x: Floats) -> float:
            return at(x[:-1].tobytes())[0][0] / self._spread + _PENALTY * x[-1]

        def merit_slopes(x: Floats) -> Floats:
            return np.append(at(x[:-1].tobytes())[1][0] / self._spread, _PENALTY)

        def slack(x: Floats) -> Floats:
            return aims + x[-1] - at(x[:-1].tobytes())[0][1:]

        def slack_slopes(x: Floats) -> Floats:
            slopes = at(x[:-1].tobytes())[1][1:]
            return np.column_stack([-slopes, np.ones(len(slopes))])

        from scipy.optimize import minimize

        first = np.zeros(size + 1)
        limited = len(slack(first)) > 0
        first[-1] = -slack(first).min(initial=0)
        ends = ((end - start)[moving] / reach for end in (self._low, self._high))
        found = minimize(
            merit,
            first,
            jac=merit_slopes,
            method="SLSQP",
            bounds=[*zip(*ends, strict=True), (0, None)],
            constraints=[{"type": "ineq", "fun": slack, "jac": slack_slopes}] if limited else [],
            options={"maxiter": 30, "ftol": 2e-3},
        )
        # Points short of it stand in where it is not allowed, or rounds to the wrong side.
        shares = np.array([0, 1, 0.98, 0.9, 0.75, 0.5, 0.25])[:, None]
        path = self._space.snap(start + shares * (np.nan_to_num(found.x[:-1]) @ axes))
        return self._first(np.vstack([start, path[1:]]), aims)
