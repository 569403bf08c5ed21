"""The what-if on Review, in a real browser."""

from playwright.sync_api import expect

from tests.browser import harness


def test_it_appears_unasked_takes_other_amounts_and_survives_a_reload(page):
    harness.go_to(page, "Review")
    expect(page.get_by_text("The pick (s=32, S=70) keeps its limits as modelled.")).to_be_visible()
    expect(page.get_by_role("row", name="Lead time +1 month")).to_contain_text("breaks")
    expect(page.get_by_role("img", name="Less demand. Holds as far as was tried")).to_be_visible()
    harness.idle(page)

    page.get_by_text("Change the amounts").click()
    page.get_by_label("Demand (%)", exact=True).fill("1% -35")
    page.keyboard.press("Enter")
    expect(page.get_by_role("row", name="Demand −35%")).to_contain_text("holds")
    harness.idle(page)
    page.reload()
    expect(page.get_by_role("row", name="Demand +1%")).to_contain_text("holds")
    expect(page.get_by_role("row", name="Demand +20%")).to_have_count(0)
