"""Write a tiny sample of each model format, from synthetic scans: ``python Testing/stored_models/make.py``.

Run it after raising a format's version, and keep the earlier samples: they show that old files still open.
"""

from pathlib import Path

import appearance_models as am
from appearance_models.prior.model import PRIOR_FORMAT
from appearance_models.segmentation.model import MODEL_FORMAT

FOLDER = Path(__file__).parent
SPACING = 7.0

if __name__ == "__main__":
    cohort = [am.sample(index, SPACING) for index in range(5)]
    model = am.train(cohort, "left kidney", am.TrainingSettings(control_points=60, effort=0.01))
    am.save(model, FOLDER / f"version-{MODEL_FORMAT.version}.aam")
    prior = am.build_prior(cohort[:1], "liver", am.PriorSettings(vertices=300))
    am.save(prior, FOLDER / f"version-{PRIOR_FORMAT.version}.mpam")
