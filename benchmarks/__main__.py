"""Measure the named sections, or all of them, and rewrite their figures and pictures."""

import importlib
import os
import tempfile
import time
import traceback
from pathlib import Path

import click
from filelock import FileLock

from benchmarks import headline, page, tools

STEPS = [*page.NAMES, "pictures"]


def write(name: str, text: str) -> None:
    with FileLock(Path(tempfile.gettempdir()) / "rsfeas-benchmarks.lock"):
        figures = page.read() | {name: page.Figures(page.this_machine(), text)}
        page.PAGE.write_text(page.text(figures), encoding="utf-8")
        headline.README.write_text(headline.readme(figures), encoding="utf-8")


def measure(name: str, effort: float) -> list[str]:
    """Print a section's figures, and write them if they are sound. Returns what did not hold."""
    tools.failures.clear()
    text = importlib.import_module(f"benchmarks.sections.{name}").measure(effort)
    click.echo(f"{text}\n")
    if effort == 1 and not tools.failures:
        write(name, text)
    return [f"{name}: {failure}" for failure in tools.failures]


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(STEPS))
@click.option("--effort", default=1.0, help="Share of the repeats to run. Only 1 is written.")
def main(names: tuple[str, ...], effort: float) -> None:
    # Or `rsfeas run` would save among the user's own studies.
    folder = click.get_current_context().with_resource(tempfile.TemporaryDirectory())
    os.environ["RSFEAS_DATA_DIR"] = folder
    failed, skipped = [], []
    for name in names or STEPS:
        started = time.perf_counter()
        try:
            if name != "pictures":
                failed += measure(name, effort)
            elif effort == 1:
                importlib.import_module("benchmarks.pictures").record()
        except tools.MissingInput as missing:
            skipped.append(f"{name} was not measured, and keeps its last figures. {missing}")
        except Exception as error:  # The other sections may be hours of work.
            traceback.print_exc()
            failed.append(f"{name}: it runs to its end ({type(error).__name__})")
        else:
            click.echo(f"[{name}: {time.perf_counter() - started:.0f} s]\n")
    for line in skipped:
        click.echo(line, err=True)
    if failed:
        by_chance = ["With so few repeats, that may be chance."] if effort < 1 else []
        raise click.ClickException("\n".join(["These did not hold:", *failed, *by_chance]))


if __name__ == "__main__":
    main()
