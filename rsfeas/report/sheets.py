"""The verdicts as CSV and Excel. Text stays text, and numbers stay numbers."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from rsfeas.core.atomic import write_whole
from rsfeas.core.currency import heading
from rsfeas.core.errors import InputError, require_choice
from rsfeas.core.typed_numbers import tidy
from rsfeas.planning.recommendation import recommendation
from rsfeas.report import estimates, facts
from rsfeas.report.prices import prices
from rsfeas.review import comparison, notes
from rsfeas.review.results import verdicts_table
from rsfeas.review.what_if_notes import kept_summary
from rsfeas.study import Limits, Study, StudyView
from rsfeas.study.results import VerdictTable
from rsfeas.wording import sentences
from rsfeas.wording.assumptions import data_warnings
from rsfeas.wording.history import pass_rows
from rsfeas.wording.text import capital

Rows = list[Sequence[Any]]

EXCEL_ROWS = 2**20
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_WIDEST = 60


def write_verdicts(study: Study, path: str | PathLike[str], limits: Limits | None = None) -> None:
    """Write the verdicts of `study` to `path`, as CSV or Excel by its ending, .csv or .xlsx.

    limits: As for `write_report`.
    """
    builders, ending = {".csv": verdicts_csv, ".xlsx": verdicts_excel}, Path(path).suffix.lower()
    require_choice("file ending", ending, builders)
    facts.steady(study, limits)
    write_whole(path, builders[ending](study, limits))


def verdicts_csv(study: StudyView, limits: Limits | None = None) -> bytes:
    study = study.snapshot()
    return csv_bytes(_verdict_rows(_table(study, facts.require_limits(study, limits))))


def frame_rows(frame: pd.DataFrame) -> Rows:
    return [list(frame.columns), *frame.itertuples(index=False, name=None)]


def csv_bytes(rows: Rows) -> bytes:
    file = io.StringIO()
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([defused(_cell(value)) for value in row] for row in rows)
    # Excel reads UTF-8 only after a byte order mark.
    return file.getvalue().encode("utf-8-sig", "replace")


def verdicts_excel(study: StudyView, limits: Limits | None = None) -> bytes:
    import xlsxwriter

    study = study.snapshot()
    limits = facts.require_limits(study, limits)
    table = _table(study, limits)
    size = len(table.systems) * sum(map(len, table.thresholds.values()))
    if size >= EXCEL_ROWS:
        raise InputError(f"{size:,} verdicts are more than an Excel sheet holds. Use CSV.")
    passes = pass_rows(study.settings, study.passes_so_far())
    here = comparison.outcome(study, notes.Position("At the limits", limits))
    sheets: dict[str, Rows] = {"Summary": _summary(study, here), "Verdicts": _verdict_rows(table)}
    if found := recommendation(study, here.answer, here.pick):
        sheets["Recommendation"] = [*found.rows, *_below(found.rows, found.footnote)]
    if expected := estimates.expected(study, here.pick):
        sheets["What to expect"] = _expected_rows(expected)
    if study.replications:
        sheets["Price"] = _price_rows(study, limits)
    if tried := kept_summary(study, limits):
        told = f"{tried.headline} {tried.terms} {tried.footnote}"
        sheets["What if"] = [*tried.rows, *_below(tried.rows, told)]
        if tried.breaking_rows:
            sheets["Breaking points"] = [*tried.breaking_rows]
    if outcomes := comparison.compare(study):
        header = ["", *(one.position.label for one in outcomes)]
        sheets["Positions"] = [header, *comparison.rows(study, outcomes)]
    if decisions := notes.decisions(study):
        sheets["Decisions"] = _decision_rows(study, decisions)
    if passes:
        sheets["Passes"] = [list(passes[0]), *(list(row.values()) for row in passes)]
    sheets["About"] = _about(study, limits, table)
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            add_sheet(book, name, rows)
    return file.getvalue()


def _table(study: StudyView, limits: Limits) -> VerdictTable:
    """At the limits, each position's, and the thresholds added on Explore or asked by `check`."""
    asked = {name: {limit} for name, limit in limits.items()}
    more: list[Any] = [one.limits for one in notes.positions(study)]
    more += [past.thresholds for past in study.passes if past.kind == "check"]
    for noted in (*more, study.notes.get("thresholds")):
        for name, values in notes.noted_thresholds(study, noted).items():
            if values:
                asked.setdefault(name, set()).update(values)
    return study.known(asked)


def _verdict_rows(table: VerdictTable) -> Rows:
    return frame_rows(verdicts_table(table).assign(guarantee=table.guarantee.basis))


def _summary(study: StudyView, here: comparison.Outcome) -> Rows:
    """A row a system: its verdict at the limits and for each position, and its estimates."""
    model, settings = study.model, study.settings
    columns: list[tuple[str, Iterable[Any]]] = [(capital(model.noun[0]), model.systems)]
    columns += [
        (
            one.position.label + ("" if one.answer.guarantee.covered else " (no guarantee)"),
            [sentences.VERDICT_WORDS[code] for code in one.answer.overall],
        )
        for one in (here, *comparison.compare(study))
    ]
    estimated = [
        (heading(limited.words, limited.limit_currency), here.answer.intervals[name].estimate)
        for name, limited in settings.constraints.items()
        if name in here.answer.intervals
    ]
    if objective := settings.objective:
        estimated.append((heading(objective.words, objective.currency), study.objective_means()))
    columns += [(f"Estimated {words}", values) for words, values in estimated]
    columns.append(("Replications", here.answer.counts))
    header, cells = zip(*columns, strict=True)
    return [header, *zip(*cells, strict=True)]


