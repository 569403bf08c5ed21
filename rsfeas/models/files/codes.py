"""Whole-number codes for groups of rows, numbered in order of first appearance."""

import numpy as np
import pandas as pd

from rsfeas.compiled import Flags, Ints


def first_seen(keys: Ints, possible: float = np.inf) -> Ints:
    """A code for each distinct key, of which there are at most `possible`."""
    if possible >= len(keys):
        # Often all are distinct, which a sort shows much sooner than a hash table.
        ordered = np.sort(keys)
        if np.all(ordered[1:] != ordered[:-1]):
            return np.arange(len(keys))
    return pd.factorize(keys, size_hint=int(min(possible, 4096)))[0]


def pair_codes(first: Ints, second: Ints) -> Ints:
    """A code for each distinct pair, where `first` already holds codes."""
    codes, distinct = pd.factorize(second, size_hint=4096)
    return first_seen(first * len(distinct) + codes, (first.max(initial=0) + 1) * len(distinct))


def is_first(codes: Ints) -> Flags:
    """Where each code appears for the first time."""
    first = np.ones(len(codes), dtype=bool)
    first[1:] = codes[1:] > np.maximum.accumulate(codes)[:-1]
    return first


def occurrence(labels: Ints) -> Ints:
    """How many earlier entries have the same label."""
    return pd.Series(labels).groupby(labels, sort=False).cumcount().to_numpy()
