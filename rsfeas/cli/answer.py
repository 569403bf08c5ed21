"""The answer of `rsfeas run`, as text or JSON."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rsfeas.cli.searching import search_results
from rsfeas.criteria import amount
from rsfeas.planning.recommendation import Recommendation, recommendation
from rsfeas.review.what_if_result import WhatIf
from rsfeas.selection.pick import Pick
from rsfeas.study import Study
from rsfeas.study.progress import unused_words
from rsfeas.study.results import Screening
from rsfeas.study.resuming import MENDED
from rsfeas.study.selection_study import SelectionStudy
from rsfeas.version import VERSION
from rsfeas.wording import selections, sentences
from rsfeas.wording.assumptions import data_warnings


@dataclass
class Answer:
    study: Study
    lines: list[str]
    data: dict[str, Any]

    def add_unused(self) -> None:
        made, used = int(self.study.made.sum()), self.study.replications
        if made and not self.study.model.cheap:
            self.data["unused"] = {"replications": made - used, "share": 1 - used / made}
            self.lines.append(unused_words(made, used))

    def add_what_if(self, tried: tuple[WhatIf, str] | str) -> None:
        """A result with what its policy is, or why there is none."""
        if isinstance(tried, str):
            self.data["what_if"] = None
            self.lines += ["", tried]
            return
        found, role = tried
        self.data["what_if"] = found.data()
        headline, terms, rows, breaking, footnote = found.summary(role)
        self.lines += ["", "What if the assumptions are wrong?", headline]
        for table in filter(None, (rows, breaking)):
            self.lines += ["", *_aligned(table)]
        self.lines += ["", f"{terms} {footnote}"]

    def add_ending(self, out_of_time: bool, saved_in: Path | None) -> None:
        mended = self.study.notes.get(MENDED)
        self.data |= {"mended": mended, "out_of_time": out_of_time}
        if mended and not any(str(mended) in line for line in self.lines):
            self.lines += ["", str(mended)]
        if out_of_time:
            again = " The same command goes on from here." if saved_in else ""
            self.lines += ["", f"The time budget was spent.{again}"]

    def as_json(self) -> str:
        return json.dumps(self.data, indent=2, default=str)


def of_limits(study: Study, limits: dict[str, float], pick: Pick | None) -> Answer:
    answer = study.known_at(limits) if limits else None
    told = study, answer, pick, recommendation(study, answer, pick) if answer else None
    search_lines, search = search_results(study, limits)
    data = _data(*told) | ({"search": search} if search else {})
    return Answer(study, _lines(*told, search_lines), data)


def of_selection(selection: SelectionStudy, pick: Pick) -> Answer:
    told = selection, pick
    return Answer(selection.study, _selection_lines(*told), _selection_data(*told))


def of_unfinished_search(study: Study, replications: int) -> Answer:
    words = f"The search has found no finalists yet, after {replications:,} replications."
    search = {"replications": replications, "finalists": []}
    data = {"model": study.model.title, "version": VERSION, "pick": None, "search": search}
    return Answer(study, [study.model.title, "", words], data)


def _selection_lines(selection: SelectionStudy, pick: Pick) -> list[str]:
    study = selection.study
    lines = [study.model.title, "", selections.headline(selection, pick)]
    lines += filter(None, [selections.lead(selection, pick), selections.promise(selection, pick)])
    if rows := selections.standings(selection, pick):
        table = _aligned([list(rows[0]), *(list(row.values()) for row in rows)])
        lines += ["", *table, "", selections.ESTIMATES, *selections.notes(selection, pick)]
    if pick.ending == "budget":
        lines += ["", f"The budget of {study.budget:,} runs was not enough. Raise --budget."]
    return [*lines, "", f"Seed {study.settings.seed}."]


def _selection_data(selection: SelectionStudy, pick: Pick) -> dict[str, Any]:
    study, problem = selection.study, selection.problem
    data: dict[str, Any] = {"model": study.model.title, "version": VERSION, "kind": problem.kind}
    data |= {name: getattr(study.settings, name) for name in ("confidence", "seed")}
    data |= {"method": pick.method, "replications": study.replications, "cost": pick.cost}
    data["pick"] = _pick_data(pick) | {"ending": pick.ending}
    data["contradictions"] = [one._asdict() for one in pick.contradictions]
    means = selection.totals(study.counts) / study.counts.clip(min=1)
    data["measurements"] = [
        {"name": name, "runs": runs, "mean": mean if runs else None}
        for name, runs, mean in zip(study.model.names, study.counts.tolist(), means, strict=True)
    ]
    return data


def _pick_data(pick: Pick) -> dict[str, Any]:
    told = ("status", "best", "leader", "runners_up", "promise", "basis", "reason")
    return {name: getattr(pick, name) for name in told}


def _lines(
    study: Study,
    answer: Screening | None,
    pick: Pick | None,
    found: Recommendation | None,
    search: list[str],
) -> list[str]:
    settings, noun, lines = study.settings, study.model.noun, [study.model.title]
    if answer:
        lines += [f"Limits: {sentences.limits_words(settings, answer.limits)}", ""]
        lines += [sentences.headline(answer, noun), *(f"  {name}" for name in answer.feasible)]
        if answer.all_ruled_out:
            moves = study.known_relaxations(answer.limits)
            lines += [sentences.relaxation_words(settings, study.model.names, one) for one in moves]
        lines += [answer.guarantee.words, *answer.notes]
    if pick:
        lines += ["", sentences.pick_headline(pick, settings.objective, noun)]
        lines += [pick.promise] if pick.promise else []
        if answer and settings.objective and pick.close_calls:
            details = sentences.close_call_details(pick, settings, answer.limits)
            lines += ["", sentences.close_call_words(pick, settings.objective)]
            lines += [f"  {words}" for words in details]
    if search:
        lines += ["", *search]
    if found:
        lines += ["", f"{found.headline}.", found.notes, "", *_aligned(found.rows), found.footnote]
        if found.levels is not None:
            levels = found.levels.map(amount, digits=12)
            lines += ["", *_aligned([list(levels.columns), *levels.to_numpy().tolist()])]
        lines += ["", found.backtest_words] if found.backtest_words else []
    if warnings := data_warnings(study.model):
        lines += ["", "About the data:", *(f"  {words}" for words in warnings)]
    latest = {past.kind: past for past in study.passes}
    if any(past.ending == "budget" and past.budget >= study.budget for past in latest.values()):
        spent = study.spent or f"The budget of {study.budget:,} replications is spent."
        lines += ["", f"{spent} Raise --budget."]
    cost = f"{study.replications:,} replications, seed {settings.seed}."
    return [*lines, "", f"{cost} {sentences.ABOUT_THE_MODEL}"]


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _data(
    study: Study, answer: Screening | None, pick: Pick | None, found: Recommendation | None
) -> dict[str, Any]:
    settings = study.settings
    data: dict[str, Any] = {"model": study.model.title, "version": VERSION}
    data |= {name: getattr(settings, name) for name in ("method", "band", "confidence", "seed")}
    data |= {"replications": study.replications, "currencies": settings.currencies, "pick": None}
    if answer:
        listed = ("limits", "feasible", "infeasible", "undecided", "notes")
        data |= {name: getattr(answer, name) for name in listed}
        data["guarantee"] = vars(answer.guarantee)
        # pandas writes an unbounded end as null, where json would write Infinity.
        data["verdicts"] = json.loads(
            answer.verdicts.to_json(orient="records", double_precision=15)
        )
    if pick:
        close_calls = [call._asdict() for call in pick.close_calls]
        data["pick"] = _pick_data(pick) | {"close_calls": close_calls}
    data["recommendation"] = _recommendation_data(found) if found else None
    data["warnings"] = data_warnings(study.model)
    return data


def _recommendation_data(found: Recommendation) -> dict[str, Any]:
    current, levels, test = found.current, found.levels, found.backtest
    if levels is not None:
        levels = levels.set_axis(["period", "s", "S"], axis="columns")
    return {
        "recommended": found.recommended._asdict(),
        "current": current._asdict() if current and current.runs else None,
        "span": found.span,
        "notes": found.notes,
        "levels": None if levels is None else levels.to_dict("records"),
        "backtest": test.model_dump(mode="json", exclude={"question"}) if test else None,
        "backtest_words": found.backtest_words,
    }
