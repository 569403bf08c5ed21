"""Fills a store from a model."""

from collections.abc import Callable
from contextlib import closing

from rsfeas.compiled import Ints
from rsfeas.models.base import Simulator
from rsfeas.models.batch import Batch
from rsfeas.sampling.executors import Executor, make_executor
from rsfeas.sampling.store import Store
from rsfeas.streams import simulation_keys

Interrupt = Callable[[], bool]
"""Called between steps, with no lock held. Returning True stops the run with nothing lost."""


def never() -> bool:
    return False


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
        short = upto > store.made[systems]
        if not short.any():
            return True
        systems, stop = systems[short], model.runnable(upto[short])
        if model.cheap:
            # One larger call costs less than the many small ones that would follow.
            stop = (stop + stop // 8 + 16).clip(max=store.limit[systems])
        batch = Batch(systems, store.made[systems], stop, self.keys[systems])
        if model.cheap:
            store.add(batch, model.run(batch))
            return True
        with closing(self.executor.run(model, batch)) as pieces:
            for piece, outputs in pieces:
                store.add(piece, outputs)
                if interrupt():
                    return False
        return True
