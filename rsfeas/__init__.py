"""Choose among simulated policies under risk limits that are still being decided."""

from rsfeas.criteria import Chance, Maximize, Mean, Minimize
from rsfeas.errors import InputError, ModelError
from rsfeas.models.files.demand import read_demand
from rsfeas.models.loading import load_model
from rsfeas.models.python import Model
from rsfeas.models.table import read_replications
from rsfeas.report import write_report, write_verdicts
from rsfeas.review.limit_map import limit_map
from rsfeas.review.price import price_of_caution
from rsfeas.review.standing import tightest_limits
from rsfeas.select import select_by_duels, select_by_fidelity
from rsfeas.study import Study
from rsfeas.version import VERSION as __version__

__all__ = [
    "Chance",
    "InputError",
    "Maximize",
    "Mean",
    "Minimize",
    "Model",
    "ModelError",
    "Study",
    "__version__",
    "limit_map",
    "load_model",
    "price_of_caution",
    "read_demand",
    "read_replications",
    "select_by_duels",
    "select_by_fidelity",
    "tightest_limits",
    "write_report",
    "write_verdicts",
]
