"""Raw outputs, stored once per system and reused by every question."""

import threading
from collections.abc import Collection
from copy import copy

import numpy as np

from rsfeas.core.batch import Batch, Outputs, span_indices
from rsfeas.core.compiled import Floats, Ints, kernel
from rsfeas.core.errors import InputError, ModelError, unknown_name

UNLIMITED = np.iinfo(np.int64).max


class Store:
    """Replications of k systems, laid end to end so that one compiled call can read them all.

    Replication r of system i is `column(output)[start[i] + r]`. Procedures read the first
    `used[i]`, and every result is a function of those alone. `made[i]` can be larger: a cheap model
    is simulated ahead, and a stopped round keeps what it finished. Adding replications may move
    the data, so take `column` and `start` afresh after each request.
    """

    def __init__(self, systems: int, available: Ints | None = None, first_runs: int = 0) -> None:
        self.outputs: dict[str, int] = {}
        self.set_aside: dict[str, str] = {}
        """Outputs that are not kept because a replication had no number for them, and which."""
        self.used = np.zeros(systems, dtype=np.int64)
        self.made = np.zeros(systems, dtype=np.int64)
        self.start = np.zeros(systems, dtype=np.int64)
        self.limit = np.full(systems, UNLIMITED) if available is None else available
        self.first_runs = first_runs
        """The model's."""
        self.lock = threading.RLock()
        """Held while a procedure steps or data moves, so that other threads can read mid-run."""
        self._room = np.zeros(systems, dtype=np.int64)
        self._data = np.empty((0, 0))
        self._end = 0

    def __len__(self) -> int:
        return len(self.used)

    @property
    def runnable(self) -> bool:
        """Whether more replications can be made, unlike with a stored table."""
        return bool(self.limit[0] == UNLIMITED)

    def column(self, output: str) -> Floats:
        self.require_kept(output)
        if not self.outputs:
            return np.empty(0)
        if output not in self.outputs:
            raise unknown_name("output", output, self.outputs)
        return self._data[self.outputs[output]]

    def require_kept(self, output: str) -> None:
        if output in self.set_aside:
            raise InputError(
                f"The output {output!r} cannot be asked about. {self.set_aside[output]} Make the "
                "model return a number for it every time, and start a new study."
            )

    def discard(self, output: str, reason: str) -> None:
        """Set an output aside."""
        with self.lock:
            self.set_aside[output] = reason
            self.keep(self.outputs.keys() - {output})

    def keep(self, outputs: Collection[str]) -> None:
        """Free the memory of all other outputs."""
        with self.lock:
            kept = [name for name in self.outputs if name in outputs]
            if len(kept) < len(self.outputs):
                self._data = self._data[[self.outputs[name] for name in kept]]
                self.outputs = {name: row for row, name in enumerate(kept)}

    def values(self, output: str, system: int, stop: int | None = None) -> Floats:
        """One system's outputs, by default those used so far."""
        first = self.start[system]
        return self.column(output)[first : first + (self.used[system] if stop is None else stop)]

    def gather(self, output: str, counts: Ints) -> Floats:
        """The first counts[i] outputs of every system, one system after another."""
        return self.column(output)[span_indices(self.start, counts)]

    def packed(self, counts: Ints) -> Floats:
        """Like `gather`, with a row for each output."""
        block = np.empty((len(self.outputs), counts.sum()))
        if block.size:
            _copy_spans(self._data, self.start, block, counts.cumsum() - counts, counts)
        return block

    def frozen(self) -> "Store":
        """A view of what is stored now. It shares the data, which is never overwritten."""
        view = copy(self)
        view.used, view.made, view.start = self.used.copy(), self.made.copy(), self.start.copy()
        view.set_aside, view.lock = dict(self.set_aside), threading.RLock()
        return view

    def add_outputs(self, outputs: Outputs) -> None:
        """Further outputs of every stored replication, one system after another."""
        rows = np.empty((len(outputs), self._data.shape[1]))
        rows[:, span_indices(self.start, self.made)] = list(outputs.values())
        self._data = np.vstack([self._data, rows])
        self.outputs = {name: row for row, name in enumerate([*self.outputs, *outputs])}

    def use(self, systems: Ints, upto: Ints) -> None:
        self.used[systems] = np.maximum(self.used[systems], upto)

    def add(self, batch: Batch, outputs: Outputs) -> None:
        """Append a batch that has at most one span a system, each starting at `made`."""
        with self.lock:
            if not self.outputs:
                self.outputs = {name: row for row, name in enumerate(outputs)}
                self._data = np.empty((len(outputs), 0))
            if outputs.keys() != self.outputs.keys():
                raise ModelError(
                    f"The model returned the outputs {sorted(outputs)} after returning "
                    f"{sorted(self.outputs)}. Every replication must return the same ones."
                )
            short = batch.stop > self._room[batch.system]
            if short.any():
                full, needed = batch.system[short], batch.stop[short]
                self._grow(full, np.minimum(needed + needed // 2 + 32, self.limit[full]))
            sizes = batch.sizes
            first, target = sizes.cumsum() - sizes, self.start[batch.system] + batch.start
            block = np.array([outputs[name] for name in self.outputs], dtype=np.float64)
            _copy_spans(block, first, self._data, target, sizes)
            self.made[batch.system] = batch.stop

    def _grow(self, systems: Ints, room: Ints) -> None:
        """Move systems that are full to the end, and repack everything when the end is reached."""
        data, end = self._data, self._end
        needed = self._room.copy()
        needed[systems] = room
        if end + room.sum() > data.shape[1]:
            systems, room, end = np.arange(len(self)), needed, 0
            data = np.empty((len(self.outputs), int(1.5 * room.sum())))
        start = end + room.cumsum() - room
        _copy_spans(self._data, self.start[systems], data, start, self.made[systems])
        self._data, self._room, self._end = data, needed, end + int(room.sum())
        self.start[systems] = start


@kernel
def _copy_spans(source: Floats, first: Ints, target: Floats, to: Ints, sizes: Ints) -> None:
    for row in range(len(source)):
        for span in range(len(sizes)):
            # Slices start from 0, so the compiler need not allow for negative indices.
            origin, place = source[row, first[span] :], target[row, to[span] :]
            for offset in range(sizes[span]):
                place[offset] = origin[offset]
