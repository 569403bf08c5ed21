"""A user's Python function as a model."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from rsfeas.errors import InputError, ModelError
from rsfeas.models.base import Simulator
from rsfeas.models.batch import Batch, Outputs
from rsfeas.streams import generator


class Model(Simulator):
    """simulate(system, rng) returns {output: number} for one replication."""

    def __init__(
        self,
        simulate: Callable[..., Mapping[str, Any]],
        systems: Iterable[Any],
        vectorized: bool = False,
    ) -> None:
        if not callable(simulate):
            raise InputError(f"simulate must be a function, not {simulate!r}.")
        super().__init__(systems)
        self.simulate = simulate

    def run(self, batch: Batch) -> Outputs:
        rows = []
        for index, start, stop, key in zip(
            batch.system.tolist(), batch.start, batch.stop, batch.key.tolist(), strict=True
        ):
            for position in range(start, stop):
                try:
                    rows.append(self.simulate(self.systems[index], generator(key, position)))
                except Exception as error:
                    raise ModelError(f"The model raised {error!r}.") from error
        return {name: np.array([row[name] for row in rows], dtype=float) for name in rows[0]}
