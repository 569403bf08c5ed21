"""The command line: `rsfeas` opens the dashboard, and `rsfeas run` answers without a browser."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from rsfeas import sentences
from rsfeas.criteria import BANDS
from rsfeas.errors import InputError, RsfeasError, require_choice
from rsfeas.models.loading import load_model
from rsfeas.results import Screening
from rsfeas.selection.pick import Pick
from rsfeas.settings import METHODS
from rsfeas.study import Study
from rsfeas.version import VERSION

_FILE = click.Path(dir_okay=False, path_type=Path)


class _Commands(click.Group):
    """Opens the dashboard unless a command is named, and shows users' errors as one line."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        named = args and args[0] in (*self.commands, "--help", "--version")
        return super().parse_args(ctx, args if named else ["open", *args])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RsfeasError as error:
            raise click.ClickException(str(error)) from error


def _execution_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--seed", type=click.IntRange(0), help="Seed of the random streams."),
        click.option("--scheduler", metavar="ADDRESS", help="Run a Python model on Dask."),
        click.option("--workers", default=1, type=click.IntRange(1), help="Local processes."),
    ):
        command = option(command)
    return command


@click.group(cls=_Commands)
@click.version_option(VERSION, prog_name="rsfeas")
def main() -> None:
    """Choose among simulated policies under risk limits.

    `rsfeas [MODEL]` is short for `rsfeas open [MODEL]`. MODEL is a sample's name, or a .toml or .py
    file.
    """


@main.command("open")
@click.argument("model", required=False)
@click.option("--port", type=int, help="By default the first free one from 8501.")
@click.option("--host", help="Listen on this address, for colleagues. There is no log-in.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@_execution_options
def open_dashboard(model: str | None, no_browser: bool, **options: Any) -> None:
    """Open the dashboard (--port, --no-browser, …)."""
    from rsfeas.launch import serve

    if model is not None:
        load_model(model)  # So that a bad file is reported here, not on the first page.
    serve(model, open_browser=not no_browser, **options)


@main.command()
@click.argument("model")
@click.option("--limit", "typed", multiple=True, metavar="NAME=VALUE", help="Such as late=5%.")
@click.option("--method", type=click.Choice(list(METHODS)))
@click.option("--band", type=click.Choice(BANDS))
@click.option("--confidence", type=float)
@click.option("--budget", type=int, help="Most replications; then verdicts stay undecided.")
@_execution_options
@click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.")
@click.option("--report", type=_FILE, help="Write an HTML report.")
@click.option("--save", type=_FILE, help="Write the study, to open in the dashboard.")
def run(
    model: str,
    typed: tuple[str, ...],
    as_json: bool,
    report: Path | None,
    save: Path | None,
    **settings: Any,
) -> None:
    """Answer without a browser: which systems meet the limits, and which to choose."""
    for target in (report, save):
        if target and not target.parent.is_dir():
            raise InputError(f"Cannot write {target}: there is no folder {target.parent}.")
    given = {name: value for name, value in settings.items() if value is not None}
    study = Study.from_file(model, **given)
    limits = _limits(study, typed)
    study.notes["limits"] = limits
    try:
        if limits and study.screen(limits).all_ruled_out and study.model.cheap:
            study.relax(limits)
        pick = study.best(limits) if study.settings.objective else None
    finally:
        if save:
            study.save(save)
    answer = study.known_at(limits) if limits else None
    click.echo(_json(study, answer, pick) if as_json else "\n".join(_lines(study, answer, pick)))
    if report:
        from rsfeas.report import write_report

        write_report(study, report, limits)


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
        given[name] = sentences.read_threshold(name, constraints[name], value)
    limits = {**study.model.question.limits, **given}
    if missing := [name for name in constraints if name not in limits]:
        raise InputError(f"The model gives no limit for {missing[0]!r}. Add --limit NAME=VALUE.")
    if not study.settings.criteria:
        raise InputError("The model declares no constraint and no objective, so asks nothing.")
    return limits


def _lines(study: Study, answer: Screening | None, pick: Pick | None) -> list[str]:
    settings, noun, lines = study.settings, study.model.noun, [study.model.title]
    if answer:
        lines += [f"Limits: {sentences.limits_words(settings, answer.limits)}", ""]
        lines += [sentences.headline(answer, noun), *(f"  {name}" for name in answer.feasible)]
        if answer.all_ruled_out:
            moves = study.known_relaxations(answer.limits)
            lines += [sentences.relaxation_words(settings, study.model.names, one) for one in moves]
        lines += [answer.guarantee.words, *answer.notes]
    if pick:
        lines += ["", sentences.pick_headline(pick, settings, noun)]
        lines += [f"{pick.promise} {sentences.BASIS_WORDS[pick.basis]}"] * bool(pick.promise)
    if any(past.ending == "budget" for past in study.passes):
        lines += ["", f"The budget of {study.budget:,} replications was spent. Raise --budget."]
    cost = f"{study.replications:,} replications, seed {settings.seed}."
    return [*lines, "", f"{cost} {sentences.ABOUT_THE_MODEL}"]


def _json(study: Study, answer: Screening | None, pick: Pick | None) -> str:
    settings = study.settings
    data: dict[str, Any] = {"model": study.model.title, "version": VERSION}
    data |= {name: getattr(settings, name) for name in ("method", "band", "confidence", "seed")}
    data |= {"replications": study.replications, "pick": None}
    if answer:
        listed = ("limits", "feasible", "infeasible", "undecided", "notes")
        data |= {name: getattr(answer, name) for name in listed}
        data["guarantee"] = vars(answer.guarantee)
        # pandas writes an unbounded end as null, where json would write Infinity.
        data["verdicts"] = json.loads(
            answer.verdicts.to_json(orient="records", double_precision=15)
        )
    if pick:
        told = ("status", "best", "leader", "runners_up", "promise", "basis", "reason")
        data["pick"] = {name: getattr(pick, name) for name in told}
    return json.dumps(data, indent=2, default=str)
