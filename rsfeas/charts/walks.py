"""The film of one scene: the ±H walks, the study's own method, and an overview of all systems."""

from collections.abc import Mapping

import numpy as np

from rsfeas.charts import film, theme
from rsfeas.charts.places import places, policy_columns
from rsfeas.core.currency import heading
from rsfeas.criteria import amount
from rsfeas.criteria.judge import UNDECIDED, VERDICT_NAMES
from rsfeas.feasibility.brf import BRF
from rsfeas.feasibility.mpb import MPB
from rsfeas.models.inventory import InventoryModel
from rsfeas.walks import narration, sample_paths
from rsfeas.walks.scene import Decisions, Ends, Scene
from rsfeas.wording.sentences import VERDICT_WORDS

_MOST_LISTED = 20
_POLICY_AXES = {
    "s": "Reorder point, s",
    "S": "Order up to, S",
    "r": "Reorder point, r",
    "Q": "Order quantity, Q",
}


def walks_film(scene: Scene, *, growing: bool = False) -> film.Film:
    study, walker, own, overall = scene.study, scene.walker, scene.own, scene.overall
    judge = study.judge(scene.name)
    walked = scene.walked()
    plots = [_walks(scene, walker, walked, own)] if walker else []
    if isinstance(judge, MPB):
        plots += [_envelope(scene, judge, own)] if scene.used else []
    elif not walker or (study.settings.method == "interval" and scene.used):
        plots.append((_bounds if scene.constraint.has_one_end else _interval)(scene, own))
    end = max(1, scene.used, int(overall.n.max()), *(n for _, n in walked.values()))
    # A system that is settled early would be squeezed into a corner by the slowest one.
    log = 4 * max(1, *(n for _, n in (*walked.values(), *own.values()))) < end
    return film.Film(
        scene.identity,
        plots,
        end,
        side=[_overview(scene, overall)],
        captions=narration.captions(scene, walked, own),
        log=log,
        height=400,
        growing=growing,
    )


def _colour(scene: Scene, threshold: float) -> str:
    return theme.series(scene.thresholds.index(threshold))


def _markers(scene: Scene, ends: Ends, heights: Mapping[float, float]) -> list[film.Layer]:
    words = scene.constraint.format
    return [
        film.Marker(
            n,
            heights[one],
            "" if one in scene.earlier else f"{words(one)}: {VERDICT_WORDS[verdict]}",
            verdict=VERDICT_NAMES[verdict],
            whole=one in scene.earlier,
        )
        for one, (verdict, n) in ends.items()
        if verdict != UNDECIDED
    ]


def _last_verdict(ends: Ends) -> int:
    """When the last threshold was decided, or 0 while any is open."""
    return max(n for _, n in ends.values()) if all(verdict for verdict, _ in ends.values()) else 0


def _walks(scene: Scene, walker: BRF, walked: Ends, own: Ends) -> film.Plot:
    height, method = walker.height, scene.study.settings.method
    paths = {one: sample_paths.walk(walker, scene.system, one, n) for one, (_, n) in walked.items()}
    layers: list[film.Layer] = [
        film.Rule(height, theme.INFEASIBLE, "Upper line (+H): not cleared"),
        film.Rule(-height, theme.FEASIBLE, "Lower line (−H): cleared"),
    ]
    for one, path in paths.items():
        old, words = one in scene.earlier, scene.constraint.format(one)
        label = f"{words} (earlier)" if old else words
        line = np.arange(len(path)), path, _colour(scene, one), label
        layers.append(film.Line(*line, step=True, whole=old, opacity=0.7 if old else 1))
    layers += _markers(scene, walked, {one: path[-1] for one, path in paths.items()})
    if scene.stored:
        layers.append(film.Stretch(0, scene.stored, film.REPLAYED, theme.ACCENT, whole=True))
    if (longest := max(n for _, n in walked.values())) > scene.used > 0:
        layers.append(film.Stretch(scene.used, longest, "Only to end the walk"))
    if method != "brf" and own != walked and scene.used:
        names = ("Verdict", "Walk ends") if len(own) == 1 else ("Last verdict", "Walks end")
        for name, ends in zip(names, (own, walked), strict=True):
            if stop := _last_verdict(ends):
                layers.append(film.Moment(stop, f"{name}: {stop:,}"))
    ticks = [(-height, f"−{height}"), (0, "0"), (height, f"+{height}")]
    limits = (-1.4 * height, 1.4 * height)
    return film.Plot("The walk to a verdict", layers, limits=limits, ticks=ticks, weight=1.5)


def _interval(scene: Scene, own: Ends) -> film.Plot:
    judge, constraint = scene.study.interval(scene.name), scene.constraint
    lo, centre, hi = (constraint.sign * edge for edge in judge.band(np.array(scene.thresholds)))
    layers: list[film.Layer] = [
        film.Zone(min(edges), max(edges), _colour(scene, one), f"Band for {constraint.format(one)}")
        for one, *edges in zip(scene.thresholds, lo, hi, strict=True)
    ]
    shown = [*lo, *hi]
    if scene.used:
        path = sample_paths.interval_path(judge, scene.system, np.array([scene.newest]), scene.used)
        layers += [
            film.Range(path.n, path.lower, path.upper, theme.NEUTRAL, "Range", step=True),
            film.Line(path.n, path.estimate, theme.NEUTRAL, "Estimate", dashed=True),
        ]
        if np.isfinite(path.estimate[-1]):
            shown.append(path.estimate[-1])
    layers += _markers(scene, own, dict(zip(scene.thresholds, centre, strict=True)))
    return _against_thresholds(scene, "The plausible range closes in", layers, shown)


