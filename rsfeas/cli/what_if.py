"""The what-if of `rsfeas run`."""

import re
from dataclasses import dataclass

from rsfeas.cli.attending import Attendant
from rsfeas.core.errors import InputError, require_choice
from rsfeas.core.typed_numbers import read_share
from rsfeas.models.inventory.changes import ASSUMPTIONS
from rsfeas.review import comparison, what_if_notes
from rsfeas.review.notes import Position
from rsfeas.review.what_if import checked_scenarios, usual_scenarios, what_if, why_no_what_if
from rsfeas.review.what_if_notes import Subject
from rsfeas.review.what_if_result import WhatIf
from rsfeas.study import Study

_NEXT_CHANGE = re.compile(r",\s*(?=[A-Za-z])")


@dataclass(frozen=True)
class Asked:
    scenarios: tuple[str, ...]
    policy: str | None

    def checked(self, study: Study) -> list[dict[str, float]]:
        """Call it before the work too, so that a slip is told at once."""
        if reason := why_no_what_if(study.model):
            raise InputError(reason)
        if not study.settings.constraints:
            raise InputError("A what-if needs limits to keep, and the model declares none.")
        if self.policy is not None:
            study.model.index(self.policy)
        elif not study.settings.objective:
            raise InputError("The model has no objective to pick by, so name a --policy to try.")
        return checked_scenarios(study, [*map(_changes, self.scenarios)] or usual_scenarios(study))

    def run(
        self, study: Study, limits: dict[str, float], attendant: Attendant
    ) -> tuple[WhatIf, str] | str:
        """The result and what its policy is, or else why there is none."""
        scenarios = self.checked(study)
        about = what_if_notes.subject(study, comparison.outcome(study, Position("", limits)))
        if self.policy is not None:
            about = Subject(self.policy, limits, "")
            study.notes = study.notes | {what_if_notes.CHOSEN: self.policy}
        if about is None:
            return "No policy was picked, so there is no what-if. Name one with --policy."
        found = what_if_notes.kept(study, about)
        if found is None or found.changes != scenarios:
            with attendant.following("What if", study.meter(attendant.seconds_left)) as interrupt:
                found = what_if(study, about.policy, about.limits, scenarios, interrupt=interrupt)
        if found is None:
            return "The what-if was not finished."
        noted = {what_if_notes.RESULTS: what_if_notes.results_note(found)}
        study.notes = study.notes | noted | {what_if_notes.SCENARIOS: scenarios}
        return found, about.role


def _changes(typed: str) -> dict[str, float]:
    changes = {}
    for item in _NEXT_CHANGE.split(typed):
        name, equals, size = (part.strip() for part in item.partition("="))
        if not equals:
            raise InputError(f"Write a scenario as demand=+20%,lead_time=+1, not {typed!r}.")
        require_choice("assumption", name, ASSUMPTIONS)
        if name in changes:
            raise InputError(f"The scenario {typed!r} changes {name} twice.")
        # A bare 2 could be meant as +2%, as +200% or as doubling.
        if size.endswith("%") == (in_periods := ASSUMPTIONS[name].in_periods):
            how = "in periods, such as +1" if in_periods else "with %, such as +20%"
            raise InputError(f"Write the change in {name} {how}, not {size!r}.")
        changes[name] = read_share(f"The change in {name}", size)
    return changes
