"""Which runs of a new file are stored ones, when ids do not say.

Only what is certain is decided: runs that share no values with the stored ones are new, and runs
whose order or digits are beyond coincidence are repeats. Anything else is put to the user.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rsfeas.compiled import Flags, Floats, Ints
from rsfeas.errors import InputError
from rsfeas.models.files.codes import occurrence
from rsfeas.models.files.likeness import CERTAIN_BITS, is_sorted, shared_labels, surprise, telling
from rsfeas.models.files.runs import Runs
from rsfeas.models.files.source import UnclearFile

ROWS = ("new", "cumulative")
_MOST_ENDINGS = 200
"""Each ending that is tried is one more chance of a coincidence."""


def overlap(old: Runs, batch: Ints, new: Runs, units: Floats, rows: str | None) -> Flags:
    """The new runs that are old ones. Both are in their files' order.

    `batch` numbers the upload that gave each old run, and `rows` is the user's word on the file.
    """
    present = np.isin(old.system, new.system)
    if not present.any():
        return np.zeros(len(new), dtype=bool)
    old, batch = old.take(present), batch[present]
    was, now = shared_labels(old, new, units)
    stored = np.bincount(was, minlength=now.max() + 1)
    offered = np.bincount(now, minlength=len(stored))
    matched = occurrence(now) < stored[now]
    if not matched.any():
        return matched

    singles = (stored[now] == 1) & (offered[now] == 1)
    pairs = np.bincount(new.system)[old.system].sum()
    fine = singles & telling(new, units, pairs) & np.isin(now, was[telling(old, units, pairs)])
    # One such run in a system may be an outcome that recurs, as when nothing fails.
    sure = fine & ((np.bincount(new.system, fine) >= 2)[new.system] | singles.all())

    # Sorted files open alike whatever their seeds.
    for stretch, is_ending in () if is_sorted(new) else _stretches(old, batch, was == now[0]):
        opening = _opening(old, was, stretch, new, now)
        if opening.any() and not (is_ending and sure[~opening].any()):
            if not is_ending:
                rest = new.take(~opening)
                opening[~opening] = overlap(old.take(~stretch), batch[~stretch], rest, units, rows)
            return opening

    # Counting equal values is right only if the file has all the stored runs, is one upload again,
    # or shares no value that may recur, such as a whole number.
    uploads = (np.sort(was[batch == number]) for number in np.unique(batch))
    whole = np.all(offered >= stored) or any(np.array_equal(one, np.sort(now)) for one in uploads)
    unusual = singles & np.any(new.values % 1 != 0, axis=0) if sure.any() else fine
    if (sure.any() or rows == "cumulative") and (whole or np.array_equal(fine | unusual, matched)):
        return _any_of_equals(matched, new, now)
    if rows == "cumulative" or sure.sum() >= 3:
        raise InputError(
            "The file has only some of the earlier runs of its scenarios, and its values cannot "
            "show which of its runs are new. Export all the runs, or only the new ones, or give "
            "each run an id that stays the same from file to file."
        )
    if rows == "new" or (old.numbered and new.numbered and not sure.any()):
        return np.zeros(len(new), dtype=bool)
    raise UnclearFile(
        f"{matched.sum():,} of these {len(new):,} runs have the same values as stored ones, and "
        "no replication id says whether they are the same runs. Give each run its own id, or pass "
        "rows='new' if all are further runs, or rows='cumulative' if the file holds all the "
        "earlier runs too.",
        "rows",
        ROWS,
    )


def _stretches(old: Runs, batch: Ints, starts: Flags) -> Iterator[tuple[Flags, bool]]:
    """Stored runs that a file might open with, and whether they end each system's runs.

    They are all the runs, the last few of each system from one of `starts`, or one upload.
    """
    yield np.ones(len(old), dtype=bool), True
    from_end = occurrence(old.system[::-1])[::-1]
    for length in np.unique(from_end[starts])[::-1][:_MOST_ENDINGS]:
        yield from_end <= length, True
    for number in np.unique(batch):
        yield batch == number, False


def _opening(old: Runs, was: Ints, stretch: Flags, new: Runs, now: Ints) -> Flags:
    """The new runs that repeat the stretch in order, if every system does so beyond coincidence."""
    found = np.zeros(len(new), dtype=bool)
    within = np.flatnonzero(stretch)
    if len(own := within[old.system[within] == new.system[0]]):
        first = now[new.system == new.system[0]]
        if not np.array_equal(was[own[: len(first)]], first[: len(own)]):
            return found  # Most stretches fail at the first system, which is quick to see.
    bits, offered = surprise(old.system, was), _by_system(new.system)
    patterns: dict[bytes, float] = {}
    for system, places in _by_system(old.system[within]).items():
        own = within[places][: len(offered[system])]
        opening = offered[system][: len(own)]
        if not np.array_equal(was[own], now[opening]):
            return np.zeros(len(new), dtype=bool)
        found[opening] = True
        # Under common random numbers systems share a pattern, which is evidence only once.
        patterns[old.values[:, own].tobytes()] = bits[own].sum()
    return found & (sum(patterns.values()) >= CERTAIN_BITS)


def _by_system(system: Ints) -> dict:
    return pd.Series(system).groupby(system).indices


def _any_of_equals(matched: Flags, new: Runs, now: Ints) -> Flags:
    """As many runs of each value as were matched, drawn at random unless they open the file.

    Always taking the first of equal runs from a shuffled file would leave its rare values in front.
    """
    counts = np.bincount(new.system, matched)
    if np.array_equal(matched, occurrence(new.system) < counts[new.system]):
        return matched
    order = np.random.default_rng(0).permutation(len(new))
    drawn = np.empty(len(new), dtype=bool)
    drawn[order] = occurrence(now[order]) < np.bincount(now, matched)[now[order]]
    return drawn
