"""What if.

The exact model has two periods of Poisson demand and one base stock, so its chance of a stockout
and its cost have a closed form in every scenario. A what-if is wrong if any "holds" or "breaks" in
its table or among its steps is. In the second case each limit is exactly the truth of one step.
Times are of the processor, for the pick at the sample's own limits and the usual scenarios, and
leave out compilation.
"""

import time
from functools import partial

import rsfeas
from benchmarks.tools import promised_error, repeat, scaled, table
from rsfeas.lab.trials import Trial
from rsfeas.lab.what_if_truth import POLICY, SPEC, truth
from rsfeas.models.inventory import InventoryModel
from rsfeas.review.what_if_verdicts import BREAKS, HOLDS, TOO_CLOSE

CASES = {
    "Limits of 5% and 16": {"stockout": 0.05, "cost": 16},
    "Limits at the truth of a step": {
        "stockout": truth({"demand": 0.02})["stockout"],
        "cost": truth({"holding": 0.05})["cost"],
    },
}
SAMPLES = ("inventory77", "inventory30", "inventory_seasonal")


def trial(limits: dict[str, float], seed: int) -> Trial:
    study = rsfeas.Study.from_model(InventoryModel(SPEC), seed=seed)
    found = rsfeas.what_if(study, POLICY, limits).findings
    claims = [
        (row.changes, name, finding.verdict)
        for row in found.scenarios
        for name, finding in row.findings.items()
    ]
    for ladder in found.ladders:
        for step in ladder.steps:
            names = limits if step.verdict == HOLDS else step.broken
            claims += [({ladder.assumption: step.amount}, name, step.verdict) for name in names]
    # At the very limit, either verdict counts as wrong.
    wrong = any(
        {HOLDS: 1, BREAKS: -1}[verdict] * (truth(changes)[name] - limits[name]) >= 0
        for changes, name, verdict in claims
        if verdict != TOO_CLOSE
    )
    return Trial(found.replications, wrong)


def timed(sample: str) -> list[str]:
    study = rsfeas.Study.from_file(sample)
    limits = dict(study.model.question.limits)
    policy = study.best(limits).best
    rsfeas.what_if(study, policy, limits)
    started = time.process_time()
    found = rsfeas.what_if(study, policy, limits).findings
    seconds = time.process_time() - started
    steps = sum(len(ladder.steps) for ladder in found.ladders)
    return [
        sample,
        f"{len(found.scenarios)} and {steps}",
        f"{found.replications:,}",
        f"{seconds:.2f} s",
    ]


def measure(effort: float) -> str:
    runs, errors = scaled(200, effort), []
    for case, limits in CASES.items():
        summary = repeat(partial(trial, limits), runs)
        errors.append([case, runs, promised_error(case, summary)])
    return "\n\n".join(
        [
            table(["Exact model", "What-ifs", "Wrong anywhere"], errors),
            table(["Sample", "Scenarios and steps", "Replications", "Time"], map(timed, SAMPLES)),
        ]
    )
