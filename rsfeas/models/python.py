"""A user's Python function as a model."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice, pairwise
from traceback import extract_tb
from typing import Any, NamedTuple

import numpy as np

from rsfeas.checkpoints import CHECKPOINTS
from rsfeas.criteria import Constraint, Objective
from rsfeas.errors import InputError, ModelError, require_choice
from rsfeas.models.base import Question, Simulator
from rsfeas.models.batch import Batch, Outputs
from rsfeas.models.fingerprint import fingerprint
from rsfeas.models.returned import BadReturn, many_rows, one_row, output_names
from rsfeas.models.systems import axes, label, labelled
from rsfeas.models.user_code import explain
from rsfeas.streams import generator

# Models seed the global `random` module and reuse objects, so two threads (browser tabs, or those
# of a Dask worker) must never be inside a model at once.
_ONE_AT_A_TIME = threading.RLock()

_Call = tuple[int, int, int, slice, np.random.Generator]


class Attempt(NamedTuple):
    """The outputs of a batch's first `finished` replications, and what ended it early."""

    finished: int
    outputs: Outputs
    seconds: float
    failure: BaseException | None = None


class Model(Simulator):
    """simulate(system, rng) returns {output: number} for one replication.

    With vectorized=True, simulate(system, rng, n) returns {output: array of n}. `systems` is a list
    of any objects, or a mapping from names to objects. The keywords set the question that the
    dashboard opens with.
    """

    folder: str | None = None
    """Where the model's file and the modules beside it are, if it was loaded from one."""

    def __init__(
        self,
        simulate: Callable[..., Mapping[str, Any]],
        systems: Iterable[Any],
        vectorized: bool = False,
        *,
        title: str = "Model",
        current: Any = None,
        constraints: Mapping[str, Constraint] | None = None,
        limits: Mapping[str, float] | None = None,
        thresholds: Mapping[str, Iterable[float]] | None = None,
        objective: Objective | None = None,
    ) -> None:
        if not callable(simulate):
            raise InputError(f"simulate must be a function, not {simulate!r}.")
        if not isinstance(vectorized, bool):
            raise InputError(f"vectorized must be True or False, not {vectorized!r}.")
        labels, self.objects = labelled(systems)
        super().__init__(labels)
        self.simulate = simulate
        self.blockwise = vectorized
        self.title = str(title)
        self.axes = axes(self.objects)
        self.current = None if current is None else self.names[self.index(current)]
        self.question = _question(constraints or {}, limits or {}, thresholds or {}, objective)
        self.take_fingerprint()

    def take_fingerprint(self) -> None:
        """Taken before any run, so that a model's counters and caches do not disturb it."""
        self._fingerprint = fingerprint(self.simulate, self.names, self.objects, self.blockwise)

    def describe(self) -> dict[str, Any]:
        return {"kind": "python", "fingerprint": self._fingerprint}

    def index(self, system: Any) -> int:
        """The position of a system, given by its name or as the user's own object."""
        if str(system) in self._positions:
            return super().index(system)
        for index, candidate in enumerate(self.objects):
            with suppress(ValueError):  # arrays have no single truth value
                if candidate is system or candidate == system:
                    return index
        return super().index(label(system))

    def run(self, batch: Batch) -> Outputs:
        attempt = self.attempt(batch)
        if attempt.failure is not None:
            raise attempt.failure
        return attempt.outputs

    def attempt(self, batch: Batch, seconds: float = math.inf) -> Attempt:
        """Run the batch until it ends, the model fails, or the time is up."""
        simulate, objects, blockwise = self.simulate, self.objects, self.blockwise
        names: dict[str, None] = {}
        rows: list[Any] = []
        failure: BaseException | None = None
        with _ONE_AT_A_TIME:
            started = time.perf_counter()
            for index, position, n, wanted, rng in _in_groups(self._calls(batch)):
                try:
                    if blockwise:
                        result = simulate(objects[index], rng, n)
                        names = names or output_names(result)
                        rows.append(many_rows(result, names, n)[wanted])
                    else:
                        result = simulate(objects[index], rng)
                        names = names or output_names(result)
                        rows.append(one_row(result, names))
                except KeyboardInterrupt as interruption:
                    failure = interruption
                except BadReturn as fault:
                    failure = failure_at(self.names[index], position + fault.offset, str(fault))
                except BaseException as error:
                    cause = f"raised {explain(error)}"
                    if isinstance(error, TypeError) and len(extract_tb(error.__traceback__)) == 1:
                        cause += f". It is called as simulate(system, rng{', n' * blockwise})"
                    failure = failure_at(self.names[index], position, cause, n)
                    failure.__cause__ = error
                if failure is not None or time.perf_counter() - started > seconds:
                    break
            elapsed = time.perf_counter() - started
        if not rows:
            return Attempt(0, {}, elapsed, failure)
        table = np.concatenate(rows) if blockwise else np.array(rows, dtype=float)
        return Attempt(len(table), dict(zip(names, table.T, strict=True)), elapsed, failure)

    def _calls(self, batch: Batch) -> Iterator[_Call]:
        """(system, position, n, the rows wanted, rng) for each call that the batch needs."""
        columns = (batch.system, batch.start, batch.stop, batch.key)
        every = slice(None)
        for index, start, stop, key in zip(*(column.tolist() for column in columns), strict=True):
            if not self.blockwise:
                for position in range(start, stop):
                    yield index, position, 1, every, generator(key, position)
                continue
            # Always whole blocks, so that a replication does not depend on how work was cut.
            first, last = CHECKPOINTS.searchsorted([start + 1, stop])
            for position, end in pairwise(CHECKPOINTS[first - 1 : last + 1].tolist()):
                wanted = slice(max(start - position, 0), stop - position)
                yield index, position, end - position, wanted, generator(key, position)


def _in_groups(calls: Iterator[_Call]) -> Iterator[_Call]:
    """Generators are quicker to make in a row than between replications, on cold caches."""
    while group := list(islice(calls, 64)):
        yield from group


def failure_at(system: str, position: int, cause: str, n: int = 1) -> ModelError:
    """Users count replications from 1."""
    which = f"replications {position + 1:,} to {position + n:,}"
    which = which if n > 1 else f"replication {position + 1:,}"
    return ModelError(f"In {which} of system {system!r}, the model {cause}.")


def _question(constraints: Any, limits: Any, thresholds: Any, objective: Any) -> Question:
    given = {"constraints": constraints, "limits": limits, "thresholds": thresholds}
    for what, mapping in given.items():
        if not isinstance(mapping, Mapping):
            raise InputError(f"{what} must be a dict keyed by constraint name, not {mapping!r}.")
    for name, constraint in constraints.items():
        if not isinstance(name, str) or not isinstance(constraint, Constraint):
            raise InputError(f"The constraint {name!r} must be a Chance or a Mean, named by text.")
    if not isinstance(objective, Objective | None):
        raise InputError(f"The objective must be a Minimize or a Maximize, not {objective!r}.")

    def checked(name: str, values: Any) -> list[float]:
        require_choice("constraint", name, constraints)
        several = isinstance(values, Iterable) and not isinstance(values, str)
        return [constraints[name].threshold(name, one) for one in (values if several else [values])]

    return Question(
        dict(constraints),
        {name: checked(name, [value])[0] for name, value in limits.items()},
        {name: checked(name, values) for name, values in thresholds.items()},
        objective,
    )
