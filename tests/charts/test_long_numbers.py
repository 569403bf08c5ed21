"""Axes whose numbers run into the millions."""

import re

import rsfeas
from rsfeas.charts.verdict_map import verdict_map


def drawn(unit):
    systems = [{"s": s * unit, "S": up_to * unit} for s in range(3, 9) for up_to in (19, 22)]
    model = rsfeas.Model(lambda system, rng: {"late": 0}, systems)
    study = rsfeas.Study(model, {"late": rsfeas.Chance("late", above=0)})
    return re.findall(r">([\d,]+)</text>", verdict_map(model, study.known_at({"late": 0.1})))


def test_long_numbers_are_thinned_and_short_ones_are_not():
    assert drawn(1) == [*"345678", "19", "22"]
    assert drawn(10**6) == [f"{millions},000,000" for millions in (3, 5, 7, 19, 22)]
