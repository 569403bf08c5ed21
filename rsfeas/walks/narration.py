"""A scene in plain words: its outcome, its captions, and what the picture leaves out."""

from collections import defaultdict

from rsfeas.criteria.judge import FEASIBLE, INFEASIBLE, UNDECIDED
from rsfeas.walks.scene import Ends, Scene
from rsfeas.wording import glossary
from rsfeas.wording.sentences import REPLICATIONS, VERDICT_WORDS, count, limits_words

_HOW_WALKS_MOVE = (
    "Each replication, a walk steps up if the event happens, and down if a coin weighted near the "
    "limit comes up. So a risk well under the limit sinks to the lower line."
)
_HOW_INTERVALS_MOVE = "The plausible range narrows until it rules out one edge of the limit's band."
_HOW_BOUNDS_MOVE = "The lines close in until one of them reaches the limit."


def headline(scene: Scene) -> str:
    """The study's own verdict on the constraint that is shown."""
    system, (verdict, n) = scene.study.model.names[scene.system], scene.own[scene.limit]
    limit = f"the {scene.name.replace('_', ' ')} limit of {scene.constraint.format(scene.limit)}"
    if verdict != UNDECIDED:
        outcome = "was cleared" if verdict == FEASIBLE else "could not be cleared"
        return f"{system} {outcome} at {limit}, after {count(n, REPLICATIONS)}."
    if not scene.used:
        return f"No pass has checked {system} against {limit} yet."
    return f"{system} is undecided at {limit}, after {count(scene.used, REPLICATIONS)}."


def added_thresholds(scene: Scene) -> str:
    """The study's verdicts at the thresholds that are drawn besides the limit."""
    others = [
        f"at {scene.constraint.format(one)} it is {VERDICT_WORDS[verdict]}"
        for one, (verdict, _) in scene.own.items()
        if one != scene.limit
    ]
    return f"For comparison, {'; '.join(others)}." if others and scene.used else ""


def captions(scene: Scene, walked: Ends, own: Ends) -> list[tuple[float, str]]:
    events: dict[float, list[str]] = defaultdict(list)
    method = scene.study.settings.method
    is_range = method == "interval" or (method != "rf" and not walked)
    decider = "The range" if is_range else "The study's method"
    decider = "The bound" if scene.constraint.has_one_end else decider
    if not scene.stored:
        how = _HOW_BOUNDS_MOVE if scene.constraint.has_one_end else _HOW_INTERVALS_MOVE
        events[0].append(_HOW_WALKS_MOVE if walked else how)
    else:
        events[0].append(
            f"Replaying {count(scene.stored, REPLICATIONS)} from earlier passes, at no cost."
        )
        if scene.used > scene.stored:
            events[scene.stored].append("The earlier runs end here, and new replications start.")
    for one in sorted({*scene.thresholds} - scene.earlier):
        limit, (verdict, n) = scene.constraint.format(one), own[one]
        if verdict != UNDECIDED and own[one] != walked.get(one):
            words = VERDICT_WORDS[verdict]
            events[n].append(
                f"{decider} decides the limit of {limit} at replication {n:,}: {words}."
            )
        verdict, n = walked.get(one, (UNDECIDED, 0))
        if verdict != UNDECIDED:
            line, words = "lower" if verdict == FEASIBLE else "upper", VERDICT_WORDS[verdict]
            events[n].append(
                f"The {limit} walk reaches the {line} line at replication {n:,}: {words}."
            )
        elif n:
            events[n].append(
                f"The {limit} walk is between the lines after {count(n, REPLICATIONS)}."
            )
    return [(time, " ".join(told)) for time, told in events.items()]


def remarks(scene: Scene) -> list[str]:
    """What a reader could otherwise get wrong."""
    study, walked, told = scene.study, scene.walked(), []
    settings, system = study.settings, study.model.names[scene.system]
    failed = {
        name: scene.limits[name]
        for name, (verdicts, _) in scene.at_limits.items()
        if name != scene.name and verdicts[scene.system] == INFEASIBLE
    }
    if failed:
        told.append(f"{system} is not cleared on another limit: {limits_words(settings, failed)}.")
    if scene.constraint.has_one_end:
        told.append("Walks are for chances. A percentile's bounds serve every limit at once.")
    elif not walked:
        told.append("Walks are for chances, so an average or a ratio has only its range.")
    elif not scene.used:
        told.append("These walks are a preview: the study has no verdict until a pass is run.")
    elif settings.method != "brf":
        told.append("The verdict is that of the study's method. The walk reads the same runs.")
    if settings.width != "narrow" and any(one.narrow for one in study.passes[: scene.number]):
        told.append(
            "A closer look can run on past the usual band's verdict, which is the one drawn."
        )
    for one, (verdict, n) in walked.items():
        limit = scene.constraint.format(one)
        if verdict * scene.own[one][0] < 0:
            told.append(f"The two disagree at {limit}. Inside its band, either verdict is allowed.")
        if verdict == UNDECIDED and n >= scene.reach:
            why = "is drawn no further" if study.model.runnable else "runs out of rows"
            told.append(f"The {limit} walk {why} after {count(n, REPLICATIONS)}.")
    return told


def terms(scene: Scene) -> dict[str, str]:
    """The page's words, each with its meaning."""
    study, method = scene.study, scene.study.settings.method
    found = dict(glossary.OF_A_STUDY)
    if scene.walker:
        found["Walk (BRF)"] = glossary.WALK
        found["H"] = glossary.height(scene.walker.height, study.model.noun[1])
    if method in glossary.OF_FEASIBILITY and (scene.walker or method == "rf"):
        found |= [glossary.OF_FEASIBILITY[method]]
    elif scene.constraint.has_one_end:
        found["Bounds"] = glossary.BOUNDS
    elif not scene.walker or method == "interval":
        found["Plausible range"] = glossary.RANGE
    found["Band"] = f"For the {study.settings.band_words(scene.name, scene.limit)}"
    return found


def key(scene: Scene) -> str:
    """Which limits the overview uses."""
    settings, is_past = scene.study.settings, scene.number < len(scene.study.passes)
    return (
        f"The overview shows the study's verdicts for {limits_words(settings, scene.limits)}"
        f"{f', as they stood after pass {scene.number}' if is_past else ''}. "
        f"Click any {scene.study.model.noun[0]} there to watch it."
    )
