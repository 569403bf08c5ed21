"""The models that a tab may open with nothing to save, and the names that they go by in its URL."""

from functools import cache

from rsfeas.models.base import Simulator
from rsfeas.models.inventory import InventoryModel
from rsfeas.models.loading import inventory_samples, load_model, range_sample

FIRST, _RANGES = "new", "warehouse"
USUAL = "inventory77"


@cache
def first_model(launched: str | None) -> Simulator:
    """What a new study is of: the model named on the command line, or else the usual sample."""
    return load_model(launched or USUAL)


def names() -> list[str]:
    return [FIRST, _RANGES, *_inventories()]


def model(name: str, launched: str | None) -> Simulator:
    if name == FIRST:
        return first_model(launched)
    return range_sample() if name == _RANGES else _inventories()[name]


def name_of(found: Simulator, launched: str | None) -> str | None:
    for name in (FIRST, _RANGES):
        if found is model(name, launched):
            return name
    described = found.describe()
    return next((name for name, one in _inventories().items() if one.describe() == described), None)


@cache
def _inventories() -> dict[str, InventoryModel]:
    return inventory_samples()
