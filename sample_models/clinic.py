"""A walk-in clinic in SimPy: how many nurses and doctors keep the waits short?

Open it with `rsfeas clinic.py`, or copy it as the start of your own model.
"""

import numpy as np
import simpy

import rsfeas

OPEN_MINUTES = 480
MINUTES_BETWEEN_ARRIVALS = 6
NURSE_MINUTES, DOCTOR_MINUTES = 10, 15
NURSE_WAGE, DOCTOR_WAGE = 40, 110  # an hour, paid until the last patient leaves


def simulate(staff, rng):
    """One day. All randomness comes from rng, so every staffing level meets the same patients."""
    env = simpy.Environment()
    nurses = simpy.Resource(env, staff["nurses"])
    doctors = simpy.Resource(env, staff["doctors"])
    waits = []

    def patient(arrival, with_nurse, with_doctor):
        yield env.timeout(arrival)
        for resource, minutes in [(nurses, with_nurse), (doctors, with_doctor)]:
            with resource.request() as turn:
                yield turn
                yield env.timeout(minutes)
        waits.append(env.now - arrival - with_nurse - with_doctor)

    patients = rng.poisson(OPEN_MINUTES / MINUTES_BETWEEN_ARRIVALS)
    for arrival in rng.uniform(0, OPEN_MINUTES, patients):
        env.process(
            patient(arrival, rng.gamma(4, NURSE_MINUTES / 4), rng.gamma(4, DOCTOR_MINUTES / 4))
        )
    env.run()

    hours = max(env.now, OPEN_MINUTES) / 60
    return {
        "cost": hours * (staff["nurses"] * NURSE_WAGE + staff["doctors"] * DOCTOR_WAGE),
        "average_wait": np.mean(waits),
        "longest_wait": max(waits),
    }


model = rsfeas.Model(
    simulate,
    systems=[
        {"nurses": nurses, "doctors": doctors} for nurses in (2, 3, 4) for doctors in (3, 4, 5)
    ],
    title="Walk-in clinic",
    current={"nurses": 2, "doctors": 3},
    constraints={
        "long wait": rsfeas.Chance(
            "longest_wait", above=45, label="chance that anyone waits over 45 minutes in a day"
        ),
        "wait": rsfeas.Mean("average_wait", tolerance=0.5, label="average wait in minutes"),
    },
    limits={"long wait": 0.1, "wait": 6},
    objective=rsfeas.Minimize("cost", tolerance=50, label="average daily cost"),
)
