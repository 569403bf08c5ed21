"""Keeping a run from being counted twice, without dropping a run that only looks like another.

Ids settle it where there are ids. Otherwise the values must: either one run's digits are beyond
coincidence, or a whole sequence of runs is. Where neither holds, the user is asked.
"""

import numpy as np
import pandas as pd

from rsfeas.compiled import Flags, Floats, Ints
from rsfeas.models.files.cells import rows_text
from rsfeas.models.files.codes import is_first, occurrence, pair_codes
from rsfeas.models.files.likeness import (
    CERTAIN_BITS,
    agree,
    exact_labels,
    resolution,
    surprise,
    telling,
)
from rsfeas.models.files.overlap import overlap
from rsfeas.models.files.runs import NO_ID, Runs, Upload
from rsfeas.models.files.source import UnclearFile


def repeats_within(upload: Upload) -> Flags:
    """The runs of a file that an earlier row of it already gave."""
    runs = upload.runs
    repeated = np.zeros(len(runs), dtype=bool)
    if runs.numbered and not runs.is_regular:
        run = pair_codes(runs.system, runs.id)
        repeated = ~is_first(run)
        if repeated.any():
            first, again = runs.take(np.flatnonzero(~repeated)[run[repeated]]), runs.take(repeated)
            units = resolution(runs.take(~repeated).values, again.values)
            if clash := _clash(upload, first, again, units):
                raise UnclearFile(
                    f"In {upload.name}, rows {first.row[clash[0]]} and {again.row[clash[0]]} are "
                    f"the same replication of {clash[1]}. If another column tells the systems "
                    "apart, add it to system=. If they are separate runs, renumber them, or pass "
                    "replication='' to read the file without ids."
                )
    kept = np.flatnonzero(~repeated)
    repeated[kept] = _copies(upload.name, runs.take(kept) if repeated.any() else runs)
    return repeated


def _copies(name: str, runs: Runs) -> Flags:
    """Runs whose values show them to be copies, whatever their ids say."""
    labels = exact_labels(runs)
    again = ~is_first(labels)
    if not again.any():
        return again
    pairs = float(np.sum(np.bincount(runs.system) ** 2.0))
    sure = telling(runs, resolution(runs.values), pairs, copies=2)
    if runs.numbered:
        # Ids are overruled only where a system's runs were all made twice, with the same seeds.
        single = np.bincount(runs.system, np.bincount(labels)[labels] % 2) > 0
        doubled = ~single & (np.bincount(runs.system, sure) >= 6)
        return doubled[runs.system] & (2 * occurrence(labels) >= np.bincount(labels)[labels])
    copies = np.zeros(len(runs), dtype=bool)
    # Three runs with telling digits are as good as certain.
    bits = surprise(runs.system, labels) + CERTAIN_BITS * sure / 3
    while size := _pasted_block(labels[~copies], bits[~copies]):
        copies[np.flatnonzero(~copies)[size : 2 * size]] = True
    again &= ~copies
    twins = np.bincount(runs.system, again & sure)
    only_twins = again.any() and sure[again].all()
    if only_twins and twins.max() >= 3:
        return copies | again
    # One pair in each of several systems may be an outcome that recurs, as when nothing fails.
    if twins.max() >= 2 or (only_twins and again.sum() == 1):
        rows = runs.row[labels == labels[again & sure][0]]
        raise UnclearFile(
            f"In {name}, {rows_text(rows)} have the same values, to many digits. If some runs are "
            "there twice, delete the copies. If not, add a column Replication that numbers them."
        )
    return copies


def _pasted_block(labels: Ints, bits: Floats) -> int:
    """The length of an opening block that is repeated at once, or 0."""
    sizes = np.flatnonzero(labels[1 : len(labels) // 2 + 1] == labels[0]) + 1
    sizes = sizes[np.cumsum(bits)[sizes - 1] >= CERTAIN_BITS]
    for offset in np.argsort(-bits[:10_000], kind="stable")[:64]:
        sizes = sizes[labels[sizes + offset % sizes] == labels[offset % sizes]]
    # A short cycle that fills the file, such as 0, 1, 0, 1, is a pattern rather than a paste.
    for size in sizes[:20]:
        block = labels[:size]
        if np.array_equal(block, labels[size : 2 * size]):
            cycles = (
                np.array_equal(block[step:], block[:-step])
                for step in range(1, min(size // 2, 50) + 1)
            )
            return 0 if any(cycles) else int(size)
    return 0


def repeats_across(old: Runs, batch: Ints, upload: Upload, rows: str | None) -> Flags:
    """The upload's runs that are among the old ones, whose uploads `batch` numbers."""
    new = upload.runs
    parts = [old.values[:, batch == number] for number in np.unique(batch)]
    units = resolution(new.values, *parts)
    repeated, unmatched = np.zeros(len(new), dtype=bool), np.ones(len(old), dtype=bool)
    if new.numbered:
        both = old.join(new)
        run = pair_codes(both.system, both.id)
        known = np.flatnonzero(old.id != NO_ID)
        found = pd.Index(run[known]).get_indexer(pd.Index(run[len(old) :]))
        repeated = found >= 0
        twins = known[found[repeated]]
        if clash := _clash(upload, old.take(twins), new.take(repeated), units):
            raise UnclearFile(
                f"In {upload.name}, row {new.row[repeated][clash[0]]} has the id of a stored "
                f"replication of {clash[1]}. If these are further runs with new seeds, whose "
                "numbering started again, pass rows='new'. If the model has changed, start a new "
                "study from this file alone.",
                "rows",
                ("new",),
            )
        unmatched[twins] = False
    left, rest = np.flatnonzero(unmatched), np.flatnonzero(~repeated)
    left = left[np.lexsort((old.row[left], batch[left]))]
    rest = rest[np.argsort(new.row[rest], kind="stable")]
    repeated[rest] = overlap(old.take(left), batch[left], new.take(rest), units, rows)
    return repeated


def _clash(upload: Upload, first: Runs, second: Runs, units: Floats) -> tuple[int, str] | None:
    differs = ~agree(first.values, second.values, units)
    if not differs.any():
        return None
    run = int(differs.any(axis=0).argmax())
    output = int(differs[:, run].argmax())
    return run, (
        f"{upload.systems[first.system[run]]!r}, but {upload.outputs[output]!r} differs: "
        f"{first.values[output, run]:.12g} and {second.values[output, run]:.12g}"
    )
