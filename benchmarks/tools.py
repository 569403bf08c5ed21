"""Timing, repeating and tabulating, for all sections."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence

import loky

from rsfeas.lab.trials import Summary, Trial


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


def target_text(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else '**missed**'}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
