"""Positions and the decision: keeping them, reading them back, and comparing them."""

import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rsfeas
from rsfeas.report.sheets import verdicts_csv
from rsfeas.review import comparison, notes
from rsfeas.review.notes import Position
from rsfeas.review.price import noted_price
from rsfeas.review.settling import settle_questions


def put(study, *position, replacing=None):
    study.notes["positions"] = notes.with_position(study, Position(*position), replacing)


def test_add_edit_remove_and_save(inventory):
    put(inventory, "Finance", {"overrun": 0.03}, "No surprises")
    put(inventory, "Sales", {"stockout": 0.1})
    put(inventory, "Operations", {"stockout": 0.2})
    put(inventory, " The  board ", {"overrun": 0.04}, replacing="Finance")
    inventory.notes["positions"] = notes.without_position(inventory, "Sales")
    inventory.save(file := io.BytesIO())
    assert notes.positions(rsfeas.Study.load(file)) == [
        Position("The board", {"overrun": 0.04}),
        Position("Operations", {"stockout": 0.2}),
    ]


@pytest.mark.parametrize(
    ("position", "cause"),
    [
        ((" ", {"late": 0.1}), "a name"),
        (("Finance", {"late": 0.1}), "already"),
        (("All together", {"late": 0.1}), "strictest"),
        ((" ALL\u00a0 to\u200bgether!", {"late": 0.1}), "strictest"),
        (("New", {}), "at least one limit"),
        (("New", {"late": 5}), "0.05 means 5%"),
        (("New", {"late": 0.1}, "x" * 2001), "at most 2,000"),
    ],
)
def test_a_bad_position_is_refused(ladder, position, cause):
    put(study := ladder(), "Finance", {"late": 0.2})
    with pytest.raises(rsfeas.InputError, match=cause):
        put(study, *position)


def test_a_limit_that_fits_no_constraint_is_reported_and_kept(ladder):
    put(study := ladder(("late", "fill")), "Finance", {"late": 0.2, "fill": 92})
    edited = study.revised(constraints={"late": study.settings.constraints["late"]})
    put(edited, "Sales", {"late": 0.1})
    assert notes.positions(edited)[0] == Position("Finance", {"late": 0.2}, "", ("fill",))
    assert edited.notes["positions"][0]["limits"]["fill"] == 92


def test_a_decision_keeps_the_words_of_its_day(ladder):
    study = ladder()
    study.notes["decision"] = notes.decision_note(study, "System 4", {"late": 0.05}, "Agreed")
    assert "it is undecided" in comparison.decision_words(study, notes.decision(study))
    edited = study.revised(constraints={"late": rsfeas.Chance("waste", above=0)})
    words = comparison.decision_words(edited, notes.decision(edited))
    assert "chance of late above 0 at most 5%. The study's constraints have changed" in words


def test_saved_positions_named_like_all_of_them_are_told_apart(ladder):
    study, names = ladder(), ["All together", "All  together", "all together"]
    study.notes["positions"] = [{"name": name, "limits": {"late": 0.1}} for name in names]
    shown = [one.position.name for one in comparison.compare(study)]
    assert shown == [
        "Position “All together”",
        "Position “All together” (2)",
        "Position “all together”",
        "All together",
    ]
    put(study, "Board", {"late": 0.2}, replacing=shown[1])
    assert [one.name for one in notes.positions(study)] == [shown[0], "Board", shown[2]]


KEYS = st.sampled_from(
    [
        *("name", "limits", "note", "system", "terms", "overrun", "stockout"),
        *("earlier", "withdrawn", "pairs", "ends", "of"),
    ]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3) | st.just(0.1),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)


@pytest.mark.slow
@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(JSON, JSON)
def test_any_notes_can_be_read(one, other):
    study = rsfeas.Study.from_file("inventory77")
    entries = [one, {"name": "A", "limits": other, "note": one}]
    study.notes = {"positions": entries, "decision": other, "limits": one, "thresholds": other}
    assert "A" in [position.name for position in notes.positions(study)]
    comparison.rows(study, comparison.compare(study))
    for decided in notes.decisions(study):
        assert comparison.decision_words(study, decided).startswith("Decided")
    pair = {"of": study.settings.constraints["overrun"].words, "ends": one}
    for noted in (other, {"name": "overrun", "pairs": {"overrun": pair}}):
        study.notes["price"] = noted
        assert not noted_price(study, {"overrun": 0.05, "stockout": 0.05}).is_answered
    assert verdicts_csv(study).count(b"\n") > 77


def test_what_satisfies_all_against_the_current_system(ladder):
    study = ladder(("late", "fill"))
    study.model.current = "System 2"
    put(study, "Finance", {"late": 0.058, "fill": 90.5})
    put(study, "Operations", {"fill": 93.5})
    outcomes = comparison.compare(study)
    assert outcomes[-1].position.limits == {"late": 0.058, "fill": 93.5}
    assert comparison.common_ground(study, outcomes).startswith("No system is cleared yet")

    settle_questions(study, [one.position.limits for one in outcomes], picks_only=False)
    finance, operations, both = outcomes = comparison.compare(study)
    assert not any(one.is_open for one in outcomes)
    shared = set(finance.answer.feasible) & set(operations.answer.feasible)
    assert set(both.answer.feasible) == shared == {"System 5", "System 6"}
    assert comparison.common_choice(study, outcomes).startswith("At those limits, choose System 5")
    rows = {label: cells for label, *cells in comparison.rows(study, outcomes)}
    assert rows["Against the current system"] == ["about 62 more", *["about 93 more"] * 2]
    assert rows["The current system, System 2"] == ["not cleared"] * 3
