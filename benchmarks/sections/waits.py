"""Each feature, through the API, the command line and the page.

The inputs are seeded, and nothing was tuned on them. Each is timed once, with the compiled code on
disk, and after the API has done the task on the smallest input. The command line's time includes
starting Python. The page's is the sum of the waits after each upload and click, on a server that
was started a few seconds before. It includes saving, and any closer look that starts unasked. A
dash means that there is no such route. The Python models are queues that take well under 1 ms.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import click
from playwright.sync_api import Browser

from benchmarks.tools import table
from benchmarks.waiting import meeting, models, own_data, routes
from tests.browser import harness

TASKS = own_data.TASKS | models.TASKS | meeting.TASKS
HEADER = ["Task", "Input", "API", "Command line", "Page", "Baseline"]


def rows(browser: Browser, task: routes.Task, small_only: bool) -> Iterator[list[str]]:
    for place, (size, write) in enumerate(list(task.inputs.items())[: 1 if small_only else None]):
        with tempfile.TemporaryDirectory() as folder:
            path, baseline = write(Path(folder)), ""
            if task.api and not place:
                routes.through_api(task.api, path)
            times = [
                routes.through_api(task.api, path) if task.api else None,
                routes.through_command_line(task.commands, path) if task.commands else None,
                routes.through_page(browser, task, path),
            ]
            if task.baseline:
                name, call = task.baseline
                baseline = f"{routes.through_api(call, path):.2f} s, {name}"
        cells = ("–" if one is None else f"{one:.2f} s" for one in times)
        yield ["" if place else task.title, size, *cells, baseline]


def measure(effort: float) -> str:
    found = []
    with harness.chromium() as browser:
        for name, task in TASKS.items():
            click.echo(f"waits: {name}", err=True)
            found += rows(browser, task, small_only=effort < 1)
    return table(HEADER, found)


@click.command()
@click.argument("names", nargs=-1, required=True, type=click.Choice(list(TASKS)))
@click.option("--small", is_flag=True, help="Only the smallest input.")
def main(names: tuple[str, ...], small: bool) -> None:
    """Print the rows of the named tasks, and write nothing."""
    with harness.chromium() as browser:
        for name in names:
            for row in rows(browser, TASKS[name], small):
                click.echo(" | ".join(row))


if __name__ == "__main__":
    main()
