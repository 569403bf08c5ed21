"""The command line: `rsfeas` opens the dashboard, and `run` and `plan` need no browser.

The core is imported inside the commands, so that the server and --help start at once.
"""

import string
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from rsfeas.cli.console import escape_what_cannot_be_encoded
from rsfeas.cli.importing import uncollected
from rsfeas.core.choices import BANDS, METHODS
from rsfeas.core.errors import InputError, RsfeasError, require_count, require_number
from rsfeas.core.typed_numbers import read_number, read_share, read_whole_number
from rsfeas.version import VERSION

_FILE = click.Path(dir_okay=False, path_type=Path)
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400}
_COSTS = "order, unit, or holding or shortage for a unit and period."


class _Commands(click.Group):
    """Opens the dashboard unless a command is named, and shows users' errors as one line."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        escape_what_cannot_be_encoded()
        named = args and args[0] in (*self.commands, "--help", "--version")
        return super().parse_args(ctx, args if named else ["open", *args])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RsfeasError as error:
            raise click.ClickException(str(error)) from error


class _Whole(click.ParamType):
    """A whole number, however it is typed: 2, 2.0, 1e6 or 1,000,000."""

    name = "integer"

    def __init__(self, least: int = 0) -> None:
        self.least = least

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        try:
            return require_count("It", read_whole_number("It", str(value)), least=self.least)
        except InputError as error:
            self.fail(str(error), param, ctx)


def _confidence(ctx: click.Context, param: click.Parameter, typed: str | None) -> float | None:
    return None if typed is None else read_share("The confidence", typed)


class _Number(click.ParamType):
    """Such as 0.05 or 5%."""

    name = "number"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        try:
            return read_share("It", str(value))
        except InputError as error:
            self.fail(str(error), param, ctx)


class _Duration(click.ParamType):
    """Seconds, or a number with its unit: 90, 30s, 20m, 8h or 2d."""

    name = "duration"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        typed = str(value).strip().lower()
        number = typed.rstrip(string.ascii_lowercase)
        unit = typed.removeprefix(number)
        try:
            seconds = next(_SECONDS[name] for name in _SECONDS if name.startswith(unit.rstrip("s")))
            length = read_number("It", number, point_is_decimal=True)
            return seconds * require_number("It", length, above=0)
        except (InputError, StopIteration):
            self.fail(f"Write a time above 0, such as 90, 20m or 8h, not {value!r}.", param, ctx)


_time_limit = click.option(
    "--time-limit", type=_Duration(), help="For each call of a Python model, such as 90s."
)


def _execution_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--seed", type=_Whole(), help="Seed of the random streams."),
        click.option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster."),
        click.option("--workers", default=1, type=_Whole(least=1), help="Local processes."),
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
@click.option("--host", help="Listen on this address, for colleagues and guests.")
@click.option("--public-url", metavar="URL", help="The address at which a proxy serves it.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@_execution_options
@_time_limit
def open_dashboard(port: int | None, host: str | None, no_browser: bool, **options: Any) -> None:
    """Open the dashboard (--port, --no-browser, …)."""
    from rsfeas.ui.addresses import read_public
    from rsfeas.ui.launch import Options, serve

    if options["public_url"] is not None:
        options["public_url"] = read_public(options["public_url"])
    if options["model"] is not None:
        from rsfeas.models.loading import load_model

        load_model(options["model"])  # So that a bad file is reported here, not on the first page.
    serve(Options(**options), port=port, host=host, open_browser=not no_browser)


@main.command()
@click.argument("address", default="http://127.0.0.1:8501")
def link(address: str) -> None:
    """Print the owner's link to the dashboard at ADDRESS, which opens your studies."""
    from rsfeas.ui import addresses, owner

    click.echo(owner.link(addresses.origin_of(address)))


@main.command()
@click.argument("model")
@click.option("--limit", "typed", multiple=True, metavar="NAME=VALUE", help="Such as late=5%.")
@click.option("--method", type=click.Choice(list(METHODS)))
@click.option("--band", type=click.Choice(BANDS))
@click.option("--confidence", callback=_confidence, metavar="NUMBER", help="Such as 0.95 or 95%.")
@click.option(
    "--budget", type=_Whole(least=1), help="Most replications; then verdicts stay undecided."
)
@click.option("--time-budget", type=_Duration(), help="Most time, such as 20m or 8h.")
@_execution_options
@_time_limit
@click.option("--what-if", is_flag=True, help="Also try the pick under other assumptions.")
@click.option(
    "--scenario",
    "scenarios",
    multiple=True,
    help="For a what-if, such as demand=+20%,lead_time=+1.",
)
@click.option("--policy", metavar="NAME", help="For a what-if, in place of the pick.")
@click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.")
@click.option("--report", type=_FILE, help="Write an HTML report.")
@click.option("--save", type=_FILE, help="Save and resume here, not among the dashboard's studies.")
@click.option("--no-save", is_flag=True, help="Save nothing.")
@click.option("--fresh", is_flag=True, help="Do not resume an earlier run of this command.")
def run(**options: Any) -> None:
    """Answer without a browser: which systems meet the limits, and which to choose.

    It saves as it goes, and the same command resumes it.
    """
    with uncollected():
        from rsfeas.cli import running

    running.run(**options)


@main.command()
@click.argument("sales", type=_FILE)
@click.option("--items", type=_FILE, help="Each item's lead time, costs, policy, stock and limit.")
@click.option("--template", type=_FILE, help="Only write an item file to fill in.")
@click.option(
    "--in-stock", type=_FILE, help="Laid out like the sales: 0 where the shelf was empty."
)
@click.option("--out", type=_FILE, help="Write the plan, as .xlsx or .csv.")
@click.option("--report", type=_FILE, help="Write an HTML report.")
@click.option("--save", type=_FILE, help="Save as it goes, and resume from this file.")
@click.option("--period", metavar="PERIOD", help="What to sum sales to, such as week.")
@click.option("--horizon", type=_Whole(least=1), help="Periods. By default a year, or 90 days.")
@click.option("--lead-time", type=_Whole(), help="Periods. By default 1.")
@click.option("--review-period", type=_Whole(least=1), help="Periods between chances to order.")
@click.option("--unmet-demand", type=click.Choice(["backordered", "lost"]))
@click.option("--stockout", type=_Number(), help="Limit on the chance of any. By default 5%.")
@click.option("--fill-rate", type=_Number(), help="Or the share of units to meet, such as 98%.")
@click.option("--stockout-share", type=_Number(), help="Or a limit on the share of periods short.")
@click.option("--group-limit", "group_limits", multiple=True, metavar="GROUP=LIMIT")
@click.option("--cost", "costs", multiple=True, metavar="NAME=VALUE", help=_COSTS)
@click.option("--currency", help="Of the costs, such as € or CHF. It is only a label.")
@click.option("--holding-rate", type=_Number(), help="Of the unit cost a year, such as 25%.")
@click.option("--only", multiple=True, metavar="ITEM", help="Plan only these.")
@click.option("--sales-option", multiple=True, metavar="NAME=VALUE", help="How to read the sales.")
@click.option("--items-option", multiple=True, metavar="NAME=VALUE", help="How to read the items.")
@click.option("--no-backtest", is_flag=True, help="Leave out the back-test, and half the time.")
@click.option("--confidence", type=_Number(), help="For each item. By default 95%.")
@_execution_options
def plan(**options: Any) -> None:
    """Plan every item of a sales file, and back-test the plan."""
    with uncollected():
        from rsfeas.cli import planning

    planning.run(**options)
