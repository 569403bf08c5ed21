"""What a claim rests on. No method can bound the mean of an output of which nothing is known."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from rsfeas.criteria.average import Average
from rsfeas.criteria.criterion import Criterion


class Assumption(NamedTuple):
    words: str
    """A clause that can follow "it assumes that"."""
    suffices: bool = False
    """Whether the claim is proven once this is granted, and not merely approximate."""


def within_range(average: Average) -> Assumption:
    assert average.between is not None
    least, most = (average.amount(end, 12) for end in average.between)
    return Assumption(f"{average.output_words} always lies between {least} and {most}", True)


def roughly_normal(average: Average) -> Assumption:
    return Assumption(f"{average.output_words} is roughly normal from run to run")


def nothing_rarer(criterion: Criterion, rarest: float) -> Assumption:
    runs = math.floor(1 / rarest + 1e-6)
    runs -= runs % 10 ** max(len(str(runs)) - 2, 0)
    return Assumption(
        f"no outcome rarer than 1 in {runs:,} runs matters to {criterion.output_words}"
    )


def one_signed(average: Average, sign: int) -> Assumption:
    side = "negative" if sign > 0 else "positive"
    return Assumption(f"{average.output_words} never turns {side} where it has not yet been so")


def is_proven(assumptions: Iterable[Assumption]) -> bool:
    return all(assumption.suffices for assumption in assumptions)


def basis_words(assumptions: Iterable[Assumption]) -> str:
    """A sentence to follow a claim."""
    distinct = list(dict.fromkeys(assumptions))
    clauses = ", and that ".join(assumption.words for assumption in distinct)
    if not is_proven(distinct):
        return f"That is approximate, and assumes that {clauses}."
    return f"That is proven, given that {clauses}." if distinct else "That is proven."
