"""What every source of replications offers to a study."""

import math
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rsfeas.core.batch import Batch, Outputs
from rsfeas.core.checkpoints import next_checkpoint
from rsfeas.core.compiled import Floats, Ints
from rsfeas.core.errors import InputError, ModelError, require_count, unknown_name
from rsfeas.core.streams import simulation_keys
from rsfeas.criteria import Constraint, Objective, Share
from rsfeas.models.fingerprint import library_versions

if TYPE_CHECKING:
    import pandas as pd

MAX_SYSTEMS = 100_000
MAX_SAMPLE = 10_000_000


@dataclass(frozen=True)
class Question:
    """The question that a model comes with, from its file or from the Model page."""

    constraints: Mapping[str, Constraint] = field(default_factory=dict)
    limits: Mapping[str, float] = field(default_factory=dict)
    """Where each constraint's slider starts."""
    thresholds: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """Other thresholds worth checking."""
    objective: Objective | None = None

    @property
    def criteria(self) -> list[Constraint | Objective]:
        return [*self.constraints.values(), *([self.objective] if self.objective else [])]

    @property
    def currencies(self) -> list[str]:
        """Each criterion's, since == leaves them out."""
        return [one.currency for one in self.criteria]


class Attempt(NamedTuple):
    """The outputs of a batch's first `finished` replications, and what ended it early."""

    finished: int
    outputs: Outputs
    seconds: float
    failure: BaseException | None = None
    seeds: frozenset[tuple[Hashable, str]] = frozenset()
    """Where in its code the model seeded generators of its own, and with what."""


class Simulator(ABC):
    """A set of systems, and a way to get independent replications of each."""

    title: str = "Model"
    noun: tuple[str, str] = ("system", "systems")
    """What pages call one system, and several."""
    question: Question = Question()
    current: str | None = None
    """The name of the system in use today, which every view marks."""
    axes: Mapping[str, Floats] = {}
    """Up to two parameters that place each system on a map, such as s and S."""
    outputs: tuple[str, ...] = ()
    """Output names; empty when they are not known until the model has run."""
    ranges: Mapping[str, tuple[float, float]] = {}
    """The least and most that an output can be, where the model knows."""
    shares: Mapping[str, Share] = {}
    """Outputs that are ratios of two others. A limit on their average is one on the totals."""
    cost_outputs: tuple[str, ...] = ()
    """All the outputs that are money, where the model knows."""
    currency: str = ""
    """Theirs. It is no part of `describe()`, since no replication depends on it."""
    rarest: float = 1.0
    """The share of runs that meets its rarest large outcome, where the model knows."""
    cheap: bool = False
    """Compiled and fast: it runs in this process, and may be simulated ahead."""
    runs_at_once: int = 1_000_000
    """If it is cheap: how many take a moment, after which a Stop is heard."""
    first_runs: int = 0
    """If runs take less time than weighing them: how many to start with, before long strides."""
    blockwise: bool = False
    """Its spans must start and stop on checkpoints."""
    available: Ints | None = None
    """Replications on hand for each system, when no more can be run."""
    copied: bool = False
    """Some of its stored replications are copies of others, so nothing can be promised."""
    read_only: str = ""
    """Why it cannot be run, if it only stands in for the model of a saved study."""

    def __init__(self, systems: Iterable[Hashable]) -> None:
        self.systems: list[Any] = list(systems)
        require_count("The number of systems", len(self.systems), least=1, most=MAX_SYSTEMS)
        self.names = [str(system) for system in self.systems]
        self._positions = {name: index for index, name in enumerate(self.names)}
        if len(self._positions) < len(self.names):
            [(name, _)] = Counter(self.names).most_common(1)
            raise InputError(f"Two systems are both named {name!r}. Give each its own name.")

    @abstractmethod
    def run(self, batch: Batch) -> Outputs:
        """Outputs for the batch, which depend only on each system, key and position."""

    def attempt(self, batch: Batch, seconds: float = math.inf) -> Attempt:
        """Run the batch until it ends, the model fails or, if it can pause, the time is up."""
        started = time.perf_counter()
        try:
            outputs = self.run(batch)
        except ModelError as failure:
            return Attempt(0, {}, 0.0, failure)
        return Attempt(batch.size, outputs, time.perf_counter() - started)

    def describe(self) -> dict[str, Any]:
        """JSON data for a study file: a "kind", and what rebuilds or recognises the model."""
        return {"kind": "python"}

    def libraries(self) -> dict[str, str]:
        """The versions of the libraries that its replications depend on."""
        return library_versions()

    def arrays(self) -> dict[str, np.ndarray]:
        """Data for a study file that is too large for `describe`."""
        return {}

    def extended(self, source: Any, **options: Any) -> "Simulator":
        """This model with more stored replications."""
        raise InputError("Only a study of a replication table takes more rows.")

    def index(self, system: Hashable) -> int:
        if str(system) not in self._positions:
            raise unknown_name(self.noun[0], system, self.names)
        return self._positions[str(system)]

    def require_output(self, output: str) -> None:
        if self.outputs and output not in self.outputs:
            raise unknown_name("output", output, self.outputs)

    @property
    def runnable(self) -> bool:
        """Whether more replications can be made, unlike with a table."""
        return self.available is None

    def whole_blocks(self, counts: Ints) -> Ints:
        """The least counts, at or above these, that the model can be run up to."""
        return next_checkpoint(counts - 1) if self.blockwise else counts

    def sample(self, system: Hashable, n: int = 1000, seed: int = 1) -> "pd.DataFrame":
        """Replications of one system, with a column for each output.

        system: Its name, or the user's own object.
        n, seed: They are the first n that a study with this seed and common random numbers sees.
        """
        import pandas as pd  # Here, so that worker processes start without it.

        index = self.index(system)
        n = require_count("n", n, least=1, most=MAX_SAMPLE)
        if self.available is not None:
            n = min(n, int(self.available[index]))
        keys = simulation_keys(require_count("The seed", seed), [self.names[index]], crn=True)
        batch = Batch(np.array([index]), np.array([0]), self.whole_blocks(np.array([n])), keys)
        return pd.DataFrame(self.run(batch)).head(n)
