import numpy as np
import pytest

from appearance_models.cohort.finding import read_cohort
from appearance_models.errors import NotFoundError
from appearance_models.runtime.progress import finish
from appearance_models.segmentation.evaluation import evaluate
from appearance_models.segmentation.segmenting import segment
from appearance_models.segmentation.settings import SegmentSettings, TrainingSettings
from appearance_models.segmentation.training import train


@pytest.fixture(scope="module")
def head_model(real_data):
    """Brief training on eight heads. The benchmarks measure the full model."""
    cases = read_cohort(real_data / "head-t1" / "train")[:8]
    return finish(train(cases, (), TrainingSettings(control_points=300, effort=0.05)))


def test_unseen_heads_are_found_and_segmented(head_model, real_data):
    evaluation = finish(evaluate(head_model, read_cohort(real_data / "head-t1" / "train")[-4:], [SegmentSettings()]))
    assert all(score.found for score in evaluation.scores)
    assert np.mean([score.agreement.dice for score in evaluation.scores]) > 0.85
    assert np.mean([part.error for part in evaluation.part_errors]) < 5


@pytest.mark.parametrize("cohort", ["abdomen-mr", "liver-ct", "mandible-ct"])
def test_other_body_parts_are_not_found(cohort, head_model, real_data):
    with pytest.raises(NotFoundError):
        finish(segment(head_model, read_cohort(real_data / cohort / "train")[0].load()[0]))
