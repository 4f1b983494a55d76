"""Files of every version so far still open, and still do their job."""

import pytest

import appearance_models as am
from appearance_models.imaging.metrics import dice
from appearance_models.imaging.sitk_images import array_of
from appearance_models.prior.model import PRIOR_FORMAT
from appearance_models.segmentation.model import MODEL_FORMAT
from stored_models.make import FOLDER, SPACING


@pytest.mark.parametrize("version", range(1, MODEL_FORMAT.version + 1))
def test_a_stored_model_segments(version):
    scan, truth = am.sample(20, SPACING)
    result = am.segment(am.load_model(FOLDER / f"version-{version}.aam"), scan)
    assert dice(array_of(result.labels) == 3, array_of(truth) == 3) > 0.8


@pytest.mark.parametrize("version", range(1, PRIOR_FORMAT.version + 1))
def test_a_stored_prior_inspects(version):
    prior = am.load_prior(FOLDER / f"version-{version}.mpam")
    right, leaking = (am.inspect(prior, *am.sample(20, SPACING, leak)).score for leak in (False, True))
    assert right > leaking and len(prior.modes) > 1
