"""Which runs of a new file are stored ones, when only their values can say."""

import numpy as np
import pandas as pd

from rsfeas.compiled import Flags, Floats, Ints
from rsfeas.models.files.codes import occurrence
from rsfeas.models.files.likeness import shared_labels, surprise, telling
from rsfeas.models.files.runs import Runs
from rsfeas.models.files.source import UnclearFile

ROWS = ("new", "cumulative")
LIKELY_BITS = 10
"""Evidence, as −log₂ of its chance among fresh runs, that shows runs to be repeats."""
CERTAIN_BITS = 30
"""Evidence that overrules ids, or the user's word, that they are new."""


def overlap(old: Runs, batch: Ints, new: Runs, units: Floats, rows: str | None) -> Flags:
    """The new runs that are old ones. `batch` numbers the upload that gave each old run."""
    was, now = shared_labels(old, new, units)
    stored = np.bincount(was, minlength=now.max() + 1)
    offered = np.bincount(now, minlength=len(stored))
    matched = occurrence(now) < stored[now]
    if rows == "cumulative" or not matched.any():
        return matched
    numbered = old.numbered and new.numbered
    needed = CERTAIN_BITS if numbered or rows == "new" else LIKELY_BITS
    size = max(old.system.max(), new.system.max()) + 1
    pairs = np.bincount(old.system, minlength=size) * np.bincount(new.system, minlength=size)
    present, back = pairs[old.system] > 0, occurrence(was) < offered[was]
    contained = bool(matched.all() or back[present].all())
    singles = matched & (stored[now] == 1) & (offered[now] == 1)

    # Digits beyond coincidence. One such run in a system may be an outcome that recurs.
    sure = singles & np.isin(now, was[telling(old, units, float(pairs.sum()))])
    sure &= (np.bincount(new.system, sure) >= 2)[new.system] | bool(np.all(singles))

    # The same runs in the same order.
    opening, bits = _same_opening(old, batch, was, new, now)
    if opening.any() and (bits >= needed or sure.any()) and not np.any(sure & ~opening):
        return opening
    if numbered and not sure.any():
        return sure

    # More runs in common than chance gives, in any order: Chernoff's bound for a Poisson count.
    hits = len(np.unique(now[matched]))
    expected = pairs.sum() * _tie_rate(old, was, new, now, units)
    striking = hits > expected and hits * np.log2(hits / expected / np.e) + expected >= needed
    only_singles = np.array_equal(singles, matched)
    if (sure.any() or striking) and (contained or (only_singles and expected < 0.1 and sure.any())):
        return matched

    whole = [
        number for number in np.unique(batch[present]) if back[present & (batch == number)].all()
    ]
    same_rows = any(np.sum(batch == number) == len(new) for number in whole)
    doubtful = sure.any() or striking or bits >= 0 or same_rows or (whole and is_sorted(new))
    if rows == "new" or not doubtful:
        return sure
    raise UnclearFile(
        f"{matched.sum():,} of these {len(new):,} runs have the same values as stored ones, and "
        "it is not clear which are the same runs. Give each run its own replication id, or pass "
        "rows='new' if all are further runs, or rows='cumulative' if the file holds earlier "
        "runs too.",
        "rows",
        ROWS,
    )


def _tie_rate(old: Runs, was: Ints, new: Runs, now: Ints, units: Floats) -> float:
    """The chance that two distinct runs of a system are equal: as seen, or as rounding implies."""

    def pairs(*codes: Ints) -> float:
        return float(sum(counts @ (counts - 1) for counts in map(np.bincount, codes)))

    seen = pairs(was, now) / max(pairs(old.system, new.system), 1)
    spread = pd.DataFrame(old.values.T).groupby(old.system).std().fillna(0).to_numpy()
    implied = (units / np.maximum(spread, units)).min(axis=1).mean()
    return max(seen, implied)


def _same_opening(old: Runs, batch: Ints, was: Ints, new: Runs, now: Ints) -> tuple[Flags, float]:
    """The new runs that open each system as stored runs did, and how surprising that is.

    They are whole uploads, or the end of the latest. The surprise is −1 unless every system opens
    so and either whole uploads match or the evidence outweighs the search for it.
    """
    bits = surprise(old.system, was)
    stored = pd.Series(old.system).groupby(old.system).indices
    opening, nothing = np.zeros(len(new), dtype=bool), (np.zeros(len(new), dtype=bool), -1.0)
    patterns: dict[bytes, float] = {}
    searched = False
    for system, offered in pd.Series(new.system).groupby(new.system).indices.items():
        if system not in stored:
            continue
        own = stored[system][np.lexsort((old.row[stored[system]], batch[stored[system]]))]
        done = 0
        for block in np.split(own, np.flatnonzero(np.diff(batch[own])) + 1):
            block = block[: len(offered) - done]
            if len(block) and np.array_equal(was[block], now[offered[done : done + len(block)]]):
                done += len(block)
                # Under common random numbers systems share a pattern, which is evidence only once.
                patterns[old.values[:, block].tobytes()] = bits[block].sum()
        if not done:
            done, searched = _shared_end(was[own], now[offered]), True
            if not done:
                return nothing
            patterns[old.values[:, own[-done:]].tobytes()] = bits[own[-done:]].sum() - np.log2(
                len(own)
            )
        opening[offered[:done]] = True
    total = sum(patterns.values())
    return nothing if searched and total < LIKELY_BITS else (opening, total)


def _shared_end(old: Ints, new: Ints) -> int:
    """The length of the longest end of `old` that `new` starts with."""
    starts = np.arange(max(len(old) - len(new), 0), len(old))
    for offset in range(min(len(new), 64)):
        at = starts + offset
        starts = starts[(at >= len(old)) | (old[at.clip(max=len(old) - 1)] == new[offset])]
    ends = (old[start:] for start in starts[:100])
    return next((len(end) for end in ends if np.array_equal(end, new[: len(end)])), 0)


def is_sorted(runs: Runs) -> bool:
    """Whether some output only rises, or only falls, within every system, as after a sort."""
    order = np.argsort(runs.system, kind="stable")
    system = runs.system[order]
    for values in runs.values:
        steps = np.diff(values[order]) * (np.diff(system) == 0)
        varying = np.isin(system, system[1:][steps != 0]).sum()
        if varying >= 10 and (steps.min() >= 0 or steps.max() <= 0):
            return True
    return False
