"""Every figure in the report and the workbook, against what the pages show.

The pages' own scripts are run and read, and the files come from Review's buttons. A section or a
sheet that no rule here covers fails, and each rule is shown to notice a change in any one number.
"""

import datetime
import re

import pandas as pd
import pytest

import rsfeas
from rsfeas.core.currency import heading
from rsfeas.criteria import amount, money
from rsfeas.report import facts
from rsfeas.review import notes, what_if_notes
from rsfeas.ui.workspace import Workspace
from rsfeas.wording.sentences import read_threshold
from rsfeas.wording.text import capital
from tests.review.readers import (
    Dashboard,
    Figure,
    Screen,
    cells,
    figures_in,
    plain,
    sentences,
    tips,
)

pytestmark = pytest.mark.slow

NUMBER = re.compile(r"\d(?:[\d,.]*\d)?")


class Audit:
    """The hand-outs of a dashboard, which are expected to be made at `limits`."""

    def __init__(self, dashboard, limits):
        self.dashboard, self.limits, self.study = dashboard, limits, dashboard.workspace.study
        self.report, self.sheets = dashboard.download()
        self.at_sliders = dashboard.screen(dashboard.workspace.limits_in_force, explore=False)
        systems = list(map(str, self.study.known_at(limits).feasible))
        systems += [self.study.model.current] if self.study.model.current else []
        self.page = dashboard.screen(limits, systems=systems)
        self._read_other_views()
        self.checked = 0

    def _read_other_views(self):
        dashboard, workspace = self.dashboard, self.dashboard.workspace
        self._read(dashboard.page("model"))
        before, price = workspace.limits, workspace.study.notes.get("price")
        workspace.set_limits(self.limits)
        review = dashboard.page("review")
        for view in review.segmented_control:
            self._read(view.set_value(view.options[-1]).run())
        for name in list(self.limits) if len(self.limits) > 1 else ():
            box = next(box for box in review.selectbox if box.label == "Limit to price")
            self._read(box.select(name).run())
        workspace.set_limits(before)
        workspace.note("price", price)

    def _read(self, page):
        self.page.read(page).tips |= tips("".join(self.dashboard.drawings.values()))

    def check(self, figures, agrees):
        for figure in figures:
            text = str(figure.text)
            if NUMBER.search(text) or figure.row is not None:
                assert agrees(figure), figure
            for number in NUMBER.finditer(text):
                wrong = f"{text[: number.start()]}7{text[number.start() :]}"
                wrong = wrong if isinstance(figure.text, str) else float(wrong)
                assert not agrees(figure._replace(text=wrong)), f"{wrong} would pass"
                self.checked += 1

    def run(self):
        for title, figures in self.report.sections.items():
            self.check(figures, self.rule_for(title))
        for title, found in self.report.tips.items():
            assert found <= self.page.tips, title
        for name, rows in self.sheets.items():
            getattr(self, f"sheet_{name.lower().replace(' ', '_')}")(rows)
        return self

    def rule_for(self, title):
        if title.endswith("cleared at these limits"):
            return self.cleared
        return {
            "The limits of the decision": self.limits_named,
            "The price of caution at the page's sliders": self.on_page_at_sliders,
            "What to expect": self.expected,
            "What is assumed": self.assumed,
            "Positions": lambda one: self.on_page(one._replace(row=one.column, column=one.row)),
            "How far each can move before a limit breaks": self.breaking_point,
            "How this was made": self.provenance,
        }.get(title, self.on_page)

    def on_page(self, figure, page=None):
        page = page or self.page
        if figure.row is not None:
            return figure in page.cells
        text = figure.text
        if own := re.fullmatch(r"That is not the study's own pick .*, which is (.*)\.", text):
            return page.chooses(own[1])
        if text.startswith("Cleared: "):
            verdicts = page.frame("Runs").set_index(page.frame("Runs").columns[0])["Verdict"]
            cleared = verdicts.index[verdicts.str.startswith("Cleared")]
            return sorted(text.removeprefix("Cleared: ").split("; ")) == sorted(cleared)
        text = re.sub(r"^The current \w+: |, the choice at this report's limits(?=,)", "", text)
        for limit in {one.row for one in page.cells if one.column == "Verdict"}:
            if not page.says(text):
                text = re.sub(rf"(?i){re.escape(limit)}(?![.,]?\d)", "", text)
        return page.says(text) or not NUMBER.search(text)

    def on_page_at_sliders(self, figure):
        return self.on_page(figure, self.at_sliders)

    def limits_named(self, figure):
        return self.on_page(figure, self.at_sliders if "sliders stood" in figure.text else None)

    def result(self, system, column):
        table = self.page.frame("Runs")
        return table[table.iloc[:, 0] == system][column].item()

    def cleared(self, figure):
        system = figure.row.removeprefix("★ ")
        assert self.page.says(f"{system} is in: it is cleared at these limits")
        assert self.page.chooses(system) == (system != figure.row)
        if name := re.search(r"\((\w+)\)$", figure.column):
            return (
                Figure(figure.text, self.limit_row(name[1]), "Estimate")
                in self.page.explanations[system]
            )
        return self.rounds(figure.text, self.result(system, self.objective_column))

    def limit_row(self, name):
        constraint = self.study.settings.constraints[name]
        words = f"{constraint.words} {constraint.side} {constraint.format(self.limits[name])}"
        return words[0].upper() + words[1:]

    @property
    def objective_column(self):
        return self.column_of(self.study.settings.objective.output)

    def column_of(self, output):
        words = output.replace("_", " ").capitalize()
        return heading(words, self.study.settings.currency_of(output))

    @staticmethod
    def rounds(about, value):
        """Whether the figure is the value, to as many digits as it and the page's table have."""
        figure = NUMBER.search(about)[0].replace(",", "")
        value *= 100 if f"{figure}%" in about else 1
        return abs(float(figure) - abs(value)) <= 0.5 * 10 ** -len(
            figure.partition(".")[2]
        ) + 5e-4 * abs(value)

    def expected(self, figure):
        """The pick's are the page's. No page has a margin, so those are worked out afresh."""
        if figure.row is None:
            return self.on_page(figure)
        role, system = figure.column.split(": ", 1)
        if figure.row == "Rule":
            return NUMBER.findall(figure.text) == NUMBER.findall(system)
        is_inventory = Figure("Yes", "Meets the limits", "Recommended") in self.page.cells
        runs = int(self.result(system, "Runs"))
        if is_inventory:
            runs = min(int(self.study.made[self.study.model.index(system)]), 10_000)
        if figure.row == "Runs":
            return figure.text == f"{runs:,}"
        about, margin = re.fullmatch(r"(.*) \(give or take (.*)\)", figure.text).groups()
        value, error = self.afresh(system, runs, figure.row)
        scale = 100 if about.endswith("%") else 1
        rounding = abs(float(NUMBER.search(about)[0].replace(",", "")) - scale * abs(value))
        output = figure.row.removesuffix(", on average").lower()
        currency = self.study.settings.currency_of(output)
        if any(NUMBER.split(one)[0].strip(" -") != currency for one in (about[6:], margin)):
            return False
        if float(NUMBER.search(margin)[0]) != pytest.approx(scale * error + rounding, rel=0.06):
            return False
        if not is_inventory:
            return self.rounds(about, self.result(system, self.column_of(output)))
        return "pick" not in role or Figure(about, figure.row, "Recommended") in self.page.cells

    def afresh(self, system, runs, measure):
        sample = self.study.model.sample(system, runs)
        if measure == "Fill rate":
            met, demanded = sample.units_met, sample.units_demanded
            share = met.sum() / demanded.sum()
            return share, 2 * (met - share * demanded).sem() / demanded.mean()
        values = sample[measure.removesuffix(", on average").lower().replace(" ", "_")]
        return values.mean(), 2 * values.sem()

    def assumed(self, figure):
        return all(self.on_page(Figure(sentence)) for sentence in sentences(figure.text))

    def breaking_point(self, figure):
        drawn = self.dashboard.drawings["what_if_chart"]
        row = re.search(rf"(?s)<b>{re.escape(figure.row)}</b>(.*?)(<b>|$)", drawn)
        if row is None:
            return figure.text == "No limit depends on it" and self.page.says(figure.row)
        return f">{figure.text.lower()}<" in row[1].lower().replace("what breaks: ", "")

    def provenance(self, figure):
        if figure.row == "Replications":
            return figure.text == f"{self.page.frame('Runs')['Runs'].sum():,}"
        if figure.row == "Confidence":
            return self.page.says(f"With {figure.text} confidence")
        # The rest is how the study was set up, which no page repeats.
        model, settings = self.study.model, self.study.settings
        given = {f"Constraint {name}": one.definition for name, one in settings.constraints.items()}
        given |= {
            "Model": f"{model.title} {len(model.names)}",
            f"Current {model.noun[0]}": model.current,
            "Objective": settings.objective and amount(settings.objective.tolerance),
            "Method": "",
            "Seed": str(settings.seed),
            "Made with": f"{rsfeas.__version__} {datetime.date.today()}",
        }
        return NUMBER.findall(figure.text) == NUMBER.findall(given[figure.row])

    def sheet_summary(self, rows):
        results, [heading, *body] = self.page.frame("Runs"), rows
        assert sorted(row[0] for row in body) == sorted(results.iloc[:, 0])
        verdicts = pd.DataFrame(body, columns=heading).iloc[:, 1:].select_dtypes(exclude="number")
        noun = self.study.model.noun[1].capitalize()
        for position in verdicts.columns[1:]:
            count, undecided = (sum(verdicts[position] == one) for one in ("cleared", "undecided"))
            told = f"{count}" + (f" ({undecided} undecided)" if undecided else "")
            assert Figure(told, f"{noun} cleared", position) in self.page.cells
        shown = results.set_index(results.columns[0]).to_dict("index")

        def agrees(figure):
            row, measure = shown[figure.row], capital(figure.column.removeprefix("Estimated "))
            if figure.column == "At the limits":
                return row["Verdict"].split(",")[0].lower() == figure.text
            if figure.column == "Replications":
                return row["Runs"] == figure.text
            if f"{measure}, %" in row:
                return row[f"{measure}, %"] == pytest.approx(100 * figure.text, rel=6e-4)
            return row.get(
                measure, row.get(self.objective_column if self.study.settings.objective else "")
            ) == pytest.approx(figure.text, rel=6e-4)

        self.check([one for one in cells(rows) if one.column not in verdicts.columns[1:]], agrees)

    def sheet_verdicts(self, rows):
        found, workspace = pd.DataFrame(rows[1:], columns=rows[0]), self.dashboard.workspace
        workspace.note(
            "thresholds", found.groupby("constraint").threshold.unique().map(list).to_dict()
        )
        shown = self.dashboard.screen(self.limits).frame("threshold")
        workspace.note("thresholds", {})
        shown = shown.replace([float("inf"), -float("inf")], float("nan"))
        pd.testing.assert_frame_equal(found.drop(columns="guarantee"), shown, check_dtype=False)
        self.checked += shown.select_dtypes("number").size

    def table_and_footnote(self, rows):
        *table, _, [footnote, *_] = rows
        self.check([*cells(table), *map(Figure, sentences(footnote))], self.on_page)

    sheet_recommendation = sheet_what_if = table_and_footnote

    def sheet_breaking_points(self, rows):
        self.check(cells(rows), self.breaking_point)

    def sheet_positions(self, rows):
        self.check(cells(rows), self.on_page)

    def sheet_passes(self, rows):
        texts = [[f"{cell:,}" if isinstance(cell, int) else cell for cell in row] for row in rows]
        self.check(cells(texts), self.on_page)

    def sheet_what_to_expect(self, rows):
        for role, system, title, value, margin, runs, words in rows[1:-2]:
            measure = title.partition(" (")[0]
            output = measure.removesuffix(", on average").lower()
            assert title == heading(measure, self.study.settings.currency_of(output))
            column = f"{role}: {system}"
            figures = [Figure(words, measure, column), Figure(f"{runs:,}", "Runs", column)]
            self.check(figures, self.expected)
            assert (value, margin) == pytest.approx(self.afresh(system, runs, measure))

    def sheet_price(self, rows):
        for words, name, loose, tight, extra, basis in rows[1:]:
            is_pages = "on the Review page" in (basis or "")
            figures = map(Figure, sentences(f"{words} {basis or ''}"))
            self.check(figures, self.on_page_at_sliders if is_pages else self.on_page)
            constraint = self.study.settings.constraints[name]
            assert f"from {constraint.format(loose)} to {constraint.format(tight)} " in words
            if change := re.search(r"costs about (.*) (more|less)", words):
                assert change.groups() == (
                    money(float(f"{abs(extra):.2g}"), self.study.settings.objective.currency),
                    "more" if extra > 0 else "less",
                )

    def sheet_decisions(self, rows):
        for date, standing, system, terms, note, words in rows[1:]:
            self.check(map(Figure, sentences(f"{words} {note}")), self.on_page)
            assert words.startswith(f"Decided on {date}: {system}, with {terms}.")
            assert standing == "Current" or f"{standing} on" in words

    def sheet_about(self, rows):
        made = {one.row for one in self.report.sections["How this was made"]}
        for topic, text in rows[1:]:
            if topic in made:
                self.check([Figure(text, topic)], self.provenance)
            else:
                self.check(map(Figure, sentences(text)), self.limits_named)

    def check_sliders(self, stops):
        answers, constraints = self.report.answers(), self.study.settings.constraints
        for at in stops:
            limits = {
                name: read_threshold(name, constraints[name], stop)
                for name, stop in zip(self.limits, at, strict=True)
            }
            current = [self.study.model.current] if self.study.model.current else []
            page = self.dashboard.screen(limits, systems=current)
            # What a pick costs against the report's is on the page at the report's limits.
            page.text += "".join(re.findall(r"(?m)Compared with .*\n", self.page.text))
            self.check(
                figures_in(answers[at]), lambda figure, page=page: self.on_page(figure, page)
            )
        return {at: " ".join(part for kind, part in answers[at] if kind != "table") for at in stops}

    def words(self, title):
        return " ".join(figure.text for figure in self.report.sections[title])


