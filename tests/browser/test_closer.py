"""A percentile's slider, and a closer look that changes the pick."""

from playwright.sync_api import expect

import rsfeas
from benchmarks.sections.durability import dashboard
from tests.browser.harness import go_to, idle
from tests.browser.test_explore import by_hand, enter, expect_answer, press
from tests.browser.test_model import box, choose, fill, says

CLINIC = """
import pathlib, time
import rsfeas

SLOW = pathlib.Path(__file__).with_name("slow")

def simulate(staff, rng):
    if SLOW.exists():
        time.sleep(0.001)
    return {"late": rng.random() < staff["risk"], "cost": rng.normal(1500 * staff["nurses"], 100)}

risks = {2: 0.6, 3: 0.185, 4: 0.02}
model = rsfeas.Model(
    simulate,
    {f"{nurses} nurses": {"nurses": nurses, "risk": risk} for nurses, risk in risks.items()},
    constraints={"late": rsfeas.Chance("late", above=0, label="chance of a long wait")},
    limits={"late": 0.2},
    objective=rsfeas.Minimize("cost", tolerance=200),
)
"""


def test_a_percentile_is_composed_and_its_cut_off_slides(server, visit):
    page = visit(f"{server.url}/model")
    choose(page, "Limit 1 kind", "The percentile")
    fill(page, "Limit 1 value", "1400")
    says(page, "95th percentile of total cost at most €1,400.")
    press(page, "Ask this question")

    model = rsfeas.load_model("inventory77")
    constraints = {"total cost": rsfeas.Percentile("total_cost", 0.95)}
    constraints["stockout"] = model.question.constraints["stockout"]
    study = rsfeas.Study.from_model(model, constraints=constraints)
    limits = {"total cost": 1400, "stockout": 0.05}
    press(page, "Run pass")
    expect_answer(page, first := study.screen(limits))
    by_hand(page)

    page.get_by_role("slider", name="total cost limit").press("PageUp")
    idle(page)
    limits["total cost"] = float(box(page, "Exact total cost limit").input_value().strip("€"))
    assert limits["total cost"] > 1400
    expect_answer(page, study.known_at(limits))
    press(page, "Run pass")
    expect_answer(page, moved := study.screen(limits))
    assert set(moved.feasible) > set(first.feasible)
    says(page, "no verdict in this study is wrong. That is proven.")


def test_a_slow_model_names_its_close_call_and_looks_closer_when_asked(
    visit, start_server, tmp_path
):
    (tmp_path / "clinic.py").write_text(CLINIC)
    (tmp_path / "slow").touch()
    page = visit(start_server(dashboard(tmp_path / "clinic.py")).url)
    press(page, "Find the cheapest")
    says(page, "Choose 4 nurses: the cheapest system found, to within 200.")
    says(page, "too close to a limit: 3 nurses, which might save about 1,500.")
    expect(page.get_by_text("A closer look narrows")).to_contain_text("more replications, or")
    (tmp_path / "slow").unlink()
    press(page, "Look closer")
    says(page, "Choose 3 nurses: the cheapest system found, to within 50.")
    says(page, "A closer look changed the pick, which at first was 4 nurses.")
    page.reload()
    idle(page)
    go_to(page, "Review")
    says(page, "Choose 3 nurses: the cheapest system found, to within 50.")
    expect(page.get_by_text("too close to a limit")).to_have_count(0)


def test_a_quick_model_looks_closer_unasked(page):
    study, limits = rsfeas.Study.from_file("inventory77"), {"overrun": 0.03, "stockout": 0.2}
    first, closer = study.best(limits), study.look_closer(limits)
    assert closer.best in [call.system for call in first.close_calls]
    enter(page, "Exact overrun limit", "3")
    enter(page, "Exact stockout limit", "20")
    press(page, "Find the cheapest")
    says(page, f"A closer look changed the pick, which at first was {first.best}.")
    says(page, f"Choose {closer.best}: the cheapest policy found, to within €1.25.")
