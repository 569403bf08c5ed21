"""`rsfeas plan`: every item of a sales file, without a browser."""

import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from rsfeas.core.currency import checked_currency, without_currency
from rsfeas.core.errors import InputError, require_choice
from rsfeas.core.typed_numbers import read_share, read_whole_number
from rsfeas.models.files.source import UnclearFile
from rsfeas.planning import plan_words
from rsfeas.planning.plan import plan
from rsfeas.planning.running import Progress
from rsfeas.planning.whole_plan import Plan
from rsfeas.report.plan_document import write_plan_report
from rsfeas.report.plan_sheets import ENDINGS, write_item_template, write_plan

MOST_SHOWN = 20
_WRITTEN = ("template", "out", "report", "save")
_READ = ("sales", "items", "in_stock")


class _Told:
    """Progress on standard error: in place on a terminal, and seldom in a log."""

    def __init__(self) -> None:
        self._in_place, self._last = sys.stderr.isatty(), time.monotonic()

    def __call__(self, progress: Progress) -> None:
        if self._in_place and progress.done == progress.total:
            click.echo(f"\r{'':70}\r", nl=False, err=True)
        elif time.monotonic() - self._last > (0.25 if self._in_place else 15):
            line = f"\r{progress.words:70}" if self._in_place else progress.words
            click.echo(line, nl=not self._in_place, err=True)
            self._last = time.monotonic()


def run(**options: Any) -> None:
    _require_places(options)
    try:
        _run(**options)
    except UnclearFile as error:
        is_of_items = options["items"] is not None and options["items"].name in str(error)
        flag = "--items-option" if is_of_items else "--sales-option"
        example = f'{flag} "{error.option}={error.likely or error.choices[0]}"'
        raise InputError(f"{error} Here, that is written as in {example}.") from None
    except KeyboardInterrupt:
        kept = "The same command resumes it." if options["save"] else "Use --save to keep the work."
        raise InputError(f"Stopped. {kept}") from None


def _run(
    template: Path | None,
    out: Path | None,
    report: Path | None,
    no_backtest: bool,
    sales_option: Sequence[str],
    items_option: Sequence[str],
    **given: Any,
) -> None:
    reading = _reading(sales_option)
    if template:
        write_item_template(given["sales"], template, given["period"], **reading)
        click.echo(f"Wrote {template}. Fill in what you know, and pass it as --items.")
        return
    for name, currency in (("costs", checked_currency(given["currency"])), ("group_limits", "")):
        given[name] = {
            key: read_share(repr(key), without_currency(one, currency))
            for key, one in _pairs(given[name]).items()
        }
    given = {name: value for name, value in given.items() if value not in (None, (), {})}
    if twice := reading.keys() & given.keys():
        raise InputError(f"{min(twice)} is not an option for reading the sales.")
    made = plan(**given, **reading, item_options=_reading(items_option), progress=_Told())
    if not no_backtest:
        made.backtest()
    click.echo("\n".join(_lines(made, with_policies=out is None)))
    for path, write in ((out, write_plan), (report, write_plan_report)):
        if path:
            write(made, path)
            click.echo(f"Wrote {path}.")


def _require_places(options: dict[str, Any]) -> None:
    """Before the work, so that none of it is lost to a slip in a name."""
    taken = [options[name].resolve() for name in _READ if options[name]]
    for name in filter(options.get, _WRITTEN):
        target = options[name]
        if not target.parent.is_dir():
            raise InputError(f"Cannot write {target}: there is no folder {target.parent}.")
        if target.resolve() in taken:
            raise InputError(f"--{name} would overwrite {target}, which this command also uses.")
        if name in ("template", "out"):
            require_choice("file ending", target.suffix.lower(), ENDINGS)
        taken.append(target.resolve())


def _pairs(typed: Sequence[str]) -> dict[str, str]:
    pairs = {}
    for one in typed:
        name, equals, value = one.rpartition("=")
        if not equals or name in pairs:
            raise InputError(f"Write each as NAME=VALUE, and only once, unlike {one!r}.")
        pairs[name] = value
    return pairs


def _reading(typed: Sequence[str]) -> dict[str, Any]:
    options: dict[str, Any] = _pairs(typed)
    if "header_row" in options:
        options["header_row"] = read_whole_number("header_row", options["header_row"])
    return options


def _lines(made: Plan, with_policies: bool) -> Iterator[str]:
    yield from (*made.assortment.reading, "")
    if backtest := made.known_backtest:
        yield backtest.words
    totals = made.totals()
    yield from filter(None, plan_words.summary(made, totals))
    yield from made.assortment.cautions
    for kind, count in made.exceptions["exception"].value_counts(sort=False).items():
        yield f"  {kind}: {count:,}"
    if with_policies:
        table = made.table
        yield ""
        for item, policy, reason in table[["item", "policy", "reason"]].to_numpy()[:MOST_SHOWN]:
            yield f"{item}: {reason or policy}"
        if len(table) > MOST_SHOWN:
            yield f"And {len(table) - MOST_SHOWN:,} more. Pass --out plan.xlsx to get them all."