def _bounds(scene: Scene, own: Ends) -> film.Plot:
    """The two lines bound different percentiles, and cross, so they make no interval."""
    judge, constraint = scene.study.interval(scene.name), scene.constraint
    layers: list[film.Layer] = [
        film.Rule(one, _colour(scene, one), f"Limit {constraint.format(one)}", dashed=True)
        for one in scene.thresholds
    ]
    shown = list(scene.thresholds)
    if scene.used:
        path = sample_paths.interval_path(judge, scene.system, np.array([scene.newest]), scene.used)
        failing, clearing = (path.lower, path.upper)[:: constraint.sign]
        for ends, colour, label in (
            (clearing, theme.FEASIBLE, "Tightest limit cleared"),
            (failing, theme.INFEASIBLE, "Tighter limits are turned down"),
        ):
            if (known := np.isfinite(ends)).any():
                layers.append(film.Line(path.n[known], ends[known], colour, label, step=True))
                shown.append(ends[-1])
        layers.append(film.Line(path.n, path.estimate, theme.NEUTRAL, "Estimate", dashed=True))
        shown.append(path.estimate[-1])
    layers += _markers(scene, own, {one: one for one in scene.thresholds})
    return _against_thresholds(scene, "The bounds close in", layers, shown)


def _envelope(scene: Scene, judge: MPB, own: Ends) -> film.Plot:
    lower, upper = sample_paths.envelope(judge, scene.system, scene.used)
    n, band = np.arange(1, scene.used + 1), judge.band(np.array(scene.thresholds))
    centres = dict(zip(scene.thresholds, band.centre, strict=True))
    layers: list[film.Layer] = [film.Range(n, lower, upper, theme.NEUTRAL, "Envelope")]
    for one, centre in centres.items():
        colour, later = _colour(scene, one), not judge.covers(np.array([one]))
        layers.append(film.Rule(centre, colour, f"For {scene.constraint.format(one)}", dashed=True))
        if later and "b" in judge.variant:
            dummies = sample_paths.dummies(judge, scene.system, one, scene.used)
            layers.append(film.Line(n, dummies.cumsum() / n, colour, "The coin's average", width=1))
    layers += _markers(scene, own, centres)
    shown = [*band.lo, *band.hi, np.clip((lower[-1] + upper[-1]) / 2, 0, 1)]
    return _against_thresholds(scene, "The envelope closes in", layers, shown)


def _against_thresholds(
    scene: Scene, title: str, layers: list[film.Layer], shown: list[float]
) -> film.Plot:
    """Frame the bands and the final estimate; the first intervals are far wider than those."""
    low, high = min(shown), max(shown)
    margin = high - low or abs(high) / 10 or 1.0
    limits = (low - margin, high + margin)
    if not scene.constraint.in_percent:
        return film.Plot(heading(title, scene.constraint.currency), layers, limits=limits)
    least = min((value for value in shown if value > 0), default=high)
    if log := scene.constraint.is_probability and high > 6 * least:
        limits = (least / 2.5, high * 2.5)
    limits = (max(0.0, limits[0]), min(1.0, limits[1]))
    return film.Plot(title, layers, limits=limits, log=log, percent=True)


def _overview(scene: Scene, overall: Decisions) -> film.VerdictMap:
    model = scene.study.model
    dealt = policy_columns(model)
    x, y = dealt[:2] if dealt else places(model)
    (xs, columns), (ys, rows) = (np.unique(at, return_inverse=True) for at in (x, y))
    titles = [*model.axes, "", ""]
    if isinstance(model, InventoryModel):
        titles = [_POLICY_AXES.get(axis, axis) for axis in titles]
    row_names = [amount(value) for value in ys] if titles[1] else []
    column_names = [amount(value) for value in xs] if titles[0] else []
    if dealt:
        titles, column_names, row_names = ["Reorder point, from", ""], dealt.labels, []
    elif not model.axes and len(x) <= _MOST_LISTED:
        columns, rows, row_names = 0 * columns, np.arange(len(x))[::-1], model.names[::-1]
    scope = ", all limits together" if len(scene.limits) > 1 else ""
    return film.VerdictMap(
        f"All {model.noun[1]}" + (" (○ is the current one)" if model.current else scope),
        [
            film.Cell(name, column, row, [(n, VERDICT_NAMES[verdict])])
            for name, column, row, verdict, n in zip(
                model.names, columns, rows, *overall, strict=True
            )
        ],
        columns=column_names,
        rows=row_names,
        column_title=titles[0],
        row_title=titles[1],
        chosen=scene.system,
        ringed=model.index(model.current) if model.current else None,
    )
