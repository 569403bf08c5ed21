"""What the pages show and what a report holds, each read as a person would, in one form.

A `Figure` is a sentence, or a table's cell under its row's and its column's label.
"""

import html
import io
import json
import re
from dataclasses import dataclass, field
from html.parser import HTMLParser
from itertools import product
from typing import NamedTuple

import openpyxl
import streamlit as st
from streamlit.testing.v1 import AppTest

from rsfeas.core.paths import DASHBOARD
from rsfeas.report import sliders
from rsfeas.ui import downloads, drawing, session
from rsfeas.wording.text import WORD_JOINER


class Figure(NamedTuple):
    text: str
    row: str | None = None
    column: str | None = None


def sentences(text):
    return [one for one in re.split(r"(?<=\.)\s+", " ".join(text.split())) if one]


def cells(rows):
    """Of a table whose first row and first column are its labels."""
    heading, *body = [["" if cell is None else cell for cell in row] for row in rows]
    return [
        Figure(cell, row[0], column)
        for row in body
        for column, cell in zip(heading[1:], row[1:], strict=True)
        if cell != ""
    ]


def tips(markup):
    """What each mark of a drawing says when it is pointed at."""
    return {html.unescape(tip) for tip in re.findall(r"(?s)<title>(.*?)</title>", markup)}


def plain(markdown):
    text = re.sub(r":\w+\[(.)\]", r"\1", str(markdown).replace("&nbsp;", " "))
    return re.sub(r"\\(.)|\*\*", r"\1", text).replace(WORD_JOINER, "").strip()


@dataclass
class Screen:
    """All that has been read off the pages at one setting of the sliders."""

    text: str = ""
    cells: set = field(default_factory=set)
    tips: set = field(default_factory=set)
    frames: list = field(default_factory=list)
    explanations: dict = field(default_factory=dict)
    """By system, the cells that were shown while it was the one explained."""

    def read(self, page):
        assert not page.exception, page.exception[0].message
        shown = (*page.subheader, *page.markdown, *page.caption, *page.warning, *page.text)
        for element in shown:
            if element.value.startswith("| "):
                heading, _, *body = element.value.splitlines()
                self._table(re.split(r"(?<!\\)\|", line)[1:-1] for line in (heading, *body))
            else:
                self.text += f"\n{plain(element.value)}\n{plain(getattr(element, 'help', ''))}"
        for table in page.table:
            self._table([table.value.columns, *table.value.to_numpy()])
        self.frames += [frame.value for frame in page.dataframe]
        return self

    def _table(self, rows):
        self.cells |= set(cells([[plain(cell) for cell in row] for row in rows]))

    def says(self, sentence):
        """Whole numbers only, so that "6 of 77" is not found in "16 of 77"."""
        words = re.escape(sentence.removesuffix("."))
        return bool(re.search(rf"(?i)(?<![\d.,]){words}(?![.,]?\d)", self.text))

    def chooses(self, system):
        return f"\nChoose {system}:" in self.text

    def frame(self, column):
        return next(frame for frame in self.frames if column in frame)


class Dashboard:
    """The pages' real scripts, on one workspace."""

    def __init__(self, workspace, monkeypatch):
        self.workspace, self.files, self.drawings = workspace, {}, {}
        workspace.note("settle_unasked", False)  # Every page must be of the same evidence.
        workspace.note("follow_best", True)
        drafts = {}
        monkeypatch.setattr(session, "workspace", lambda: workspace)
        monkeypatch.setattr(session, "drafts", lambda: drafts)
        monkeypatch.setattr(sliders, "MOST_ANSWERS", 220)
        monkeypatch.setattr(sliders, "MOST_SECONDS", 600)  # The stops must not vary with the load.
        monkeypatch.setattr(downloads, "button", self._offer)
        monkeypatch.setattr(drawing, "show", self._draw)
        monkeypatch.setattr(drawing, "show_cells", self._draw)
        monkeypatch.setattr(st, "page_link", lambda *_, **__: None)  # It needs the whole app.
        self.review = self.page("review")

    def _offer(self, label, name, build, key=None):
        self.files[label] = build

    def _draw(self, markup, key, *_, **__):
        self.drawings[key] = markup

    def page(self, name, **state):
        page = AppTest.from_file(DASHBOARD / "pages" / f"{name}.py", default_timeout=60)
        for key, value in state.items():
            page.session_state[key] = value
        return self.finished(page.run())

    def finished(self, page):
        """The page, once no job of its own is running."""
        if self.workspace.job:
            self.workspace.job.wait(60)
            self.workspace.job = None
            page.run()
        while any("Summing up" in line.value for line in page.caption):
            page.run()
        return page

    def screen(self, limits, *, explore=True, systems=()):
        """Review at these limits, with each of these systems explained; and Explore."""
        before = self.workspace.limits
        self.workspace.set_limits(limits)
        found = Screen().read(self.review.run())
        for system in systems:
            self.workspace.choose(self.workspace.study.model.index(system))
            found.read(self.review.run())
            found.explanations[system] = Screen().read(self.review).cells
        if explore:
            found.read(self.page("explore", results=True, verdicts=True))
        found.tips = tips("".join(self.drawings.values()))
        self.workspace.set_limits(before)
        return found

    def download(self):
        self.review.run()
        book = openpyxl.load_workbook(io.BytesIO(self.files["Verdicts (Excel)"]()))
        sheets = {sheet.title: [list(row) for row in sheet.values] for sheet in book}
        return Report(self.files["Report (HTML)"]()), sheets


class Report(HTMLParser):
    """By heading: the figures under it, and its drawings' tips. It runs no script."""

    def __init__(self, content):
        super().__init__()
        self.content, self.sections, self.tips = content, {}, {}
        self._title, self._text, self._rows = "", "", []
        self.feed(content.decode())

    def handle_starttag(self, tag, attributes):
        if tag in ("h2", "p", "li", "th", "td", "title", "script"):
            self._text, self._attributes = "", dict(attributes)
        elif tag == "table":
            self._rows = []
        elif tag == "tr":
            self._rows.append([])

    def handle_data(self, data):
        self._text += data

    def handle_endtag(self, tag):
        if tag == "h2":
            self._title = self._text
            self.sections.setdefault(self._title, [])
        elif tag in ("p", "li"):
            self.sections[self._title] += map(Figure, sentences(self._text))
            self._text = ""
        elif tag in ("th", "td"):
            self._rows[-1].append(self._text)
        elif tag == "table":
            self.sections[self._title] += self._cells()
        elif tag == "title" and self._title:
            self.tips.setdefault(self._title, set()).add(self._text)
        elif tag == "script" and self._attributes.get("id") == "data":
            self.data = json.loads(self._text)

    def _cells(self):
        if self._title in ("What is assumed", "How this was made"):
            return [Figure(text, topic) for topic, text in self._rows]
        found = cells([row for row in self._rows if len(row) > 1])
        for row in self._rows:  # A position's long entries are on lines of their own.
            if len(row) > 1:
                name = row[0]
            else:
                label, text = row[0].split(": ", 1)
                found.append(Figure(text, name, label))
        return found

    def answers(self):
        """By the sliders' stops as they read, the parts that the script would draw."""
        table = self.data["sliders"]
        stops = product(*(slider["steps"] for slider in table["sliders"]))
        return {
            at: [table["parts"][index] for index in answer[1:]]
            for at, answer in zip(stops, table["answers"], strict=True)
        }


def figures_in(parts):
    found = []
    for kind, part in parts:
        found += cells(part) if kind == "table" else map(Figure, sentences(part))
    return found
