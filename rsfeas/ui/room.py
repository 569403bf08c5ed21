"""What the guests of one study share, and the only ways in which they can change it."""

import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial

from rsfeas.charts.verdict_map import verdict_map
from rsfeas.core.errors import InputError
from rsfeas.review import comparison, noted_sliders, notes
from rsfeas.review.comparison import Outcome
from rsfeas.review.notes import Position
from rsfeas.review.settling import settle_questions
from rsfeas.sampling.sampler import Interrupt
from rsfeas.study import Study, invitations
from rsfeas.study.invitations import Invitation
from rsfeas.ui.workspace import Workspace

MOST_GUESTS = 200
WITHDRAWN = "This link has been withdrawn, or was not copied whole. Ask for a new one."
_KEPT_ANSWERS = 256
_MOST_NEWS = 4
_CHARGE_SECONDS = 0.5
"""How often a running pass is charged to the guests' budget, in case the server is stopped."""


@dataclass(frozen=True, eq=False)
class Answer:
    """All that a guest is shown of one set of limits."""

    outcome: Outcome
    choice: str
    chart: str
    more: int
    """About how many replications would settle its verdicts."""


@dataclass(eq=False)
class Seat:
    """One guest's sliders, which nobody else sees."""

    workspace: Workspace
    mark: str
    start: dict[str, float]
    tabs: set[str] = field(default_factory=set)
    moved: dict[str, float] = field(default_factory=dict)
    stopped_at: dict[str, float] | None = None
    """The limits of this guest's latest pass, if it did not finish."""
    short_of: int | None = None
    """The guests' budget, if that is what stopped it."""

    @property
    def study(self) -> Study:
        return self.workspace.study

    @property
    def limits(self) -> dict[str, float]:
        own = notes.noted_limits(self.study, self.start | self.moved)
        return noted_sliders.first_limits(self.study) | own

    def set_limits(self, limits: Mapping[str, float]) -> None:
        self.moved = self.moved | self.study.settings.limits(limits)

    @property
    def position(self) -> Position | None:
        return next((one for one in notes.positions(self.study) if one.guest == self.mark), None)


@dataclass(frozen=True, eq=False)
class Request:
    """A guest's wish for a pass."""

    token: str
    limits: dict[str, float]


