"""Where replications run."""

from collections.abc import Generator
from typing import Protocol

from rsfeas.models.base import Simulator
from rsfeas.models.batch import Batch, Outputs

Pieces = Generator[tuple[Batch, Outputs], None, None]


class Executor(Protocol):
    def run(self, model: Simulator, batch: Batch) -> Pieces:
        """Yield the batch in finished pieces, each system's in order of position.

        Pieces come often enough for a run to be stopped between them, by closing the generator.
        """


class InProcess:
    def run(self, model: Simulator, batch: Batch) -> Pieces:
        yield batch, model.run(batch)


def make_executor(workers: int = 1, scheduler: str | None = None) -> Executor:
    return InProcess()
