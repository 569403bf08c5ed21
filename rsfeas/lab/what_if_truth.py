"""A two-period inventory model whose every what-if has a closed form."""

from collections.abc import Mapping
from typing import Any

import numpy as np

MEAN, STOCK, HOLDING = 10, 17, 1
POLICY = f"base stock={STOCK}"
SPEC: dict[str, Any] = {
    "horizon": 2,
    "demand": {"kind": "poisson", "mean": MEAN},
    "costs": {"holding": HOLDING},
    "policies": {"listed": [{"base_stock": STOCK}]},
    "constraints": {
        "stockout": {"kind": "chance", "output": "stockout_periods", "above": 0, "limit": 0.05},
        "cost": {"kind": "mean", "output": "total_cost", "tolerance": 0.1, "limit": 16},
    },
}


def truth(changes: Mapping[str, float]) -> dict[str, float]:
    """By constraint. If the second period's order is late, the first stock must last for both."""
    from scipy import stats

    mean = MEAN * (1 + changes.get("demand", 0))
    steadiness = (1 + changes.get("variability", 0)) ** -2
    counts = np.arange(STOCK + 1)

    def chances(periods: int) -> Any:
        if steadiness == 1:
            return stats.poisson.pmf(counts, periods * mean)
        return stats.nbinom.pmf(counts, periods * mean * steadiness / (1 - steadiness), steadiness)

    one, both = chances(1), chances(2)
    late = 1 if changes.get("lead_time") else changes.get("late", 0)
    held = ((2 - late) * one + late * both) @ (STOCK - counts)
    return {
        "stockout": 1 - (1 - late) * one.sum() ** 2 - late * both.sum(),
        "cost": HOLDING * (1 + changes.get("holding", 0)) * held,
    }
