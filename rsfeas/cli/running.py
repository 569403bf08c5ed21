"""`rsfeas run`: a model's own question, saved as it goes and resumed by the same command."""

from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Any

import click

from rsfeas.cli import answer, console, saving
from rsfeas.cli.attending import Attendant
from rsfeas.cli.saved_search import SavedSearch
from rsfeas.cli.what_if import Asked
from rsfeas.core.errors import InputError, RsfeasError, require_choice
from rsfeas.models.loading import load_model
from rsfeas.models.range_model import RangeModel
from rsfeas.models.selection_model import SelectionModel
from rsfeas.planning import backtest
from rsfeas.planning.recommendation import has_fitted_demand, steady_estimates
from rsfeas.sampling.sampler import Interrupt
from rsfeas.selection.pick import Pick
from rsfeas.study import Study
from rsfeas.study.results import PassKind
from rsfeas.study.selection_study import SelectionStudy, first_study
from rsfeas.wording import sentences

_LABELS = {"screen": "Checking the limits", "relax": "Relaxing", "best": "Choosing"}


class _Plain:
    def __init__(self, study: Study) -> None:
        self.study, self.take_up = study, study.take_up


def run(
    model: str,
    typed: tuple[str, ...],
    as_json: bool,
    report: Path | None,
    save: Path | None,
    no_save: bool,
    fresh: bool,
    time_budget: float | None,
    what_if: bool,
    scenarios: tuple[str, ...],
    policy: str | None,
    **settings: Any,
) -> None:
    _require_places(model, report, save, no_save, fresh)
    given = {name: value for name, value in settings.items() if value is not None}
    attendant = Attendant(save, not no_save, fresh, time_budget)
    asked = Asked(scenarios, policy) if what_if or scenarios or policy is not None else None
    with console.answer_only() if as_json else nullcontext() as stream:
        told, write_report = _answer(model, typed, given, attendant, asked)
        try:
            _print(told, as_json, stream, attendant, given)
        finally:
            if report:
                write_report(report)
        attendant.say_where()


def _require_places(
    model: str, report: Path | None, save: Path | None, no_save: bool, fresh: bool
) -> None:
    """Before the work, so that none of it is lost to a slip in a name."""
    for target in (report, save):
        if target and not target.parent.is_dir():
            raise InputError(f"Cannot write {target}: there is no folder {target.parent}.")
    if report and report.resolve() in [Path(one).resolve() for one in (model, save) if one]:
        raise InputError(f"--report would overwrite {report}, which this command also uses.")
    if save and no_save:
        raise InputError("Give either --save or --no-save.")
    if save and fresh and save.exists():
        raise InputError(f"--fresh would overwrite {save}. Save under another name, or delete it.")


def _answer(
    model: str,
    typed: tuple[str, ...],
    given: dict[str, Any],
    attendant: Attendant,
    asked: Asked | None,
) -> tuple[answer.Answer, Callable[[Path], object]]:
    declared, given = load_model(model), given | {"progress": False}
    if isinstance(declared, SelectionModel):
        for option in (["limit"] if typed else []) + sorted(given.keys() & {"method", "band"}):
            raise InputError(f"--{option} is for limits, and a fidelity or duel model has none.")
        if asked:
            raise InputError("A what-if is for limits, and a fidelity or duel model has none.")
        selection = SelectionStudy.of(declared, **given)
        with attendant.attending(selection, saving.command_note(model, {})):
            meter = selection.study.meter(attendant.seconds_left)
            with attendant.following(_LABELS["best"], meter) as interrupt:
                chosen = selection.run(interrupt)
        return answer.of_selection(selection, chosen), partial(_selection_report, selection)
    study = first_study(declared, **given)
    study.notes["limits"] = limits = _limits(study, typed)
    if asked:
        asked.checked(study)
    work = SavedSearch(study, limits, given) if isinstance(declared, RangeModel) else _Plain(study)
    with attendant.attending(work, saving.command_note(model, limits)):
        if isinstance(work, SavedSearch):
            work.find_finalists(attendant)
        is_searching = isinstance(work, SavedSearch) and not work.is_finished
        pick = None if is_searching else _passes(work.study, limits, attendant)
        tried = asked.run(work.study, limits, attendant) if asked else None
    if isinstance(work, SavedSearch) and is_searching:
        return answer.of_unfinished_search(study, work.replications), _no_report
    told = answer.of_limits(work.study, limits, pick)
    if tried:
        told.add_what_if(tried)
    return told, partial(_report, work.study, limits)


