"""The printed answers against the pages, at the printed settings."""

import html
import re
from typing import NamedTuple

import pytest

import rsfeas
from rsfeas.lab.inventory_truth import inventory77_truth
from rsfeas.ui.learn import check, first_class, worksheet
from rsfeas.ui.learn.lessons import LESSONS
from tests.learn.pages import labelled, opened, said

SHEET = worksheet.read()
QUOTED, NUMBER = r"“(.*?)”", r"\d+(?:[,.]\d+)*"


class Printed(NamedTuple):
    page: str
    title: str
    ask: str
    settings: dict
    answer: str


def printed(with_answers):
    document, found = SHEET.html(with_answers).decode(), []
    for part in document.split("<h2>")[1:]:
        page, title = html.unescape(part.partition("</h2>")[0]).split(": ")
        for section in re.findall(r"<section.*?</section>", part, re.DOTALL):
            paragraphs = re.findall(r"<p.*?>(.*?)</p>", section)
            ask, settings, *answer = (html.unescape(re.sub("<.*?>", "", p)) for p in paragraphs)
            pairs = dict(one.split(": ") for one in settings.split(" · "))
            found.append(Printed(page, title, ask, pairs, "".join(answer)))
    return found


def on(page):
    questions = [one for one in printed(with_answers=True) if one.page == page]
    return pytest.mark.parametrize("question", questions, ids=lambda one: one.ask.split(".")[0])


def assert_quotes(question, words):
    for quotation in re.findall(QUOTED, question.answer):
        assert re.search(rf"(?<![\d,.]){re.escape(quotation)}(?![,.]?\d)", words), quotation


@pytest.mark.slow
@on("Learn")
def test_learn_shows_each_answer(question):
    app = opened("learn", lesson=question.title)
    controls = [*app.text_input, *app.selectbox]
    assert {one.label for one in controls} == {*question.settings, "Lesson"}
    for label, value in question.settings.items():
        labelled(controls, label).set_value(value)
    app.run()
    if question.title == check.TITLE:
        labelled(app.button, "Run the check").click().run()
        app.session_state["drafts"]["job:check"].job.wait(60)
        app.run()
    assert_quotes(question, said(app))


def limits_of(question):
    pairs = question.settings.items()
    return {re.fullmatch(r"Limit on (\w+), %", label)[1]: value for label, value in pairs}


@pytest.mark.slow
def test_explore_shows_each_answer_in_either_order():
    questions = [one for one in printed(with_answers=True) if one.page == "Explore"]
    for order in (questions, questions[::-1]):
        app = opened("explore")
        workspace = app.session_state["opened_study"].workspace

        def settle(app=app, workspace=workspace):
            app.run()
            while workspace.busy:
                workspace.job.wait(60)
                app.run()

        for question in order:
            for name, value in limits_of(question).items():
                labelled(app.text_input, f"Exact {name} limit").set_value(value)
                settle()
            for button in app.button:
                if button.label.startswith("Find the cheapest") and not button.disabled:
                    button.click()
            settle()
            assert_quotes(question, said(app))


@on("Explore")
def test_the_guarantee_allows_no_other_answer_on_explore(question):
    """So it holds for any seed and order of passes: no policy that matters lies in a band."""
    asked, truth = rsfeas.load_model("inventory77").question, inventory77_truth()
    must, may = truth, truth
    for name, value in limits_of(question).items():
        band = asked.constraints[name].band(float(value) / 100, "safe")
        must, may = must[must[name] <= band.lo], may[may[name] < band.hi]
    allowed = may[~(may.total_cost > must.total_cost.min() + asked.objective.tolerance)]
    assert list(allowed.index) == re.findall(r"s=\d+, S=\d+", question.answer)
    assert must.empty == may.empty


def test_every_figure_in_an_answer_is_quoted():
    for question in printed(with_answers=True):
        quoted = " ".join(re.findall(QUOTED, question.answer))
        assert quoted
        assert set(re.findall(NUMBER, question.answer)) == set(re.findall(NUMBER, quoted))


def test_the_worksheet_has_the_same_questions_and_no_answers():
    answered = printed(with_answers=True)
    assert printed(with_answers=False) == [one._replace(answer="") for one in answered]
    assert len(answered) == sum(len(part.questions) for part in SHEET.parts)
    assert "“" not in SHEET.html(with_answers=False).decode().partition("<body>")[2]


def test_the_plan_fills_90_minutes_and_takes_the_first_lessons_in_order():
    assert SHEET.timetable[-1][0].endswith("–90")
    assert [part.title for part in SHEET.parts if part.title in LESSONS] == list(LESSONS)[:4]
    words = said(opened("learn", lesson=first_class.TITLE))
    assert all(part.lecturer in words for part in SHEET.parts)
