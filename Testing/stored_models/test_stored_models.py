"""Files of every version so far still open, and give what they gave when they were made."""

import numpy as np
import pytest

import appearance_models as am
from appearance_models.formats.aam import MODEL_FORMAT
from appearance_models.formats.mpam import PRIOR_FORMAT
from stored_models.make import FOLDER, model_outputs, prior_outputs


def assert_stored(outputs, name):
    with np.load(FOLDER / name) as stored:
        for key, values in outputs.items():
            tolerance = 0 if key == "labels" else 1e-2 if key == "probabilities" else 2e-3
            np.testing.assert_allclose(values, stored[key], 1e-4, tolerance, err_msg=key)


@pytest.mark.parametrize("version", range(1, MODEL_FORMAT.version + 1))
def test_a_stored_model_gives_its_stored_segmentation_also_after_saving(version, tmp_path):
    am.save(am.load_model(FOLDER / f"version-{version}.aam"), tmp_path / "again.aam")
    assert_stored(model_outputs(am.load_model(tmp_path / "again.aam")), f"version-{version}-model-outputs.npz")


@pytest.mark.parametrize("version", range(1, PRIOR_FORMAT.version + 1))
def test_a_stored_prior_gives_its_stored_modes_and_error_map_also_after_saving(version, tmp_path):
    am.save(am.load_prior(FOLDER / f"version-{version}.mpam"), tmp_path / "again.mpam")
    assert_stored(prior_outputs(am.load_prior(tmp_path / "again.mpam")), f"version-{version}-prior-outputs.npz")
