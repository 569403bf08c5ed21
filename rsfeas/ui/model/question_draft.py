"""A question as it stands in the boxes, which may be incomplete, and the way to and from it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from rsfeas.core.currency import without_currency
from rsfeas.core.errors import InputError, require_number
from rsfeas.core.typed_numbers import entries, number_text
from rsfeas.criteria import (
    KINDS,
    USUAL_RAREST,
    Average,
    Constraint,
    Maximize,
    Mean,
    Minimize,
    Objective,
    Ratio,
    Share,
    percent,
)
from rsfeas.criteria.constraint import OUTPUT
from rsfeas.models.base import Question
from rsfeas.study.currencies import stated
from rsfeas.ui.model.form import Values
from rsfeas.ui.model.trial import TrialRuns, rounded, tolerance
from rsfeas.wording import sentences

GOALS = {"minimize": Minimize, "maximize": Maximize}
_SHARE_TOLERANCE = 0.0025
_ENDS = ("least", "most")
_WORRIES = ("wait", "late", "delay", "lead", "queue", "time", "short", "lost")
_MORE_IS_BETTER = (
    "fill",
    "profit",
    "revenue",
    "throughput",
    "service_level",
    "yield",
    "units_met",
    "on_time",
)


@dataclass
class QuestionDraft:
    rows: list[Values] = field(default_factory=list)
    """One for each constraint. `high` says that high values are the trouble."""
    goal: Values = field(default_factory=lambda: _goal(None))
    edited: bool = False
    asks_currency: bool = True
    """False if the model knows which of its outputs are money."""

    @classmethod
    def of(cls, question: Question, edited: bool = False) -> "QuestionDraft":
        rows = [_row(name, one, question) for name, one in question.constraints.items()]
        return cls(rows, _goal(question.objective), edited)

    @classmethod
    def first(cls, trial: TrialRuns) -> "QuestionDraft":
        """An average to limit, since every limit on it is covered, and any cost to minimise."""
        draft, outputs = cls(), trial.varying() or list(trial.outputs)
        costs = [name for name in outputs if "cost" in name.lower()]
        others = [name for name in outputs if name not in costs and name != "[step]"]
        worries = [name for name in others if any(word in name.lower() for word in _WORRIES)]
        draft.add([*worries, *others, *outputs][0], trial, "mean")
        if costs:
            draft.goal |= {"kind": "minimize", "output": costs[0]}
            draft.rescale_goal("output", trial)
        return draft

    def add(self, output: str, trial: TrialRuns, kind: str = "chance") -> None:
        row = {"kind": kind, "output": output, "exact": {}, "currency": ""}
        self.rows.append(row)
        self.rescale(row, "output", trial)

    def rescale(self, row: Values, changed: str, trial: TrialRuns) -> None:
        """After an edit, replace the numbers and the wording that belonged to the old meaning."""
        output, kind = row["output"], KINDS[row["kind"]]
        self._share_currency(row, changed)
        other = next((name for name in trial.outputs if name != output), output)
        for box in kind.boxes():
            row.setdefault(box.key, other if box.is_output else getattr(kind, box.key, None))
            if box.is_output and box != OUTPUT and row[box.key] == output:
                row[box.key] = other
        wholes = {share.part: share.whole for share in trial.shares.values()}
        if changed in ("kind", "output") and output in wholes:
            row["denominator"] = wholes[output]
        read = [box.key for box in kind.boxes() if box.is_output]
        if changed in ("kind", "high", "cutoff", "rank", *read):
            row["label"] = ""
        if changed == "output" or (changed == "kind" and kind is Ratio):
            row |= _footing_boxes(None)
        if changed == "output":
            row["high"] = not any(word in output.lower() for word in _MORE_IS_BETTER)
        if changed in ("kind", "output"):
            row |= kind.first_boxes(row["high"])
        if changed in ("kind", "output", "high"):
            row["cutoff"] = trial.cutoff(output, row["high"])
        if changed in ("kind", *read):
            row |= {"name": "", "thresholds": "", "limit": "", "tolerance": None, "share": False}
            _suggest(row, trial)
        elif changed == "share":
            # The same digits would now be read on another scale.
            row |= {"thresholds": "", "limit": ""}
            _suggest(row, trial)

    def rescale_goal(self, changed: str, trial: TrialRuns) -> None:
        goal = self.goal
        self._share_currency(goal, changed)
        if changed == "output":
            goal |= _footing_boxes(None)
        if changed == "output" or (changed == "kind" and goal["tolerance"] is None):
            goal |= {"label": "", "tolerance": trial.tie(goal["output"])}

    def _share_currency(self, part: Values, changed: str) -> None:
        """An output has one currency, wherever it is typed. A ratio of it may have none."""
        parts = [one for one in (*self.rows, self.goal) if one["kind"] != Ratio.kind]
        alike = [one for one in parts if one is not part and one["output"] == part["output"]]
        if part["kind"] == Ratio.kind:
            alike = []
        if changed == "currency":
            for one in alike:
                one["currency"] = part["currency"]
        elif changed == "output" or (changed == "kind" and (alike or part["kind"] == Ratio.kind)):
            part["currency"] = alike[0]["currency"] if alike else ""

    def follow_model(self, cost_outputs: Collection[str], currency: str) -> None:
        """Take the currency from a model that knows which outputs are its costs."""
        self.asks_currency = not cost_outputs
        for part in (*self.rows, self.goal) if cost_outputs else ():
            cancels = part["kind"] == Ratio.kind and part["denominator"] in cost_outputs
            part["currency"] = currency if part["output"] in cost_outputs and not cancels else ""

    def reword(self, old: str, new: str) -> None:
        for part in (*self.rows, self.goal):
            part["label"] = f" {part['label']} ".replace(f" {old} ", f" {new} ").strip()

    def question(self, shares: Mapping[str, Share] | None = None) -> Question:
        """As it is written. The model's `shares` tell which limits are typed in percent."""
        constraints, limits, thresholds = {}, {}, {}
        for name, row in zip(self._names(), self.rows, strict=True):
            constraints[name] = constraint_of(row)
            constraint = constraints[name].given(shares or {})
            limits[name] = threshold_of(row, constraint, row["limit"])
            # A code stands apart from its number, as in CHF 1400.
            listed = entries(row["thresholds"])
            if others := [one for one in listed if without_currency(one, constraint.currency)]:
                thresholds[name] = tuple(threshold_of(row, constraint, one) for one in others)
        question = Question(constraints, limits, thresholds, self._objective())
        stated(question.criteria)
        return question

    def _names(self) -> list[str]:
        given = [row["name"] for row in self.rows if row["name"].strip()]
        if len(set(given)) < len(given):
            raise InputError(f"Two limits are both named {max(given, key=given.count)!r}.")
        names: list[str] = []
        for row in self.rows:
            stem = row["output"].replace("_", " ")
            options = [stem, *(f"{stem} {n}" for n in range(2, len(self.rows) + 2))]
            free = next(name for name in options if name not in given + names)
            names.append(row["name"] if row["name"].strip() else free)
        return names

    def _objective(self) -> Objective | None:
        goal = self.goal
        if goal["kind"] not in GOALS:
            return None
        tolerance = _filled(goal, "tolerance", "what counts as a tie")
        wording = {"label": goal["label"], "currency": goal["currency"]}
        return GOALS[goal["kind"]](goal["output"], tolerance, **wording, **_footing(goal))


