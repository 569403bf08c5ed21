"""Fills a store from a model."""

from contextlib import closing

import numpy as np

from rsfeas.compiled import Ints
from rsfeas.models.base import Simulator
from rsfeas.models.batch import Batch, Outputs
from rsfeas.models.python import failure_at
from rsfeas.models.returned import changed_outputs
from rsfeas.sampling.executors import Executor, make_executor
from rsfeas.sampling.pieces import Interrupt, never
from rsfeas.sampling.store import Store
from rsfeas.streams import simulation_keys

__all__ = ["Interrupt", "Sampler", "never"]


class Sampler:
    def __init__(
        self, model: Simulator, seed: int, crn: bool, executor: Executor | None = None
    ) -> None:
        self.model = model
        self.store = Store(len(model.systems), model.available)
        self.keys = simulation_keys(seed, model.names, crn)
        self.executor = executor or make_executor()

    def fetch(self, systems: Ints, upto: Ints, interrupt: Interrupt = never) -> bool:
        """Make sure that systems[j] has upto[j] replications. False if interrupted first."""
        store, model = self.store, self.model
        short = (upto > store.made[systems]).nonzero()[0]
        if not len(short):
            return True
        systems, stop = systems[short], model.runnable(upto[short])
        if model.cheap:
            # One larger call costs less than the many small ones that would follow.
            stop = (stop + stop // 8 + 16).clip(max=store.limit[systems])
        batch = Batch(systems, store.made[systems], stop, self.keys[systems])
        if model.cheap:
            store.add(batch, model.run(batch))
            return True
        missing = batch.size
        with closing(self.executor.run(model, batch, interrupt)) as pieces:
            for piece, outputs in pieces:
                if store.outputs and outputs.keys() != store.outputs.keys():
                    cause = changed_outputs(outputs, store.outputs)
                    raise failure_at(model.names[piece.system[0]], int(piece.start[0]), cause)
                store.add(piece, outputs)
                missing -= piece.size
        return missing == 0

    def restore(self, made: Ints, used: Ints, outputs: Outputs) -> None:
        """Fill an empty store with replications made earlier, one system after another."""
        systems = np.arange(len(made))
        if made.any():
            self.store.add(Batch(systems, np.zeros_like(made), made, self.keys), outputs)
            self.store.use(systems, used)