def _below(rows: Sequence[Sequence[Any]], words: str) -> Rows:
    """A footnote, a row apart from its table."""
    return [[""] * len(rows[0]), [words] + [""] * (len(rows[0]) - 1)]


def _expected_rows(expected: list[estimates.Expected]) -> Rows:
    rows: Rows = [["Of", "Name", "Measure", "Estimate", "Two standard errors", "Runs", "In words"]]
    for one in expected:
        rows += [
            [one.role, one.system, heading(measure, currency), value, margin, one.runs, words]
            for measure, value, margin, words, currency in one.estimates
        ]
    return rows + _below(rows, estimates.STANDING)


def _price_rows(study: StudyView, limits: dict[str, float]) -> Rows:
    objective = study.settings.objective
    change = "Estimated change"
    if objective:
        change = heading(f"{change} in {objective.words}", objective.currency)
    rows: Rows = [["Price of caution", "Constraint", "From", "To", change, "The other limits"]]
    for price, basis, _ in prices(study, limits):
        extra = "" if price.extra is None else price.extra
        name = heading(price.name, study.settings.constraints[price.name].limit_currency)
        rows.append([price.words, name, price.loose, price.tight, extra, basis])
    return rows


def _decision_rows(study: StudyView, decisions: list[notes.Decision]) -> Rows:
    noun = capital(study.model.noun[0])
    rows: Rows = [["Date", "Standing", noun, "Limits", "Note", "In words"]]
    for one in decisions:
        words = comparison.decision_words(study, one)
        rows.append([one.date, capital(one.standing), one.system or "", one.terms, one.note, words])
    return rows


def _about(study: StudyView, limits: Limits, table: VerdictTable) -> Rows:
    here = comparison.outcome(study, notes.Position("", dict(limits)))
    headline = sentences.headline(here.answer, study.model.noun)
    found = recommendation(study, here.answer, here.pick)
    choice = f"{found.summary} {found.notes}" if found else comparison.choice_words(study, here)
    close = sentences.close_call_details(here.pick, study.settings, limits) if here.pick else []
    rows: Rows = [
        ("Study", facts.title(study)),
        ("Limits", sentences.limits_words(study.settings, limits)),
        *(("", words) for words in facts.other_limits(study, limits)),
        ("Answer", f"{headline} {choice}".strip()),
        *(("Turned down as too close", words) for words in close),
        *([("Back-test", found.backtest_words)] if found and found.backtest_words else []),
        *(("About the data", words) for words in data_warnings(study.model)),
        ("Guarantee", f"{table.guarantee.words} {sentences.ABOUT_THE_MODEL}"),
        ("Verdicts", "Feasible means cleared, and infeasible means not cleared."),
        *(("", words) for words in (*facts.meanings(study, limits), *table.notes)),
    ]
    if decided := notes.decision(study):
        rows.append(("Decision", comparison.decision_words(study, decided)))
        rows += [("", words) for words in (facts.departure(study, here), decided.note) if words]
    return [*rows, *facts.assumptions(study), *facts.provenance(study)]


def _cell(value: Any) -> str | float:
    """An unbounded end, or a missing estimate, is left empty."""
    if isinstance(value, bool) or not isinstance(value, Real):
        return str(value)
    if not math.isfinite(value):
        return ""
    if float(value).is_integer():
        # A spreadsheet keeps 15 digits, and a longer whole number may be an id.
        return int(float(value)) if abs(float(value)) < 1e15 else str(value)
    return tidy(float(value))


def defused(cell: str | float) -> str | float:
    """A CSV file has no types, so only a leading apostrophe keeps text from being a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def add_sheet(book: Any, name: str, rows: Rows) -> None:
    sheet, bold = book.add_worksheet(name), book.add_format({"bold": True})
    # The Text format keeps 001 as it is even after the cell is edited.
    as_text = book.add_format({"num_format": "@"})
    # A long text is wrapped, since the cell beside it would cut it off. Excel shows one of over 255
    # characters as #### in the Text format.
    wrapped_text = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
    wrapped = book.add_format({"text_wrap": True, "valign": "top"})
    for place, row in enumerate(rows):
        for column, cell in enumerate(map(_cell, row)):
            if not isinstance(cell, str):
                sheet.write_number(place, column, cell)
            elif cell:
                style = as_text if place else bold
                if place and len(cell) > _WIDEST:
                    style = wrapped if len(cell) > 255 else wrapped_text
                sheet.write_string(place, column, cell, style)
    for column, cells in enumerate(zip(*rows[:200], strict=True)):
        longest = max(len(cell) if isinstance(cell, str) else 11 for cell in map(_cell, cells))
        sheet.set_column(column, column, min(longest + 2, _WIDEST))
    sheet.freeze_panes(1, 1)
    if name in ("Summary", "Verdicts"):
        sheet.autofilter(0, 0, len(rows) - 1, len(rows[0]) - 1)
