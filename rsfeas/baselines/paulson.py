"""Paulson's procedure with λ = ε/2: the triangle of KN, from a looser bound on the error."""

from rsfeas.baselines.kn import KN


class Paulson(KN):
    error_factor = 1
