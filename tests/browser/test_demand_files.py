"""The Demand history page says what it read, and asks where a file leaves a doubt."""

import pandas as pd
from playwright.sync_api import expect

from tests.browser.test_model import choose, says, upload, way

WEEKS = pd.date_range("2024-01-01", periods=12, freq="7D")
UNITS = [5, 9, 4, 7, 12, 6, 8, 3, 10, 7, 5, 8]


def test_the_page_says_what_it_read_and_fills_in_the_likely_answer(server, visit):
    page = visit(f"{server.url}/model")
    way(page, "Demand history")

    def bring(**columns):
        upload(page, "sales.csv", pd.DataFrame(columns).to_csv(index=False))

    def answer(question):
        return page.get_by_role("combobox", name=question)

    bring(Week=WEEKS, Product="Mug", Sales=[2.5 * n for n in UNITS], **{"*Cartons*": UNITS})
    says(page, "Demand is *Cartons*, by week, for 12 weeks. It averages 7 a week.")
    expect(answer("Which column is the demand")).to_have_value("*Cartons*")

    bring(Week=[*range(1, 13)] * 2, Qty=UNITS + UNITS[::-1])
    says(page, "Demand is Qty, by period, for 24 periods. It averages 7 a period.")
    choose(page, "The periods start again", "The same periods")
    says(page, "for 12 periods. It averages 14 a period.")

    bring(Week=WEEKS, Revenue=UNITS)
    says(page, "could be money or a code")
    expect(page.get_by_text("Demand is")).to_have_count(0)

    bring(Week=WEEKS, Qty=[0, 0, 0, 0, *UNITS[4:]][::-1], Stock=[9] * 8 + [0] * 4)
    says(page, "Stock ran out in 4 of 12 weeks.")
    page.get_by_text("and other options").click()
    choose(page, "Model of demand", "Resampled")
    says(page, "for 12 weeks, leaving out 4. It averages 7.375 a week.")
    page.get_by_text("How the file is read").click()
    choose(page, "Stock", "None")
    says(page, "for 12 weeks. It averages 4.917 a week.")

    bring(Store=[1] * 12 + [2] * 12, SKU="A", Week=[*WEEKS] * 2, Qty=[-n for n in UNITS] * 2)
    says(page, "It averages 7 a week. Items are named by Store and SKU.")
    says(page, "Demand is about 7 a week now")
    page.get_by_text("How the file is read").click()
    choose(page, "Items", "SKU")
    says(page, "It averages 14 a week.")
