"""The Review page's script on studies of unusual shapes. Browser tests cover the usual ones."""

import numpy as np
import pandas as pd
import pytest

import rsfeas


@pytest.fixture
def settled_page(review):
    def open_and_settle(study, limits):
        shown = review(study, limits, unasked=False)
        assert not study.replications
        return shown.press("Settle this region").page

    return open_and_settle


def region_button(page):
    return next(button for button in page.button if button.label == "Settle this region")


def test_three_constraints_and_no_objective(ladder, settled_page):
    study = ladder(("late", "fill", "waste"), None)
    page = settled_page(study, {"late": 0.2, "fill": 92.5, "waste": 0.3})
    assert "cleared" in page.subheader[0].value
    assert study.passes[-1].thresholds["waste"] == [0.3]
    next(box for box in page.selectbox if box.label == "Across").select("waste").run()
    assert not page.exception


def test_mpb_says_that_the_map_is_not_covered(ladder, settled_page):
    page = settled_page(ladder(method="mpb-bn"), {"late": 0.2})
    assert "MPB covers only" in page.warning[0].value


def test_a_spent_budget_is_shown(ladder, settled_page):
    page = settled_page(ladder(budget=100), {"late": 0.05})
    assert "budget" in page.warning[0].value


def test_when_nothing_is_cleared_it_says_what_to_relax(ladder, settled_page):
    page = settled_page(ladder(("fill",)), {"fill": 120})
    assert page.subheader[0].value.startswith("No system can be cleared")
    assert any("binds" in line.value for line in page.markdown)


def test_a_table_that_has_run_out(settled_page, tmp_path):
    rng, level = np.random.default_rng(1), np.repeat(np.arange(3), 12)
    runs = pd.DataFrame({"design": level, "wait": rng.normal(level), "cost": rng.normal(-level)})
    runs.to_csv(tmp_path / "runs.csv", index=False)
    model = rsfeas.read_replications(tmp_path / "runs.csv", system="design")
    study = rsfeas.Study(model, {"wait": rsfeas.Mean("wait", 0.1)}, rsfeas.Minimize("cost", 1))
    page = settled_page(study, {"wait": 1})
    assert region_button(page).disabled
    assert any("more runs than the table has" in line.value for line in page.caption)


def test_an_undecided_price_is_not_quoted(ladder, review):
    (study := ladder(("late",), None)).screen({"late": 0.5})
    shown = review(study, {"late": 0.5}, unasked=False)
    assert shown.page.subheader[0].value.startswith("6 of 6 systems are cleared")
    assert "**The price of caution:** It is still undecided." in shown.said