class Room:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.changes = 0
        """Counts what guests have done to the study."""
        self._news: deque[tuple[int, str]] = deque(maxlen=_MOST_NEWS)
        self._seats: dict[str, Seat] = {}
        self._requests: dict[Seat, Request] = {}
        self._lock = threading.RLock()
        self._answers = lru_cache(_KEPT_ANSWERS)(self._answer)

    def seat(self, mark: str, tab: str, invitation: Invitation) -> Seat:
        """The same one after a reload. A new one starts from the guest's position, if any."""
        with self._lock:
            if mark not in self._seats:
                if len(self._seats) >= MOST_GUESTS:
                    self._seats = {key: one for key, one in self._seats.items() if one.tabs}
                if len(self._seats) >= MOST_GUESTS:
                    raise InputError(f"This meeting is full, with {MOST_GUESTS} guests.")
                seat = self._seats[mark] = Seat(self.workspace, mark, invitation.limits)
                if held := seat.position:
                    seat.moved = held.limits
            self._seats[mark].tabs.add(tab)
            return self._seats[mark]

    def present(self, is_connected: Callable[[str], bool]) -> int:
        """How many guests have the page open."""
        with self._lock:
            for seat in self._seats.values():
                seat.tabs = set(filter(is_connected, seat.tabs))
            return sum(bool(seat.tabs) for seat in self._seats.values())

    def clear(self) -> None:
        """When the link is withdrawn. Positions stay, since they are part of the record."""
        with self._lock:
            for request in self._requests.values():
                self.workspace.stop_about(request)
            self._seats, self._requests = {}, {}

    def news_after(self, changes: int) -> list[str]:
        with self._lock:
            return [words for at, words in self._news if at > changes]

    @property
    def moment(self) -> tuple[object, ...]:
        """Differs whenever an answer might."""
        study = self.workspace.study
        return study.identity, study.model, study.replications, repr(study.passes[-1:])

    def answer(self, limits: dict[str, float]) -> Answer:
        return self._answers(self.moment, tuple(limits.items()))

    def submit(self, seat: Seat, token: str, name: str, note: str) -> None:
        """Add the guest's sliders as their position, in place of any earlier one of theirs."""
        _require(token)
        position = Position(" ".join(name.split()), seat.limits, note, guest=seat.mark)

        def changed() -> list[object]:
            replacing = held.name if (held := seat.position) else None
            names = {one.name for one in notes.positions(seat.study)}
            if position.name in names - {replacing}:
                raise InputError(f"Somebody else has used the name “{position.name}”.")
            return notes.with_position(seat.study, position, replacing)

        self.workspace.change_note(notes.POSITIONS, changed)
        self._changed(f"{position.name} submitted a position.")

    def why_no_passes(self, seat: Seat, invitation: Invitation) -> str:
        study, job = self.workspace.study, self.workspace.job
        if study.read_only:
            return "This study cannot simulate any more just now."
        if not study.model.runnable:
            return "The runs come from a table, so only the chair can add more."
        # MPB covers only its first pass's thresholds, so every pass is the chair's to choose.
        if not invitation.allowance or study.settings.is_mpb:
            return "Only the chair can simulate more. Submit these limits as your position."
        if study.spent or (job and job.error):
            return "The last run did not finish, and the chair must see to it first."
        if not invitation.left:
            return "The guests' budget is spent. The chair can raise it."
        if (seat.stopped_at, seat.short_of) == (seat.limits, invitation.allowance):
            return (
                "Your pass needs more than is left of the guests' budget. The chair can raise it."
            )
        return ""

    def ask(self, seat: Seat, token: str) -> None:
        """Queue a pass at the guest's sliders. Each guest has one request at a time."""
        if refusal := self.why_no_passes(seat, _require(token)):
            raise InputError(refusal)
        with self._lock:
            self._requests.setdefault(seat, Request(token, seat.limits))
        self.serve()

    def is_waiting(self, seat: Seat) -> bool:
        return seat in self._requests

    def serve(self) -> None:
        """Start the next request. It gives way to the chair, and ends only if that says Stop."""
        workspace = self.workspace
        with self._lock:
            if workspace.busy:
                return
            for seat, request in list(self._requests.items()):
                invitation = invitations.find(request.token)
                is_over = workspace.was_tried(request) or not _still_fits(workspace.study, request)
                if is_over or not invitation or self.why_no_passes(seat, invitation):
                    del self._requests[seat]
                    continue
                expected = min(self.answer(request.limits).more, invitation.left)
                work = partial(self._settle, seat, request)
                if workspace.start_if_free(request, "A guest's pass", work, expected):
                    self._changed()
                return

    def _settle(self, seat: Seat, request: Request, interrupt: Interrupt) -> None:
        if (invitation := invitations.find(request.token)) is None:
            return
        study = self.workspace.study
        self.workspace.remember_pick(self.workspace.limits_in_force)
        charged, charged_at = study.replications, time.monotonic()

        def charge() -> None:
            nonlocal charged, charged_at
            invitations.change(request.token, spend=study.replications - charged)
            charged, charged_at = study.replications, time.monotonic()

        def charging() -> bool:
            if time.monotonic() - charged_at >= _CHARGE_SECONDS:
                charge()
            return interrupt()

        try:
            with study.in_background(most=invitation.left):
                ending = settle_questions(
                    study, [request.limits], picks_only=False, interrupt=charging
                )
        finally:
            charge()
        is_short = ending == "stopped" and not interrupt()
        seat.stopped_at = None if ending == "finished" else request.limits
        seat.short_of = invitation.allowance if is_short else None
        if is_short:
            self._changed("A guest's pass needs more than the guests' budget. See Invite others.")

    def _changed(self, news: str = "") -> None:
        with self._lock:
            self.changes += 1
            if news:
                self._news.append((self.changes, news))

    def _answer(self, _moment: object, items: tuple[tuple[str, float], ...]) -> Answer:
        study, limits = self.workspace.study.snapshot(), dict(items)
        found = comparison.outcome(study, Position("", limits))
        chart = verdict_map(study.model, found.answer, pick=found.certified_pick)
        more = int(study.forecast(limits).sum()) if found.answer.undecided else 0
        return Answer(found, comparison.choice_words(study, found), chart, more)


def _still_fits(study: Study, request: Request) -> bool:
    """The chair may have edited the constraints while it waited."""
    return notes.noted_limits(study, request.limits) == request.limits


def _require(token: str) -> Invitation:
    """Widgets' callbacks run before the page has looked at the link."""
    if (invitation := invitations.find(token)) is None:
        raise InputError(WITHDRAWN)
    return invitation
