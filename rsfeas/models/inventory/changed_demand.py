"""Each kind of demand at another level, or with a wider spread about the same mean.

The results are not validated again, since they may pass the bounds that a model file has.
"""

from typing import Any

import numpy as np

from rsfeas.core.compiled import Floats, Ints
from rsfeas.models.inventory.demand import (
    Gamma,
    History,
    NegativeBinomial,
    Normal,
    Poisson,
    Table,
    Tabulated,
)
from rsfeas.models.inventory.fitted import Fitted

_BLUR_CELLS = 2**18
_WIDEST_BLUR = 6.0


def at_level(demand: Tabulated | Fitted, factor: float) -> Tabulated | Fitted:
    """As a season changes it: counts come more often, and any other demand is multiplied."""
    if isinstance(demand, Fitted):
        fit = demand.posterior
        scenarios = tuple(
            one._replace(
                level=one.level * factor, slope=one.slope * factor, swing=one.swing * factor
            )
            for one in fit.scenarios
        )
        fit = fit.model_copy(update={"scenarios": scenarios, "floor": fit.floor * factor})
        return demand.model_copy(update={"posterior": fit})
    factors = tuple(factor * season for season in demand.seasonal_factors)
    return demand.model_copy(update={"seasonal_factors": factors})


def with_spread(demand: Tabulated | Fitted, factor: float) -> Tabulated | Fitted:
    """With a period's standard deviation multiplied by a factor above 1."""
    if isinstance(demand, Fitted):
        fit = demand.posterior
        scenarios = tuple(
            one._replace(lumpiness=one.lumpiness * factor**2, variation=one.variation * factor)
            for one in fit.scenarios
        )
        fit = fit.model_copy(update={"scenarios": scenarios})
        return demand.model_copy(update={"posterior": fit})
    if isinstance(demand, History):
        return _blurred(demand, factor)
    wider: dict[str, Any] = {name: value for name, value in demand if name != "kind"}
    wider["sd"] = factor * demand.sd
    if isinstance(demand, Poisson | NegativeBinomial):
        return NegativeBinomial.model_construct(**wider)
    # A wider normal would often be negative, and cutting that off would raise its mean.
    stays_normal = isinstance(demand, Normal) and wider["sd"] <= demand.mean / 2
    return (Normal if stays_normal else Gamma).model_construct(**wider)


class _Blurred(History):
    """Each past value times a lognormal of mean 1.

    Stretching the values about their mean would do nothing for a history of zeros and ones.
    """

    blur: float
    """The standard deviation of the multiplier's logarithm."""

    def table(self, factor: float, cells: int) -> Table:
        values, chances = _blur(*np.unique(self.values, return_counts=True), self.blur)
        order = np.argsort(values)
        return Table(values[order] * factor, np.cumsum(chances[order]))


def _blur(values: Floats, counts: Ints, blur: float) -> tuple[Floats, Floats]:
    from scipy.special import ndtri

    slices = min(max(_BLUR_CELLS // len(values), 64), 256)
    multipliers = np.exp(blur * ndtri((np.arange(slices) + 0.5) / slices))
    blurred = np.outer(values, multipliers / multipliers.mean()).ravel()
    return blurred, np.repeat(counts / counts.sum() / slices, slices)


def _blurred(history: History, factor: float) -> History:
    from scipy.optimize import brentq

    past, counts = np.unique(history.values, return_counts=True)
    mean, wanted, is_rounded = history.mean, (factor * history.sd) ** 2, history.whole_units

    def excess(blur: float) -> float:
        values, chances = _blur(past, counts, blur)
        # Rounding at random adds a variance of its own, which is most of a slow mover's rise.
        fractions = values % 1 if is_rounded else 0.0
        return float(chances @ ((values - mean) ** 2 + fractions * (1 - fractions))) - wanted

    if not excess(0) < 0:
        return history
    blur = brentq(excess, 0, _WIDEST_BLUR, xtol=1e-12, rtol=1e-6)
    return _Blurred.model_construct(**dict(history), blur=blur)
