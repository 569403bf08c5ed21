"""A model's faults in the words of its form: a box's label stands for the model file's key."""

import re

from rsfeas.core.errors import RsfeasError
from rsfeas.core.validation import InvalidSettings
from rsfeas.ui.model.form import Form

_BOXES = {
    "demand.values": "history",
    "demand.seasonal_factors": "seasons",
    "lead_time.weights": "weights",
    "lead_time": "lead_times",
    "policies.listed": "listed",
    "policies": "grid",
}
"""Those that are not named as their keys are."""
_ENTRY = re.compile(r" \(entry (\d+)\)")
_UNIT = re.compile(r" \(.*\)$|, one a line$")
_PARTS = {"first": "first value", "last": "last value", "step": "step"}


def words(error: RsfeasError, form: Form) -> str:
    """Call it once the `form` is drawn, since the `error` is then given its labels."""
    if not isinstance(error, InvalidSettings):
        return str(error)
    message = error.reworded(lambda key: _name(key, form))
    message = re.sub(r"(?<=In )The |(?<=In )Entry ", lambda found: found[0].lower(), message)
    return message.replace("base_stock", "base stock")


def _name(key: str, form: Form) -> str:
    steps = _ENTRY.sub("", key).split(".")
    # A key can lie inside its box, as a range's step does, so try the longest path first.
    for depth in range(len(steps), 0, -1):
        path = steps[:depth]
        names = ["_".join(path[-2:]), _BOXES.get(".".join(path)), path[-1]]
        if box := next((name for name in names if name in form.labels), None):
            label = f"“{_UNIT.sub('', form.labels[box])}”"
            if steps[-1] in _PARTS:
                return f"The {_PARTS[steps[-1]]} of {label}"
            if (entry := _ENTRY.search(key)) and len(str(form.values[box]).split()) > 1:
                return f"Entry {entry[1]} of {label}" + "".join(f" ({s})" for s in steps[depth:])
            return label
    return key
