"""A currency shows on every cost and on nothing else, and no result depends on it."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rsfeas
from rsfeas import Chance, InputError, Mean, Minimize, Percentile, Ratio, Study
from rsfeas.criteria import limit_words, money
from rsfeas.models.inventory import InventoryModel
from rsfeas.models.loading import sample_models
from rsfeas.models.model_file import model_file_text, read_model_file
from rsfeas.report.sheets import verdicts_excel
from rsfeas.review import notes, price, what_if_notes
from rsfeas.review.what_if_notes import Subject
from rsfeas.wording import sentences

LIMITS = {"overrun": 0.1, "stockout": 0.2}
FIXTURES = Path(__file__).parents[1] / "fixtures"


def sample(currency):
    return InventoryModel(rsfeas.load_model("inventory77").spec.changed(currency=currency))


def reloaded(study, **options):
    study.save(file := io.BytesIO())
    return Study.load(file, **options)


def shop(system, rng):
    sold = 1.0 + rng.poisson(20)
    return {"spend": 100 * system + rng.normal(), "sold": sold, "takings": 3 * sold}


@pytest.mark.parametrize(
    ("value", "currency", "written"),
    [
        (1400, "€", "€1,400"),
        (-2.5, "$", "-$2.50"),
        (-1400, "CHF", "-CHF 1,400"),
        (0.125, "R$", "R$0.125"),
        (-0.0, "£", "£0"),
        (12, "kr.", "kr. 12"),
        (-2.5, "", "-2.5"),
    ],
)
def test_amounts_are_written_as_money(value, currency, written):
    assert money(value, currency) == written


@pytest.mark.parametrize("currency", ["€", "$", "CHF", "kr.", "R$", "円", "e"])
def test_a_limit_reads_back_as_it_is_shown_or_typed(currency):
    limit, rng = Mean("cost", 1, currency=currency), np.random.default_rng(1)
    for value in (rng.normal(size=50) * 10.0 ** rng.integers(-1, 7, 50)).round(2):
        shown = limit.format(value, 12).replace(",", "")
        for typed in (shown, f"{value} {currency}", f" {currency.lower()} {value}", str(value)):
            assert sentences.read_threshold("cost", limit, typed) == value


@pytest.mark.parametrize("typed", ["$5", "€", "€5€", "5€5", "€1,400"])
def test_another_currency_or_an_unclear_amount_is_refused(typed):
    with pytest.raises(InputError, match="The threshold for 'cost'"):
        sentences.read_threshold("cost", Mean("cost", 1, currency="€"), typed)


@pytest.mark.parametrize("given", ["dollars", "=A1", "<b>", "$$", "1€", "a b", "%", ".", 5, ["€"]])
def test_what_is_no_symbol_or_code_is_refused(given):
    for build in (lambda: Minimize("cost", 1, currency=given), lambda: sample(given)):
        with pytest.raises(InputError, match="A currency is a symbol or a code of at most 6"):
            build()


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ("", "chance of cost above €12"),
        ("12 months cost more than 12", "12 months cost more than €12"),
        ("cost over 12 months is above 12 a unit", "cost over 12 months is above €12 a unit"),
        ("cost > 12, or worse", "cost > €12, or worse"),
        *((one, one) for one in ("over €12", "over 12 euros", "over 12.5", "over 120", "over 12%")),
    ],
)
def test_only_the_cut_off_in_a_label_gains_the_currency(label, words):
    chance = Chance("cost", above=12, label=label, currency="€")
    assert limit_words(chance, 0.05) == f"{words} at most 5%"


def test_an_inventory_models_costs_alone_are_money():
    asked = {
        "bad year": Percentile("holding_cost", 0.9),
        "each": Ratio("total_cost", "units_demanded", 0.1),
        "part": Ratio("holding_cost", "total_cost", 0.1),
        "stock": Mean("average_stock", 1),
        "fill": Mean("fill_rate", 0.01, at_least=True),
    }
    constraints = Study(sample("£"), asked).settings.constraints
    assert [one.format(1) for one in constraints.values()] == ["£1", "£1", "1", "1", "100%"]
    with pytest.raises(InputError, match="'average_stock' is not a cost"):
        Study(sample(""), objective=Minimize("average_stock", 1, currency="£"))


def test_a_python_models_output_has_one_currency_wherever_it_is_stated():
    model, goal = rsfeas.Model(shop, [1, 2]), Minimize("spend", 5, currency="kr")
    asked = {"spend": Mean("spend", 1, between=(-50, 900)), "sold": Mean("sold", 1)}
    study = Study(model, asked | {"margin": Ratio("spend", "takings", 0.1)}, goal)
    assert [one.format(2) for one in study.settings.constraints.values()] == ["kr 2", "2", "2"]
    pick = study.best({"spend": 150})
    assert "is below kr 150" in pick.promise and "between -kr 50 and kr 900" in pick.promise
    read_only = reloaded(study).in_currency("$")
    assert read_only.known_best({"spend": 150}).promise.startswith(pick.promise.replace("kr ", "$"))
    assert study.in_currency("$", ["takings"]).settings.currencies == {"takings": "$"}
    with pytest.raises(InputError, match="'spend' is in € and also in kr"):
        Study(model, {"spend": Mean("spend", 1, currency="€")}, goal)
    with pytest.raises(InputError, match="Say which outputs"):
        Study(model, asked).in_currency("$")


def test_the_model_file_has_the_key_only_if_it_is_given():
    plain = model_file_text(sample("").spec)
    assert "currency" not in plain and read_model_file(plain.encode()).currency == ""
    assert read_model_file(model_file_text(sample("zł").spec).encode()) == sample("zł").spec
    with pytest.raises(InputError, match="Give the currency once, at the top"):
        read_model_file(f'{sample_models()["inventory77"].read_text()}currency = "$"'.encode())


def test_no_draw_seed_or_answer_depends_on_it():
    plain, priced = (Study.from_model(sample(one)) for one in ("", "¥"))
    picks = [one.best(LIMITS) for one in (plain, priced)]
    assert (
        "¥5 or more" in picks[1].promise and picks[1].promise.replace("¥", "") == picks[0].promise
    )
    assert plain.data().equals(priced.data()) and plain.model.describe() == priced.model.describe()
    assert plain.restarted().settings.seed == priced.restarted().settings.seed
    assert not plain.is_new_question(objective=replace(plain.settings.objective, currency="$"))
    assert priced.restarted().settings.currencies == priced.settings.currencies


@pytest.mark.parametrize(("before", "after"), [("", "$"), ("€", "CHF"), ("€", "")])
def test_changing_it_keeps_the_decision_the_price_and_the_what_if(before, after):
    study = Study.from_model(sample(before))
    pick = study.best(LIMITS)
    tried = rsfeas.what_if(study, pick.best, LIMITS, [{"holding": 0.2}], runs=300)
    study.notes |= {
        notes.DECISION: notes.decision_note(study, pick.best, LIMITS, ""),
        notes.PRICE: price.with_pair(study, "overrun", [0.05, 0.3]),
        what_if_notes.RESULTS: what_if_notes.results_note(tried),
    }
    changed = reloaded(study.in_currency(after))
    assert changed.passes == study.passes and changed.known_best(LIMITS).certified
    assert changed.guarantee(LIMITS, picking=True) == study.guarantee(LIMITS, picking=True)
    decided = notes.decision(changed)
    assert decided.limits == LIMITS and f"more than {money(1400, after)} at" in decided.words
    assert price.has_chosen_pair(changed, "overrun")
    kept = what_if_notes.kept(changed, Subject(pick.best, LIMITS, ""))
    cost = kept.findings.scenarios[0].measure
    assert kept.summary().rows[1][-1] == f"about {money(round(cost), after)}"


def test_a_saved_study_resumes_in_the_currency_that_was_last_given(tmp_path):
    path, made = tmp_path / "study.rsfeas", Study.from_model(sample(""))
    made.best(LIMITS)
    made.save(path)
    for given, shown in (("$", "$"), ("", "$"), ("£", "£")):
        study = Study.from_model(sample(given)).autosave(path)
        study.saver.close()
        assert study.passes == made.passes and f"by {shown}5 or" in study.best(LIMITS).promise
        assert Study.load(path, sample("kr")).settings.objective.currency == shown


def test_a_limit_on_money_stays_a_number_in_the_workbook():
    study, limits = Study.from_file("inventory30"), {"stockout": 0.05, "cost": 120}
    study.best(limits)
    plain, priced = (
        pd.read_excel(
            io.BytesIO(verdicts_excel(study.in_currency(one), limits)), None, engine="openpyxl"
        )
        for one in ("", "$")
    )
    verdicts = priced["Verdicts"]
    assert verdicts.drop(columns="currency").equals(plain["Verdicts"])
    assert (verdicts.currency == "$").equals(verdicts.constraint == "cost")
    assert priced["Price"].Constraint.tolist() == ["stockout", "cost ($)"]
    assert priced["Summary"].to_numpy().tolist() == plain["Summary"].to_numpy().tolist()
    assert ["($)" in one for one in priced["Summary"]][2:] == [False, True, True, False]


def test_a_released_study_opens_with_none_and_can_be_given_one():
    study = Study.load(FIXTURES / "inventory-v1.rsfeas")
    assert not study.settings.currencies
    priced = reloaded(study.in_currency("€"))
    assert priced.settings.currency_of("total_cost") == "€" and not priced.read_only
    assert (priced.settings, priced.passes) == (study.settings, study.passes)
    for past in study.passes:
        assert priced.known(past.thresholds).verdicts.equals(study.known(past.thresholds).verdicts)


def test_a_study_of_fidelities_resumes_under_another_currency(tmp_path):
    def started(currency):
        goal = Minimize("spend", 5, currency=currency)
        model = rsfeas.FidelityModel([shop, shop], [1, 2], [1, 5], goal)
        return rsfeas.SelectionStudy.of(model).autosave(tmp_path / "study.rsfeas")

    first = started("")
    first.run()
    first.study.saver.close()
    again = started("€")
    again.study.saver.close()
    assert again.study.replications == first.study.replications
    assert "by €5 or more" in again.pick.promise
