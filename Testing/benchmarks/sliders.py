"""What one move of the J or beta slider costs on real MRML, without rendering: the model, the table and the plot."""

import numpy as np

from appearance_models.cohort.finding import read_cohort
from appearance_models.inspection.prior import build_prior
from appearance_models.runtime.progress import finish
from appearance_models.scene.priors.choice import Priors
from appearance_models.scene.priors.tuning import Tuning
from benchmarks.measure import Row, timed
from scene.mrml import new_scene


def run(data):
    prior = finish(build_prior(read_cohort(data / "abdomen-mr" / "train")[:7], ["liver"]))
    priors = Priors(new_scene())
    priors.keep(prior)
    tuning, size = Tuning(priors), f"7 livers of {len(prior.reference.vertices):,} samples"
    sweeps = {
        "J": [(j, None) for j in np.linspace(0.2, 0.8, 61).tolist()],
        "beta": [(0.5, beta) for beta in np.linspace(0, 2, 41).tolist()],
    }
    for surface, subject in (("the reference", ""), ("a subject", prior.subjects[0].name)):
        for slider, positions in sweeps.items():
            tuning.subject = subject
            priors.tune(*positions[-1])
            tuning.show()
            times = [_move_time(tuning, position) for position in positions]
            quality = f"median of {len(times)} moves; 95% within {np.percentile(times, 95) * 1000:.0f} ms"
            yield Row(f"a {slider} move on {surface}, {size}", float(np.median(times)), quality=quality)


def _move_time(tuning, position):
    return timed(lambda: (tuning.priors.tune(*position), tuning.update()))[1]
