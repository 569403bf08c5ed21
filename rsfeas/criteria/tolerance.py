"""What the limits that face either way, and those with a tolerance ε, have in common."""

from typing import Any, Self

import numpy as np

from rsfeas.core.errors import InputError
from rsfeas.criteria.constraint import Box, Constraint
from rsfeas.criteria.judge import Band

SIDE = Box("high", "side", {True: "is at most", False: "is at least"})
TOLERANCE = Box("tolerance", "tolerance", is_amount=True)


class Sided(Constraint):
    at_least: bool

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.at_least, bool):
            raise InputError(f"at_least must be True or False, not {self.at_least!r}.")

    @property
    def sign(self) -> int:
        return -1 if self.at_least else 1

    @classmethod
    def from_boxes(cls, **boxes: Any) -> Self:
        boxes["at_least"] = not boxes.pop("high")
        return cls(**boxes)

    def to_boxes(self) -> dict[str, Any]:
        return super().to_boxes() | {"high": not self.at_least}


class WithTolerance(Sided):
    tolerance: float

    def band(self, thresholds: Any, kind: str) -> Band:
        limit, width = self.sign * np.asarray(thresholds, dtype=float), self.tolerance
        if kind == "safe":
            return Band(limit - 2 * width, limit - width, limit)
        return Band(limit - width, limit, limit + width)

    def grain(self, near: float) -> float:
        return self.tolerance
