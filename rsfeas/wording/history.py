"""The history of passes, as it is shown on pages and in reports."""

from collections.abc import Sequence
from itertools import groupby

from rsfeas.study.results import Pass
from rsfeas.study.settings import Settings
from rsfeas.wording.sentences import thresholds_words

_QUESTIONS = {
    "check": "Every threshold",
    "screen": "Which meet the limits",
    "region": "A region of limits",
    "relax": "How far to relax",
    "best": "Which to choose",
}
_ENDINGS = {
    "finished": "Finished",
    "budget": "Budget spent",
    "out of data": "Needs more runs",
    "stopped": "Stopped",
    "failed": "Model failed",
}


def pass_rows(settings: Settings, passes: Sequence[Pass]) -> list[dict[str, object]]:
    """A row for each pass that was asked for, and one for each run of background passes."""
    rows, listed = [], [past for past in passes if _is_listed(past, passes)]
    for (unasked, _), run in groupby(listed, lambda past: (past.unasked, past.covered)):
        if unasked:
            rows.append(_folded_row(settings, list(run)))
        else:
            rows += [_row(settings, past) for past in run]
    return rows


def _is_listed(past: Pass, passes: Sequence[Pass]) -> bool:
    """A pass that made nothing is left out, unless it is the first, or is still to be finished."""
    is_open = past is passes[-1] and past.ending not in ("finished", "out of data")
    return bool(past.new) or past is passes[0] or is_open or not past.covered


def _row(settings: Settings, past: Pass) -> dict[str, object]:
    return {
        "Pass": past.number,
        "Question": _QUESTIONS[past.kind] + (", looking closer" if past.narrow else ""),
        "Thresholds added": thresholds_words(settings, past.added) or "none",
        "New replications": past.new,
        "Reused": past.reused,
        "Guarantee": "Covered" if past.covered else "Not covered",
        "Outcome": _ENDINGS[past.ending],
    }


def _folded_row(settings: Settings, run: list[Pass]) -> dict[str, object]:
    first, last = run[0], run[-1]
    row = _row(settings, last)
    if len(run) == 1:
        return row | {"Question": f"{row['Question']}, in the background"}
    added = []
    for name, constraint in settings.constraints.items():
        values = sorted(value for past in run for value in past.added.get(name, ()))
        if len(values) > 2:
            least, most = constraint.format(values[0]), constraint.format(values[-1])
            added.append(f"{name} {least} to {most} ({len(values):,} thresholds)")
        elif values:
            added.append(thresholds_words(settings, {name: values}))
    return row | {
        "Pass": f"{first.number:,}–{last.number:,}",
        "Question": f"{len(run):,} passes in the background",
        "Thresholds added": "; ".join(added) or "none",
        "New replications": sum(past.new for past in run),
        "Reused": first.reused,
    }
