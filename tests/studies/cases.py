"""Small studies of every kind of model."""

import io

import numpy as np
import pandas as pd

import rsfeas
from rsfeas import Chance, Mean, Minimize, Study

RISKS = [0.03, 0.12, 0.2, 0.45]
QUESTION = {
    "constraints": {"late": Chance("late", above=0, odds_ratio=1.6), "wait": Mean("wait", 0.3)},
    "objective": Minimize("cost", tolerance=0.3),
}
LIMITS = {"late": 0.3, "wait": 2.0}


def simulate(risk, rng, n=None):
    return {
        "late": 1.0 * (rng.random(n) < risk),
        "wait": rng.normal(5 * risk, 1, n),
        "cost": rng.normal(-4 * risk, 1, n),
    }


def python_model(vectorized=True):
    return rsfeas.Model(simulate, RISKS, vectorized)


def runs_file(first, count):
    rng = np.random.default_rng(first)
    ids = np.arange(first, first + count)
    frames = [
        pd.DataFrame({"Scenario": f"risk {risk}", "Replication": ids} | simulate(risk, rng, count))
        for risk in RISKS
    ]
    file = io.BytesIO(pd.concat(frames).to_csv(index=False).encode())
    file.name = "runs.csv"
    return file


def table_study(count=60, **settings):
    model = rsfeas.read_replications(runs_file(1, count), "Scenario", "Replication")
    return Study(model, **QUESTION, **settings)


def python_study(vectorized=True, **settings):
    return Study(python_model(vectorized), **QUESTION, **settings)


def after(study, replications):
    """An interrupt that says stop once the study has used this many more."""
    enough = study.replications + replications
    return lambda: study.replications >= enough


def saved_bytes(study):
    file = io.BytesIO()
    study.save(file)
    return file.getvalue()


def reloaded(study):
    model = study.model if isinstance(study.model, rsfeas.Model) else None
    return Study.load(io.BytesIO(saved_bytes(study)), model)


def state(study, thresholds=LIMITS):
    """Everything that a user can see of a study, in a form that compares exactly."""
    known, store = study.known(thresholds), study.sampler.store
    return {
        "verdicts": known.verdicts.to_csv(),
        "guarantee": known.guarantee,
        "outputs": store.packed(store.used).tobytes(),
        "passes": study.passes,
        "settings": (study.settings, study.budget, study.evidence.edited),
        "model": (study.model.names, study.model.title),
        "notes": study.notes,
    }
