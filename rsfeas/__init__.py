"""Choose among simulated policies under risk limits that are still being decided."""

from rsfeas.criteria import Chance, Maximize, Mean, Minimize
from rsfeas.errors import InputError, ModelError
from rsfeas.models.loading import load_model
from rsfeas.models.python import Model

__all__ = [
    "Chance",
    "InputError",
    "Maximize",
    "Mean",
    "Minimize",
    "Model",
    "ModelError",
    "load_model",
]