def _passes(study: Study, limits: dict[str, float], attendant: Attendant) -> Pick | None:
    """A pass that an earlier run finished is not begun again, so that the answer is the same."""
    asked = {name: [limit] for name, limit in limits.items()}
    finished = Counter(
        past.kind for past in study.passes if past.thresholds == asked and past.ending == "finished"
    )

    def ask(kind: PassKind) -> Any:
        finished[kind] -= 1
        if finished[kind] >= 0 or attendant.stopped:
            return None
        if limits and (kind == "screen" or not study.passes):
            attendant.line.say(study.hopeless(limits))
        with attendant.following(_LABELS[kind], study.meter(attendant.seconds_left)) as interrupt:
            return getattr(study, kind)(limits, interrupt=interrupt)

    if has_fitted_demand(study) and study.settings.objective:
        ask("best")  # First, as on Explore, so that both give the same pick.
    if limits:
        ask("screen")
        if study.known_at(limits).all_ruled_out and study.model.cheap:
            ask("relax")
    if not study.settings.objective:
        return None
    pick: Pick = ask("best") or study.known_best(limits)
    if limits and pick.certified and not attendant.stopped:
        with attendant.following("Estimating", study.meter(attendant.seconds_left)) as interrupt:
            steady_estimates(study, limits, interrupt)
            _note_backtest(study, limits, interrupt, attendant)
    return pick


def _note_backtest(
    study: Study, limits: dict[str, float], interrupt: Interrupt, attendant: Attendant
) -> None:
    if backtest.why_no_backtest(study):
        return
    attendant.line.label = "Back-testing"
    try:
        if found := backtest.backtest(study, limits, interrupt):
            study.notes = study.notes | {backtest.NOTE: found.model_dump(mode="json")}
    except RsfeasError as error:  # The recommendation stands without it.
        attendant.line.say(f"{backtest.COULD_NOT_RUN} {error}")


def _print(
    told: answer.Answer,
    as_json: bool,
    stream: IO[str] | None,
    attendant: Attendant,
    given: dict[str, Any],
) -> None:
    if given["workers"] > 1 or "scheduler" in given:
        told.add_unused()
    told.add_ending(attendant.out_of_time, attendant.saved_in)
    click.echo(told.as_json() if as_json else "\n".join(told.lines), file=stream)


def _report(study: Study, limits: dict[str, float], path: Path) -> None:
    from rsfeas.report.document import write_report

    write_report(study, path, limits)


def _selection_report(selection: SelectionStudy, path: Path) -> None:
    from rsfeas.report.selection import write_selection_report

    write_selection_report(selection, path)


def _no_report(path: Path) -> None:
    raise InputError(f"{path} is not written, since the search has no finalists yet.")


def _limits(study: Study, typed: tuple[str, ...]) -> dict[str, float]:
    """The model file's limits, with the typed ones in their place."""
    constraints, given = study.settings.constraints, {}
    for item in typed:
        name, equals, value = item.rpartition("=")
        if not equals:
            raise InputError(f"Write a limit as NAME=VALUE, such as stockout=5%, not {item!r}.")
        require_choice("constraint", name, constraints)
        if name in given:
            raise InputError(f"The limit for {name!r} is given twice.")
        given[name] = sentences.read_threshold(
            name, constraints[name], value, point_is_decimal=True
        )
    limits = {**study.model.question.limits, **given}
    if missing := [name for name in constraints if name not in limits]:
        raise InputError(f"The model gives no limit for {missing[0]!r}. Add --limit NAME=VALUE.")
    if not study.settings.criteria:
        raise InputError("The model declares no constraint and no objective, so asks nothing.")
    return limits
