"""Where regions start: once in each separate good area that the opening round has shown."""

import numpy as np

from rsfeas.core.compiled import Floats
from rsfeas.searching.regions import Region
from rsfeas.searching.surface import Surface


def starting_regions(surface: Surface, points: Floats, most: int, size: int) -> tuple[Region, ...]:
    """At good designs that are far from any better one (nearest-better clustering)."""
    from scipy.spatial.distance import cdist

    space, scores = surface.space, surface.scores(points)
    # So rough a surface may miss how safe a small area is, so it is judged leniently.
    breach = (scores[:, 1:] - 0.2 * surface.noise[1:]).max(axis=1, initial=0)
    good = points[np.lexsort((scores[:, 0], breach))[: max(len(points) // 2, most)]]
    offsets, options = surface.region.offsets(space, good), good[:, space.choices]
    distances = cdist(offsets, offsets) + (options[:, None] != options).sum(axis=2)
    to_better = np.where(np.tri(len(good), k=-1), distances, np.inf).min(axis=1)
    afresh = min(0.3, 0.7 / max(space.choices.sum(), 1))
    width = np.where(space.choices, afresh, surface.region.width * (0.5 - 0.3 / max(size, 2)))
    starts: list[Floats] = []
    for point in good[np.sort(np.argsort(-to_better, kind="stable")[:most])]:
        if all(_separate(surface, point, better) for better in starts):
            starts.append(point)
    return tuple(Region(point, width) for point in starts)


def _separate(surface: Surface, point: Floats, better: Floats) -> bool:
    """Whether a choice differs, or the way to the better point leads through worse designs."""
    if (point != better)[surface.space.choices].any():
        return True
    scores = surface.scores(point + np.linspace(0, 1, 9)[:, None] * (better - point))
    ridges = scores[1:-1].max(axis=0) - np.maximum(scores[0], scores[-1])
    ridges[1:] = np.minimum(ridges[1:], scores[:, 1:].max(axis=0))
    return bool((ridges > np.maximum(0.1 * surface.noise, 1)).any())
