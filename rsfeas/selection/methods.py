"""The procedures that select the best mean, by the names that `Study.best` takes."""

from collections.abc import Callable

from rsfeas.baselines.kn import KN
from rsfeas.baselines.paulson import Paulson
from rsfeas.selection.selector import Selector

MEAN_SELECTORS: dict[str, Callable[..., Selector]] = {
    "kn": KN,
    "paulson": Paulson,
}
"""Each is called as factory(store, objective, alpha, seed). KN and Paulson also take among=."""
