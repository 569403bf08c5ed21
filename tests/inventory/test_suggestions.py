import pytest

from rsfeas import InputError
from rsfeas.models.inventory import InventoryModel, suggest_policies, suggest_question

COSTS = {"order": 32, "unit": 3, "holding": 1, "shortage": 9}
CASES = {
    "slow mover": {
        "demand": {"kind": "history", "values": [0] * 46 + [1, 1, 1, 2]},
        "lead_time": 1,
    },
    "lumpy": {"demand": {"kind": "history", "values": [0] * 20 + [1, 2, 5, 40]}, "lead_time": 2},
    "fractions": {"demand": {"kind": "gamma", "mean": 0.03, "sd": 0.02}},
    "large and steady": {
        "demand": {"kind": "normal", "mean": 1e5, "sd": 3e3},
        "lead_time": 4,
        "costs": COSTS | {"order": 2e5},
    },
    "every option": {
        "demand": {"kind": "negative_binomial", "mean": 50, "sd": 30, "seasonal_factors": [1, 2]},
        "lead_time": [1, 4],
        "review_period": 2,
        "unmet_demand": "lost",
        "case_pack": 12,
        "warm_up": 6,
    },
    "no costs": {"demand": {"kind": "poisson", "mean": 25}, "costs": {}},
}


def suggested(data, kind="s_S"):
    data = {"horizon": 12, "costs": COSTS} | data
    return InventoryModel(data | {"policies": suggest_policies(data, kind)})


@pytest.mark.parametrize("kind", ["s_S", "r_Q", "base_stock"])
@pytest.mark.parametrize("case", CASES)
def test_some_suggested_policy_is_safe_and_meets_the_suggested_limits(case, kind):
    model = suggested(CASES[case], kind)
    assert (12 if kind == "base_stock" else 40) <= len(model.names) <= 110
    question = model.spec.asking(suggest_question(model.spec)).question
    assert question.limits["stockout"] == 0.05 and question.objective.tolerance > 0
    samples = [model.sample(name, 2000) for name in model.names]
    assert min((sample.stockout_periods > 0).mean() for sample in samples) < 0.007
    assert any(
        all(
            chance.happened(sample[chance.output]).mean() < 0.7 * question.limits[name]
            for name, chance in question.constraints.items()
        )
        for sample in samples
    )


# The optimal policies of Zheng and Federgruen (1991).
@pytest.mark.parametrize(("mean", "s", "S"), [(10, 6, 40), (21, 15, 65), (64, 55, 74)])
def test_the_grid_brackets_the_known_optimum(mean, s, S):
    costs = {"order": 64, "holding": 1, "shortage": 9}
    demand = {"kind": "poisson", "mean": mean}
    model = suggested({"horizon": 60, "warm_up": 20, "demand": demand, "costs": costs})
    optimum = model.spec.changed(policies={"listed": [{"s": s, "S": S}]})
    least = InventoryModel(optimum).sample(f"s={s}, S={S}").total_cost.mean()
    assert min(model.sample(name).total_cost.mean() for name in model.names) < 1.01 * least
    assert model.axes["S"].min() <= S <= model.axes["S"].max()


def test_a_new_grid_keeps_the_current_policy():
    policies = {"current": {"s": 1, "S": 99}, "reorder_when": "below"}
    model = suggested(CASES["slow mover"] | {"policies": policies})
    assert (model.current, model.spec.policies.reorder_when) == ("s=1, S=99", "below")


def test_an_unavoidable_stockout_turns_the_question_to_fill_rate():
    model = suggested(
        {"demand": {"kind": "poisson", "mean": 9}, "starting_stock": 0, "lead_time": 1}
    )
    limit = suggest_question(model.spec).limits["fill"]
    assert limit < max(model.sample(name).fill_rate.mean() for name in model.names) < limit + 0.12


def test_bad_input_names_its_cause():
    with pytest.raises(InputError, match="demand is missing"):
        suggest_policies({"horizon": 12})
    with pytest.raises(InputError, match="kind of policy"):
        suggested(CASES["lumpy"], "sS")
