"""Write a tiny sample of each model format with its outputs: ``python Testing/stored_models/make.py``.

Run it after raising a format's version, and keep the earlier samples: they show that old files still open.
"""

from pathlib import Path

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy

import appearance_models as am
from appearance_models.formats.aam import MODEL_FORMAT
from appearance_models.formats.mpam import PRIOR_FORMAT
from appearance_models.imaging.sitk_images import array_of

FOLDER = Path(__file__).parent
SPACING = 7.0


def model_outputs(model):
    result = am.segment(model, FOLDER / "scan.nrrd")
    return {"labels": array_of(result.labels), "probabilities": array_of(result.probabilities["left kidney"])}


def prior_outputs(prior):
    maps = am.inspect(prior, FOLDER / "scan.nrrd", FOLDER / "leak.seg.nrrd").surface.GetPointData()
    modes = {f"{key}s": [getattr(mode, key) for mode in prior.modes] for key in ("mean", "covariance", "share")}
    errors = {name.lower(): vtk_to_numpy(maps.GetArray(name)) for name in ("Suspicion", "Distance")}
    return modes | errors | {"map": prior.probabilities(), "smoother_map": prior.tuned(0.3, 1.5).probabilities()}


if __name__ == "__main__":
    cohort = [am.sample(index, SPACING) for index in range(5)]
    if not (path := FOLDER / f"version-{MODEL_FORMAT.version}.aam").exists():
        am.save(model := am.train(cohort, "left kidney", am.TrainingSettings(control_points=60, effort=0.01)), path)
        np.savez_compressed(FOLDER / f"{path.stem}-model-outputs.npz", **model_outputs(model))
    if not (path := FOLDER / f"version-{PRIOR_FORMAT.version}.mpam").exists():
        am.save(prior := am.build_prior(cohort[:1], "liver", am.PriorSettings(vertices=300)), path)
        np.savez_compressed(FOLDER / f"{path.stem}-prior-outputs.npz", **prior_outputs(prior))
