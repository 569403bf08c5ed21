"""When two runs' numbers are the same, and when that cannot be a coincidence."""

import numpy as np
import pandas as pd

from rsfeas.compiled import Flags, Floats, Ints
from rsfeas.models.files.codes import all_distinct, first_seen, is_first, pair_codes
from rsfeas.models.files.runs import Runs

COINCIDENCE = 1e-3
"""The most chance matches to expect in a whole table among the runs that count as telling."""
CERTAIN_BITS = 30
"""Evidence, as −log₂ of its chance among fresh runs, that shows runs to be repeats."""


def resolution(*parts: Floats) -> Floats:
    """For each output, the last digit's worth in whichever part was saved with fewest digits."""
    size = np.max([np.abs(part).max(axis=1, initial=0) for part in parts], axis=0)
    units = np.max([[_last_digit(values[:2000]) for values in part] for part in parts], axis=0)
    return np.maximum(units, np.maximum(size * 2e-14, 1e-300))


def _last_digit(values: Floats) -> float:
    size = np.abs(values).max(initial=0)
    if size == 0 or (size < 10 and np.all(values == np.round(values))):
        return 0.0  # a few small whole numbers are no sign of rounding
    top = int(np.floor(np.log10(size)))
    if abs(top) > 200:
        return 0.0

    def fits(unit: float | Floats) -> bool:
        return bool(np.all(np.abs(values / unit - np.round(values / unit)) < 1e-3))

    unit = next((10.0**e for e in range(min(top, 0), top - 11, -1) if fits(10.0**e)), 0.0)
    # Spreadsheets keep a number of significant digits, so small values have more decimals.
    scale = 10.0 ** np.floor(np.log10(np.maximum(np.abs(values), size * 1e-30)))
    digits = next((d for d in range(6, 12) if fits(scale * 10.0 ** (1 - d))), None)
    if digits is None:
        return unit
    return max(unit, 10.0 ** (top + 1 - digits), 1e-9 * (size > 1e-3)) if unit < 1 else unit


def agree(first: Floats, second: Floats, units: Floats) -> Flags:
    """For each output and pair of runs, whether one value could be the other rounded."""
    return np.abs(first - second) <= 0.501 * units[:, None]


def exact_labels(runs: Runs) -> Ints:
    """Equal labels for runs of one system with exactly the same values."""
    if any(map(all_distinct, runs.values[:2])):
        return np.arange(len(runs))
    digest = runs.system.astype(np.uint64)
    for values in runs.values:
        digest = pd.util.hash_array(digest, categorize=False) ^ (values + 0.0).view(np.uint64)
    return first_seen(digest.view(np.int64))


def shared_labels(old: Runs, new: Runs, units: Floats) -> tuple[Ints, Ints]:
    """Equal labels for old and new runs of one system whose values agree up to rounding."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    # A few outputs with the most distinct values find the pairs; all of them confirm each pair.
    spread = [len(np.unique(values[:2000])) for values in old.values]
    leading = np.argsort(spread)[::-1][:3]
    labels = [exact_labels(runs) for runs in (old, new)]
    a, b = (
        runs.take(np.unique(own, return_index=True)[1])
        for runs, own in zip((old, new), labels, strict=True)
    )
    trees = [
        KDTree(np.column_stack([runs.system, (runs.values / units[:, None])[leading].T]))
        for runs in (a, b)
    ]
    pairs = trees[0].sparse_distance_matrix(trees[1], 0.501, p=np.inf, output_type="ndarray")
    pairs = pairs[agree(a.values[:, pairs["i"]], b.values[:, pairs["j"]], units).all(axis=0)]
    links = coo_array(
        (np.ones(len(pairs)), (pairs["i"], len(a) + pairs["j"])), (len(a) + len(b),) * 2
    )
    component = connected_components(links, directed=False)[1].astype(np.int64)
    return component[labels[0]], component[len(a) + labels[1]]


def telling(runs: Runs, units: Floats, pairs: float, copies: int = 1) -> Flags:
    """Runs with a value so finely measured that no other run would give it by chance.

    Two values agree by chance about unit / spread of the time, and `pairs` pairs are compared.
    That fails for a value that recurs (more than `copies` times), for a ratio of small counts,
    and for a count times a constant.
    """
    found = np.zeros(len(runs), dtype=bool)
    for values, unit in zip(runs.values, units, strict=True):
        spread = pd.Series(values).groupby(runs.system).transform("std").to_numpy()
        fine = ~found & (pairs * unit < COINCIDENCE * spread)
        if fine.any():
            ties = pair_codes(runs.system, values.view(np.int64))
            fine &= ~_is_stepped(runs.system, values, unit)
            fine[fine] = ~_is_simple_ratio(values[fine], unit)
            recurs = np.bincount(ties)[ties] > copies
            # One value may be what happens when nothing fails; more show a discrete output.
            if np.bincount(runs.system[fine & recurs & is_first(ties)]).max(initial=0) < 2:
                found |= fine & ~recurs
    return found


def _is_stepped(system: Ints, values: Floats, unit: float) -> Flags:
    """Whether the run's system has three or more values, all a few equal steps apart."""
    groups = pd.Series(values).groupby(system)
    low, high = (groups.transform(end).to_numpy() for end in ("min", "max"))
    inner = (low < values) & (values < high)
    span = (high - low)[inner]
    stepped = _is_simple_ratio((values - low)[inner] / span, 2 * unit / span)
    size = system.max() + 1
    on, off = (np.bincount(system[inner], flags, size) > 0 for flags in (stepped, ~stepped))
    return (on & ~off)[system]


def _is_simple_ratio(values: Floats, unit: float | Floats) -> Flags:
    """Whether a continued fraction reaches the value far sooner than it would by chance."""
    most = np.sqrt(0.02 / unit)
    simple = np.zeros(len(values), dtype=bool)
    rest, before, denominator = values % 1, np.zeros(len(values)), np.ones(len(values))
    with np.errstate(all="ignore"):
        while (within := (denominator <= most) & ~simple).any():
            scaled = values * denominator
            simple |= within & (np.abs(scaled - np.round(scaled)) <= unit * denominator)
            term, rest = np.divmod(1 / rest, 1)
            before, denominator = denominator, term * denominator + before
    return simple


def surprise(system: Ints, labels: Ints) -> Floats:
    """Each run's −log₂ chance of being drawn again, going by its system's own frequencies."""
    return np.log2(np.bincount(system)[system] / np.bincount(labels)[labels])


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
