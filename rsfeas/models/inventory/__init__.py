"""The built-in inventory simulator: one item, reviewed period by period."""

from rsfeas.models.inventory.model import InventoryModel
from rsfeas.models.inventory.spec import InventorySpec

__all__ = ["InventoryModel", "InventorySpec"]
