"""One uniform for all thresholds keeps their walks in order."""

from itertools import combinations

import numpy as np

from rsfeas.charts import film, theme
from rsfeas.criteria import percent
from rsfeas.lab.lessons import walks_of_one_system
from rsfeas.ui.learn.controls import Choice, Number
from rsfeas.ui.learn.lesson import BRF_PAPER, Illustration, Lesson
from rsfeas.ui.learn.ruin import between_barriers
from rsfeas.walks import sample_paths

ODDS_RATIO = 1.3
SHARED, SEPARATE = "One for all thresholds", "One for each threshold"


def build(uniform: str, chance: float, spacing: float, seed: int) -> Illustration:
    thresholds = [(20 + spacing * step) / 100 for step in range(-2, 3)]
    asked = {"event": thresholds} if uniform == SHARED else {str(h): [h] for h in thresholds}
    used, judges = walks_of_one_system(chance / 100, asked, ODDS_RATIO, seed)
    paths = [sample_paths.walk(judges[name], 0, h, used) for name in asked for h in asked[name]]
    height, layers = abs(int(paths[0][-1])), list[film.Layer]()
    for index, (threshold, path) in enumerate(zip(thresholds, paths, strict=True)):
        label, verdict = f"h = {percent(threshold)}", "feasible" if path[-1] < 0 else "infeasible"
        layers += [
            film.Line(np.arange(len(path)), path, theme.series(index), label, step=True),
            film.Marker(len(path) - 1, path[-1], percent(threshold), verdict=verdict),
        ]
    crossed = sum(
        bool((stricter[: len(looser)] < looser[: len(stricter)]).any())
        for stricter, looser in combinations(paths, 2)
    )
    feasible = [percent(h) for h, path in zip(thresholds, paths, strict=True) if path[-1] < 0]
    return Illustration(
        f"{crossed or 'None'} of the 10 pairs of walks crossed. With H = {height}, all had ended "
        f"after {used:,} replications, and the system was called feasible at "
        f"{', '.join(feasible) or 'no threshold'}.",
        film.Film("", [between_barriers("One system, five thresholds", height, layers)], used),
    )


LESSON = Lesson(
    "uniform",
    "One uniform, many thresholds",
    "BRF is a method that tests a chance against a limit h, by racing it against a dummy coin. For "
    "several limits it draws one random number U a run, and every coin is U ≤ h. Their walks then "
    "never cross.",
    {
        "uniform": Choice("Uniforms", [SHARED, SEPARATE]),
        "chance": Number("True chance p, %", 20, [10, 15, 17.5, 19, 20, 21, 22.5, 25, 30]),
        "spacing": Number("Spacing of h, points", 2, [0.25, 0.5, 1, 2, 3, 5]),
    },
    build,
    r"If $h<h'$ then $U\le h$ implies $U\le h'$, so the stricter walk is never below the looser. "
    "Feasible at one threshold therefore means feasible at every looser one. If any verdict is "
    "wrong, so is the one at the nearest threshold outside the band on that side. Only those two "
    "spend error, and H does not grow with the number of thresholds. With a uniform each, the "
    "five are five constraints, which must divide the error between them.",
    "Give each threshold its own uniform, and see H rise. Then set the spacing to 0.25 and try a "
    "few seeds, until the system passes a strict threshold and fails a looser one.",
    BRF_PAPER,
)
