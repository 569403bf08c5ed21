"""Timing, repeating, checking and tabulating, for all sections."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence

import loky

from rsfeas.lab.trials import Summary, Trial

failures: list[str] = []
"""What the section in hand has found wrong. It goes on, so that its figures can be seen."""


class MissingInput(Exception):
    """A section needs something that does not come with the project."""


def require(held: object, what: str) -> None:
    """Fail the section, and keep its figures from the docs, unless this held."""
    if not held:
        failures.append(what)


def seconds(work: Callable[[], object], repeats: int = 5, warm: bool = True) -> float:
    """The median wall time, after one call that is not timed."""
    if warm:
        work()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def scaled(runs: int, effort: float) -> int:
    return max(2, round(runs * effort))


def repeat(trial: Callable[[int], Trial], runs: int) -> Summary:
    """Run seeds 1 to `runs` on all cores."""
    pool = loky.get_reusable_executor()
    return Summary.of(pool.map(trial, range(1, runs + 1), chunksize=max(1, runs // 16)))


def cost_text(summary: Summary) -> str:
    return f"{summary.cost:,.0f} ± {summary.cost_standard_error:,.0f}"


def error_text(summary: Summary) -> str:
    lower, upper = summary.error_interval
    return f"{summary.error:.2%} ({lower:.2%} to {upper:.2%})"


def promised_error(case: str, summary: Summary, alpha: float = 0.05) -> str:
    """An error rate that must be within its promise."""
    text = error_text(summary)
    require(summary.error <= alpha, f"{case}: an error of at most {alpha:.0%}, not {text}")
    return text


def error_and_promise(case: str, summary: Summary, promised: bool) -> list[str]:
    return [promised_error(case, summary), "5%"] if promised else [error_text(summary), "none"]


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