def meeting(study, limits, monkeypatch, positions=(), decisions=()):
    workspace = Workspace(study)
    workspace.set_limits(limits)
    for position in positions:
        workspace.note(notes.POSITIONS, notes.with_position(study, position))
    for decision in decisions:
        workspace.note(notes.DECISION, notes.decision_note(study, *decision))
    return Dashboard(workspace, monkeypatch)


def test_a_decision_at_other_limits_than_the_sliders_with_a_moved_price(monkeypatch):
    study = rsfeas.Study.from_file("inventory77")
    decided, sliders = {"overrun": 0.1, "stockout": 0.2}, {"overrun": 0.05, "stockout": 0.3}
    study.settle_region({"overrun": [0.05, 0.1], "stockout": [0.05, 0.1, 0.2, 0.3]})
    study.best(decided)
    tried = rsfeas.what_if(study, "s=30, S=70", decided, [{"demand": 0.2}, {"holding": 0.5}])
    study.notes |= {
        "what_if": what_if_notes.results_note(tried),
        "what_if_scenarios": tried.changes,
    }
    positions = [
        notes.Position("Finance", {"overrun": 0.05}, "No more than 2 overruns"),
        notes.Position("Stores", {"overrun": 0.1, "stockout": 0.1}, guest="mark"),
    ]
    decisions = [("s=32, S=70", sliders, "For 3 months"), ("s=30, S=70", decided, "Till 1 June")]
    dashboard = meeting(study, sliders, monkeypatch, positions, decisions)
    review = dashboard.review
    pair = next(one for one in review.select_slider if one.label == "Compare these two limits")
    pair.set_range(0.1, 0.3).run()
    next(one for one in review.button if "price from 30% to 10%" in plain(one.label)).click().run()
    dashboard.finished(review)

    audit = Audit(dashboard, decided).run()
    price = "Going from 30% to 10% on the chance of any stockout in 12 months costs about €80 more."
    assert audit.at_sliders.says(price)
    assert price in audit.words("The price of caution at the page's sliders")
    assert price in audit.words("The price of caution on stockout")
    assert audit.sheets["Price"][2][:5] == [price, "stockout", 0.3, 0.1, pytest.approx(80, abs=0.5)]
    assert audit.sheets["Price"][0][4] == "Estimated change in average cost over 12 months (€)"
    assert "Estimated average cost over 12 months (€)" in audit.sheets["Summary"][0]
    assert "Costs are €32 an order" in audit.words("What is assumed")
    assert "at most 30%" in audit.words("The limits of the decision")
    assert "not the study's own pick" in audit.words("The decision")
    assert "For 3 months" in audit.words("Earlier decisions")
    assert [row[1] for row in audit.sheets["Decisions"][1:]] == ["Current", "Replaced"]
    assert "Stores (guest)" in audit.sheets["Positions"][0]
    assert "demand +20%" in audit.words("What if the assumptions are wrong?")
    assert {"Recommendation", "What to expect", "What if", "Breaking points"} < set(audit.sheets)
    assert {"Demand", "Lead time", "Costs"} < {
        one.row for one in audit.report.sections["What is assumed"]
    }
    said = audit.check_sliders([("5%", "10%"), ("10%", "20%")])
    assert "up to 70." in said["5%", "10%"] and "Compared with" in said["5%", "10%"]
    assert "about €" in said["5%", "10%"]
    assert audit.checked > 2000