def _suggest(row: Values, trial: TrialRuns) -> None:
    """Fill in the limit, and an empty tolerance, from the trial runs."""
    kind, boxes = KINDS[row["kind"]], row
    if kind.is_probability:
        row["limit"] = f"{kind.first_limit:.0%}"
        return
    if kind is Mean and row["footing"] == "usual" and (share := trial.shares.get(row["output"])):
        kind, boxes = Ratio, {"output": share.part, "denominator": share.whole}
    read = tuple(boxes[box.key] for box in kind.boxes() if box.is_output)
    if runs := trial.runs(read):
        values, typical = kind.sample(boxes, runs)
        limit, declared = rounded(typical, values), [one[:2] for one in trial.shares.values()]
        if kind is Ratio and (row.get("share") or read in declared):
            row["limit"] = percent(round(typical, 2))
            row["tolerance"] = row["tolerance"] or _SHARE_TOLERANCE
        else:
            row["limit"] = number_text(limit)
            row["tolerance"] = row["tolerance"] or tolerance(values)


def constraint_of(row: Values) -> Constraint:
    kind = KINDS[row["kind"]]
    boxes = {box.key: _filled(row, box.key, f"the {box.name}") for box in kind.boxes()}
    footing = _footing(row) if issubclass(kind, Average | Ratio) else {}
    return kind.from_boxes(label=row["label"], currency=row["currency"], **boxes, **footing)


def threshold_of(row: Values, constraint: Constraint, written: str) -> float:
    if written in row["exact"]:
        return constraint.threshold(constraint.words, row["exact"][written])
    return sentences.read_threshold(constraint.words, constraint, written, in_percent=True)


def _footing(part: Values) -> Values:
    """The keywords for what is known about an average's runs."""
    if part["footing"] == "between":
        return {"between": tuple(_filled(part, end, f"the {end} it can be") for end in _ENDS)}
    if part["footing"] == "rarest":
        what = f"For {part['output']!r}, the number of runs that holds one rare outcome"
        runs = _filled(part, "one_in", "how rare an outcome can matter")
        return {"rarest": 1 / require_number(what, runs, above=1 / USUAL_RAREST - 1e-9, below=1e8)}
    return {"normal": True} if part["footing"] == "normal" else {}


def _footing_boxes(criterion: Constraint | Objective | None) -> Values:
    boxes: Values = {"footing": "usual", "least": None, "most": None, "one_in": None}
    if isinstance(criterion, Average) and criterion.between:
        return boxes | {"footing": "between"} | dict(zip(_ENDS, criterion.between, strict=True))
    if isinstance(criterion, Average) and criterion.normal:
        return boxes | {"footing": "normal"}
    if isinstance(criterion, Average | Ratio) and criterion.rarest:
        return boxes | {"footing": "rarest", "one_in": 1 / criterion.rarest}
    return boxes


def _filled(part: Values, name: str, what: str) -> Any:
    if part[name] is None:
        raise InputError(f"Fill in {what} for {part['output']!r}.")
    return part[name]


def _row(name: str, constraint: Constraint, question: Question) -> Values:
    row = {"name": name, "kind": constraint.kind, "label": constraint.label, "high": True}
    values = [question.limits[name], *question.thresholds.get(name, ())]
    texts = [
        constraint.format(value, 12) if constraint.in_percent else number_text(value)
        for value in values
    ]
    # A percentage is shown rounded, so the number behind it is kept until it is retyped.
    exact = {one: value for one, value in zip(texts, values, strict=True) if one.endswith("%")}
    boxes = {"limit": texts[0], "thresholds": " ".join(texts[1:]), "exact": exact}
    boxes["currency"] = constraint.currency
    return row | constraint.to_boxes() | boxes | _footing_boxes(constraint)


def _goal(objective: Objective | None) -> Values:
    goal = {"kind": "none", "output": None, "tolerance": None, "label": "", "currency": ""}
    if objective:
        goal = {name: getattr(objective, name) for name in goal}
    return goal | _footing_boxes(objective)
