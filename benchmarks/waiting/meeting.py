"""Tasks of a review meeting. Each starts from a study that has its pick."""

from pathlib import Path

from playwright.sync_api import Page

import rsfeas
from benchmarks.waiting.models import PICKED, answer_on_page, answered, shops
from benchmarks.waiting.routes import Stopwatch, Task, download, press_unless_unasked, until
from rsfeas.review.price import noted_price
from rsfeas.review.settling import settle_questions
from tests.browser import harness
from tests.browser.test_guests import invite


def open_review(page: Page, path: Path, pattern: str, watch: Stopwatch, ended: bool = True) -> None:
    answer_on_page(page, path)
    with watch:
        page.get_by_test_id("stTopNavLink").filter(has_text="Review").first.click()
        until(page, pattern, ended=ended)


def price_by_api(path: Path, watch: Stopwatch) -> None:
    study, limits = answered(rsfeas.load_model(path))
    with watch:
        settle_questions(study, noted_price(study, limits).open_questions, picks_only=True)
        noted_price(study, limits)


def price_on_page(page: Page, path: Path, watch: Stopwatch) -> None:
    open_review(page, path, "Going from", watch, ended=False)


def settled_on_page(page: Page, path: Path, watch: Stopwatch) -> None:
    open_review(page, path, "Going from", watch)


def what_if_by_api(path: Path, watch: Stopwatch) -> None:
    study, limits = answered(rsfeas.load_model(path))
    with watch:
        rsfeas.what_if(study, study.known_best(limits).best, limits)


def what_if_on_page(page: Page, path: Path, watch: Stopwatch) -> None:
    open_review(page, path, "Hand-outs", watch)
    press_unless_unasked(page, "Try the scenarios", "How far each can move", watch)


def report_by_api(path: Path, watch: Stopwatch) -> None:
    study, limits = answered(rsfeas.load_model(path))
    with watch:
        rsfeas.write_report(study, path.with_name("report.html"), limits)


def report_on_page(page: Page, path: Path, watch: Stopwatch) -> None:
    open_review(page, path, "Hand-outs", Stopwatch())
    harness.idle(page, 2)  # For what Review starts unasked.
    download(page, "Report (HTML)", watch)


def guest_on_page(page: Page, path: Path, watch: Stopwatch) -> None:
    answer_on_page(page, path)
    link, browser = invite(page), page.context.browser
    assert browser is not None
    with browser.new_context() as context:
        guest = context.new_page()
        with watch:
            guest.goto(link)
            until(guest, PICKED)


TASKS = {
    "guest": Task("A guest's link, to the answer", shops(), None, guest_on_page),
    "price": Task("Review, to the price of caution", shops(), price_by_api, price_on_page),
    "settled": Task("Review, to the end of its settling", shops(), None, settled_on_page),
    "what_if": Task(
        "Review, to the what-if",
        shops(),
        what_if_by_api,
        what_if_on_page,
        ["run FILE", "run FILE --what-if"],
    ),
    "report": Task(
        "The report",
        shops(),
        report_by_api,
        report_on_page,
        ["run FILE", "run FILE --report report.html"],
    ),
}