def test_three_limits_a_current_system_and_a_withdrawn_decision(ladder, monkeypatch):
    study, limits = ladder(("late", "fill", "waste")), {"late": 0.1, "fill": 91.5, "waste": 0.2}
    study = study.in_currency("$")
    study.model.current = "System 2"
    study.screen(limits)
    for asked in (limits, limits | {"late": 0.04}, limits | {"fill": 99}):
        study.best(asked)
    position = notes.Position("Quality", {"late": 0.02, "fill": 93})
    dashboard = meeting(study, limits, monkeypatch, [position], [("System 4", limits, "For now")])
    dashboard.workspace.note(notes.DECISION, notes.withdrawn(study))

    audit = Audit(dashboard, limits).run()
    assert "No decision stands now." in audit.words("Earlier decisions")
    assert "to within $5" in audit.words("What the study found")
    assert "Python model" in audit.words("What is assumed")
    answers = audit.report.answers()
    undecided = next(at for at, parts in answers.items() if parts[0][1].startswith("Undecided"))
    said = audit.check_sliders([("4%", "91.5", "20%"), ("10%", "99", "20%"), undecided])
    assert "Choose System 4" in said["4%", "91.5", "20%"]
    assert "No system can be cleared" in said["10%", "99", "20%"]
    assert "Choose" not in said[undecided]
    assert audit.checked > 300


def test_a_position_that_leaves_a_limit_out_is_handed_out_as_the_page_shows_it(ladder, monkeypatch):
    study = ladder(("late", "fill"))
    study.best({"late": 0.1})
    dashboard = meeting(study, {"late": 0.3, "fill": 94.5}, monkeypatch)
    dashboard.workspace.apply_limits({"late": 0.1})
    report, sheets = dashboard.download()
    page = Screen().read(dashboard.review)
    assert page.chooses("System 3")
    assert [one.text for one in report.sections["The limits of this report"]] == [
        "Chance of late above 0 at most 10%"
    ]
    assert all(page.says(one.text) for one in report.sections["What the study found"])
    assert len(sheets["Price"]) == 2 and facts.limits_of(study, None) == {"late": 0.1}


def test_one_limit_and_no_objective(ladder, monkeypatch):
    study = ladder(("fill",), None)
    study.check({"fill": [90.5, 92.5, 93.5]})
    audit = Audit(meeting(study, {"fill": 92.5}, monkeypatch), {"fill": 92.5}).run()
    assert "2 of 6 systems are cleared" in audit.check_sliders([("93.5",)])["93.5",]
    assert audit.checked > 100
