"""A region is a box of designs around a centre, in which the search looks closely."""

from typing import NamedTuple

import numpy as np

from rsfeas.core.compiled import Floats
from rsfeas.models.designs import Space

_FADE = 2.0
"""Runs count for less outside a region, and for nothing at this many times its reach."""
_OTHER_CHOICE = 0.3
_MOST_DRAWS = 20_000


class Region(NamedTuple):
    centre: Floats
    width: Floats
    """From the centre to each side. For a choice, the chance that a design draws it afresh."""

    @staticmethod
    def everywhere(space: Space) -> "Region":
        middle = (space.low + space.high) / 2
        half = (space.high - space.low + space.whole) / 2
        return Region(np.where(space.choices, 0, middle), np.where(space.choices, 1, half))

    def reach(self, space: Space) -> Floats:
        """Its width, which takes in the next whole number however seldom that is drawn."""
        return np.where(space.numbers, np.maximum(self.width, space.whole), 1.0)

    def offsets(self, space: Space, points: Floats) -> Floats:
        """The settings that are numbers, from −1 to 1 across the region."""
        return ((points - self.centre) / self.reach(space))[:, space.numbers]

    def scaled(self, space: Space, factor: float) -> "Region":
        return Region(self.centre, np.where(space.numbers, factor, 1) * self.width)

    def holds(self, space: Space, point: Floats) -> bool:
        same = (point == self.centre)[space.choices].all()
        return bool(same and (np.abs(self.offsets(space, point[None])) <= 1).all())

    def weights(self, space: Space, points: Floats) -> Floats:
        """How much each point says about the region."""
        distance = np.abs(self.offsets(space, points)).max(axis=1, initial=0)
        near = ((_FADE - distance) / (_FADE - 1)).clip(0, 1) ** 2
        other = (points != self.centre)[:, space.choices]
        return near * np.where(other, np.maximum(_OTHER_CHOICE, self.width[space.choices]), 1).prod(
            1
        )

    def scatter(self, space: Space, shares: Floats) -> Floats:
        """A point for each row of numbers between 0 and 1. Some may not be allowed."""
        choices = space.choices
        low = np.where(choices, -np.inf, self.centre - self.width)
        high = np.where(choices, np.inf, self.centre + self.width)
        afresh = np.where(choices, self.width, 1)
        points = space.draw(low, high, shares / afresh)
        return np.where(shares < afresh, points, self.centre)

    def draw(self, space: Space, count: int, rng: np.random.Generator) -> Floats:
        """Allowed points, spread evenly. There are fewer if the rule turns nearly all down."""
        from scipy.stats import qmc  # Half a second, which only a search should pay.

        found, size, drawn = np.empty((0, len(self.centre))), count, 0
        while len(found) < count and drawn < _MOST_DRAWS:
            shares = qmc.LatinHypercube(len(self.centre), seed=rng).random(size)
            found = np.vstack([found, space.keep_allowed(self.scatter(space, shares))])
            drawn += size
            size = min(2 * size, _MOST_DRAWS - drawn)
        return found[:count]
