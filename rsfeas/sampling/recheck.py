"""Before a saved study continues, check that its model still gives the stored replications."""

import time
from collections.abc import Iterator

import numpy as np

from rsfeas.checkpoints import CHECKPOINTS
from rsfeas.compiled import Ints
from rsfeas.errors import InputError
from rsfeas.models.batch import Batch, Outputs, span_indices
from rsfeas.sampling.sampler import Sampler

SHARE = 0.01
FEWEST = 4
SECONDS = 2.0
"""For the search, and again for the repeats of a replication that differs."""
FEWEST_REPEATS, ENOUGH_REPEATS, MOST_REPEATS = 5, 100, 10_000


def check_same_model(sampler: Sampler) -> None:
    """Re-run about 1% of the stored replications, and raise InputError if the model has changed.

    An output that draws on something other than `rng`, such as the clock, proves nothing.
    """
    store, model = sampler.store, sampler.model
    deadline = time.monotonic() + SECONDS
    unsteady: set[str] = set()
    for batch in _probes(sampler):
        fresh = model.run(batch)
        if fresh.keys() != store.outputs.keys():
            raise _changed(f"it returns the outputs {list(fresh)}, not {list(store.outputs)}")
        positions = span_indices(batch.start, batch.sizes)
        stored = {name: store.column(name)[store.start[batch.rows] + positions] for name in fresh}
        differing = _differing(fresh, stored)
        if differing.keys() - unsteady and not model.cheap:
            repeats = _repeat(sampler, batch, fresh, set(differing), unsteady)
            # A few repeats cannot tell a changed output from a random one that happened to agree.
            if unsteady and repeats < ENOUGH_REPEATS:
                return
        for name, row in differing.items():
            if name not in unsteady:
                raise _changed(
                    f"replication {positions[row] + 1:,} of {model.noun[0]} "
                    f"{model.names[batch.rows[row]]!r} now gives {fresh[name][row]:.12g} for the "
                    f"output {name!r}, where the study has {stored[name][row]:.12g}"
                )
        if time.monotonic() > deadline:
            return


def _probes(sampler: Sampler) -> Iterator[Batch]:
    """Stored replications to run again, taking systems in turn so that time runs out evenly."""
    model, made = sampler.model, sampler.store.made
    systems: Ints = np.flatnonzero(made)
    if not len(systems):
        return
    if model.cheap:
        counts = np.minimum(made, np.maximum(FEWEST, made * SHARE)).astype(np.int64)[systems]
        yield Batch(systems, np.zeros_like(counts), counts, sampler.keys[systems])
        return
    rng = np.random.default_rng(0)
    left = min(made.sum(), max(FEWEST, SHARE * made.sum()))
    while True:
        for system in rng.permutation(systems)[:, None]:
            # A blockwise model runs a whole block, and those in the first quarter are under 1%.
            start = rng.integers(made[system] // 4 + 1 if model.blockwise else made[system])
            stop = np.minimum(model.runnable(start + 1), made[system])
            if model.blockwise:
                start = CHECKPOINTS[CHECKPOINTS.searchsorted(start, side="right") - 1]
            yield Batch(system, start, stop, sampler.keys[system])
            left -= (stop - start)[0]
            if left < 1:
                return


def _repeat(
    sampler: Sampler, batch: Batch, first: Outputs, suspects: set[str], unsteady: set[str]
) -> int:
    """Run the batch until every suspect has varied, or time is up. Adds to `unsteady`.

    It takes many repeats to see that a rare event is not reproducible.
    """
    deadline = time.monotonic() + SECONDS
    for repeats in range(1, MOST_REPEATS + 1):
        unsteady.update(_differing(first, sampler.model.run(batch)))
        if suspects <= unsteady:
            return MOST_REPEATS
        if repeats >= FEWEST_REPEATS and time.monotonic() > deadline:
            break
    return repeats


def _differing(one: Outputs, other: Outputs) -> dict[str, int]:
    """The first row at which each output differs by more than another machine's rounding."""
    apart = {
        name: np.abs(values - other[name]) > 1e-9 * np.abs(values) + 1e-12 * (values == 0)
        for name, values in one.items()
        if name in other
    }
    return {name: int(rows.argmax()) for name, rows in apart.items() if rows.any()}


def _changed(evidence: str) -> InputError:
    return InputError(
        f"The model has changed since this study was saved: {evidence}. "
        "Start a new study, or restore the model."
    )
