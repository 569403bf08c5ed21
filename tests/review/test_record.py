"""What a meeting types and chooses on the Review page is kept, and is what the page then shows."""

import io

import numpy as np
import pytest

import rsfeas
from rsfeas.review import comparison, notes, steps
from rsfeas.review.notes import Position
from rsfeas.review.price import noted_price

LIMITS = {"late": 0.1, "fill": 92.5}
WHY = "What was decided"


@pytest.fixture
def study(ladder):
    study = ladder(("late", "fill"))
    study.screen(LIMITS)
    study.best(LIMITS)
    return study


def reopened(study):
    study.save(file := io.BytesIO())
    return rsfeas.Study.load(file, study.model)


def put(study, *position, **more):
    study.notes["positions"] = notes.with_position(study, Position(*position, **more))


def test_the_price_pair_is_saved_and_is_the_one_on_the_page(study, review):
    shown = review(study, LIMITS).put("selectbox", "Limit to price", "fill")
    values = noted_price(study, LIMITS).line.axes["fill"]
    pair = tuple(float(values[np.abs(values - near).argmin()]) for near in (92.4, 94.4))
    shown.put("select_slider", "Compare these", pair)
    again = review(reopened(study), {"late": 0.2, "fill": 91.5})
    price = noted_price(again.study, again.workspace.limits)
    assert (price.name, price.loose, price.tight) == ("fill", *pair)
    assert price.words.endswith("costs about 62 more.") and price.words in again.said
    assert again.widget("select_slider", "Compare these").value == pair
    again.press("Let this pair follow")
    assert noted_price(again.study, again.workspace.limits).loose == 91.5


def test_editing_the_note_changes_nothing_else(study, review):
    shown = review(study, LIMITS, unasked=False)
    assert shown.widget("selectbox", "The system").value == "System 4"
    shown.put("selectbox", "The system", "System 6").put("text_area", WHY, "Safset")
    shown.press("Record the decision")
    again = review(reopened(study), {"late": 0.3}).press("Edit the note")
    again.put("text_area", WHY, "Safest").press("Save the note")
    [decided] = notes.decisions(again.study)
    assert (decided.system, decided.limits, decided.note) == ("System 6", LIMITS, "Safest")
    assert "Its note was edited on" in again.said


def test_a_released_decision_is_kept_when_it_is_replaced_and_a_withdrawal_is_undone(study, review):
    terms = "chance of late above 0 at most 20%"
    released = {"system": "System 5", "limits": {"late": 0.2}, "terms": terms, "note": "First"}
    study.notes["decision"] = released | {"date": "2026-03-01"}
    shown = review(study, LIMITS, unasked=False)
    assert f"Decided on 2026-03-01: System 5, with {terms}. On the present" in shown.said
    shown.press("Record another").put("text_area", WHY, "Second").press("Replace the decision")
    record = notes.decisions(study)
    assert [(one.system, one.note, one.standing) for one in record] == [
        ("System 4", "Second", "current"),
        ("System 5", "First", "replaced"),
    ]
    shown.press("Withdraw it")
    assert notes.decision(study) is None
    assert all(words in shown.said for words in ("Withdrawn on", "Second", "Replaced on", "First"))
    again = review(reopened(study)).press("Undo the withdrawal")
    assert notes.decisions(again.study) == record
    again.press("Withdraw it").press("Record the decision")
    standings = [one.standing for one in notes.decisions(again.study)]
    assert standings == ["current", "withdrawn", "replaced"]


def test_a_choice_that_is_no_longer_cleared_does_not_become_the_pick(study, review):
    shown = review(study, LIMITS).put("selectbox", "The system", "System 5")
    shown.workspace.set_limits({"fill": 94.5})
    assert "Choose System 6" in shown.run().said
    assert shown.widget("selectbox", "The system").value is None


def test_apply_shows_the_column_of_a_position_with_an_empty_limit(study, review):
    put(study, "Operations", {"late": 0.2})
    shown = review(study, LIMITS).press("Apply")
    [column] = comparison.compare(study)
    assert (column.pick.best, len(column.answer.feasible)) == ("System 2", 5)
    for page in (shown, review(reopened(study))):
        assert "Choose System 2" in page.said and "5 of 6 systems are cleared" in page.said
        assert "no limit until you move its slider" in page.said
    page.press("Record the decision")
    assert notes.decision(page.study).limits == {"late": 0.2}
    assert "Choose System 4" in page.press("Limit it to 92.5 again").said


def test_removals_are_undone_even_after_a_reload(study, review):
    put(study, "Finance", {"late": 0.2}, "A long argument", guest="mark")
    put(study, "Sales", {"late": 0.1}, "Another")
    put(study, "Board", {"fill": 91})
    held = notes.positions(study)
    review(study, LIMITS, unasked=False).press("Remove", 1).press("Remove", 0)
    assert notes.positions(study) == held[2:]
    shown = review(study).press("Undo").press("Undo")
    assert notes.positions(study) == held and "was removed" not in shown.said
    shown.press("Remove", 1)
    put(study, "Sales", {"late": 0.3})
    shown.press("Undo")
    assert notes.positions(study)[1] == Position("Sales (2)", {"late": 0.1}, "Another")


def test_drafts_stay_with_their_study(study, ladder, review):
    shown = review(study, LIMITS, unasked=False).press("Add a position")
    shown.put("text_input", "Name", "All Together").put("text_area", "Note", "Half a thought")
    assert "Use another name" in shown.put("text_area", WHY, "Maybe").press("Save position").said
    other = review(ladder(), unasked=False)
    assert [box.value for box in other.page.text_area] == [""]
    back = review(study)
    assert [box.value for box in back.page.text_area] == ["Half a thought", "Maybe"]
    back.put("text_input", "Name", "Finance").press("Save position").press("Add a position")
    assert notes.positions(study) == [Position("Finance", LIMITS, "Half a thought")]
    assert back.widget("text_area", "Note").value == ""


def test_forty_positions_take_a_row_each_and_do_not_swell_the_map(study, review):
    usual = len(steps.meeting_steps(study, "late", 0.1))
    for number in range(notes.MOST_POSITIONS):
        put(study, f"P{number}", {"late": 0.0701 + number / 500}, guest="mark" if number else "")
    with pytest.raises(rsfeas.InputError, match="at most 40"):
        put(study, "One more", {"late": 0.1})
    shown = review(study, LIMITS)
    rows = shown.page.table[0].value
    names = [name.replace("\\", "") for name in rows.iloc[:, 0]]
    assert names[:3] == ["All together", "P0", "P1 (guest)"] and len(names) == 41
    assert "at most 7.01% (P0)" in shown.said
    assert not any(one.is_open for one in comparison.compare(study))
    assert len(steps.meeting_steps(study, "late", 0.1)) <= usual + 2
    shown.put("selectbox", "Position", "P7").press("Remove")
    assert "P7" not in [one.name for one in notes.positions(study)]
