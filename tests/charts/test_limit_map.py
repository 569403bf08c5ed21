"""Review's two pictures, read back from their shapes."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest

import rsfeas
from rsfeas.charts import theme
from rsfeas.charts.limit_map import count_bands, limit_map_chart
from rsfeas.charts.price import price_chart

LIMITS = {"overrun": 0.1, "stockout": 0.3}
AXES = {"overrun": [0.01, 0.05, 0.1, 0.2, 0.5], "stockout": [0.01, 0.1, 0.3, 0.5]}


@pytest.fixture(scope="module")
def study():
    study = rsfeas.Study.from_file("inventory77")
    for stockout in (0.3, 0.1):
        study.best(LIMITS | {"stockout": stockout})
    return study


def parsed(markup):
    return ElementTree.fromstring(f"<div>{markup}</div>")


def edges(box):
    x, y, width, height = (float(box.get(key)[:-1]) for key in ("x", "y", "width", "height"))
    return x, y, x + width, y + height


def fills_under(drawing, cell):
    """The fill and opacity of each area that holds the middle of this cell."""
    x, y = np.reshape(edges(cell), (2, 2)).mean(axis=0)
    return {
        (area.get("fill"), area.get("opacity"))
        for area in drawing.iterfind(".//g[@shape-rendering]")
        for left, top, right, bottom in map(edges, area)
        if left < x < right and top < y < bottom
    }


def test_each_cell_has_the_shade_that_the_legend_gives_its_count(study):
    found = rsfeas.limit_map(study, AXES)
    drawing = parsed(limit_map_chart(study.model, found, LIMITS))
    keys = {
        "".join(key.itertext()): (swatch.get("fill"), swatch.get("opacity"))
        for key in drawing.iter("span")
        for swatch in key.iterfind("svg/rect")
    }
    cells = drawing.findall(".//rect[@data-cell]")
    assert len(cells) == 20 and len(keys) >= 5
    for cell in cells:
        row, column = divmod(int(cell.get("data-cell")), 5)
        assert edges(cell)[:2] == (20 * column, 75 - 25 * row)
        answer = study.known_at(
            {"overrun": AXES["overrun"][column], "stockout": AXES["stockout"][row]}
        )
        cleared, expected = len(answer.feasible), set()
        for words, fill in keys.items():
            if ends := list(map(int, re.findall(r"\d+", words))):
                expected |= {fill} if ends[0] <= cleared <= ends[-1] else set()
        expected |= {keys["Undecided"]} if answer.undecided else set()
        expected |= {keys["None cleared"]} if answer.all_ruled_out else set()
        assert expected and fills_under(drawing, cell) == expected
        assert f"\n{cleared} cleared" in cell.findtext("title")


@pytest.mark.parametrize("most", [0, 1, 5, 6, 42, 50, 999, 20_000])
def test_a_few_bands_hold_every_count_once(most):
    bands = count_bands(most)
    counts = [count for least, last in bands for count in range(least, last + 1)]
    assert counts == list(range(1, most + 1)) and len(bands) <= 5


def test_the_steps_stand_at_the_picks_costs_on_the_axis(study):
    price = rsfeas.price_of_caution(study, LIMITS, "stockout", 0.1)
    drawing = parsed(price_chart(study.model, price))
    ticks = [one for one in drawing.iter("text") if one.get("text-anchor") == "end"]
    heights = [float(one.get("y")[:-1]) for one in ticks]
    axis = np.polyfit(heights, [float(one.text.replace(",", "")) for one in ticks], 1)
    lines = drawing.findall(f".//polyline[@stroke='{theme.FEASIBLE}']")
    points = [point.split(",") for line in lines for point in line.get("points").split()]
    xs, ys = np.array(points, dtype=float).T
    for limit in (0.1, 0.3):
        cell = drawing.findall(".//rect[@data-cell]")[
            price.line.axes["stockout"].searchsorted(limit)
        ]
        left, _, right, _ = edges(cell)
        pick = study.model.index(study.known_best(LIMITS | {"stockout": limit}).best)
        drawn = np.polyval(axis, np.interp((left + right) / 2, xs, ys))
        assert drawn == pytest.approx(study.objective_means()[pick], abs=0.2)
