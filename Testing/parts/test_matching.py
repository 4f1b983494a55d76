from dataclasses import replace

import numpy as np
import pytest

from appearance_models.errors import InputError
from appearance_models.imaging.affine import compose, rotation, transform
from appearance_models.parts.detectors import Candidates
from appearance_models.parts.model import best_correlations
from appearance_models.parts.settings import PartSettings


@pytest.fixture
def parts(small_model):
    return small_model.parts


@pytest.fixture
def lookalikes(parts):
    """Each part's true place in a tilted scan is its second candidate; the first scores better, somewhere else."""
    truth = transform(compose(1.05 * rotation(np.array([0.1, 0.1, 0])), np.array([40.0, 0, -20])), parts.points)
    decoys = np.random.default_rng(0).uniform(-400, 400, truth.shape)
    return Candidates(np.stack([decoys, truth], axis=1), parts.parts.scores[:, None] + [0.03, 0], np.eye(4))


def test_geometry_rejects_lookalikes_that_fool_each_detector_alone(parts, lookalikes):
    assert (best_correlations(lookalikes, {}).choices == 0).all()
    assert (parts.match(lookalikes, {}).choices == 1).all()


def test_a_part_without_a_true_candidate_goes_unseen(parts, lookalikes):
    scores = lookalikes.scores.copy()
    scores[4, 1] = -np.inf
    match = parts.match(replace(lookalikes, scores=scores), {})
    assert np.flatnonzero(~match.seen).tolist() == [4]
    assert (match.choices[match.seen] == 1).all()


def test_pinned_parts_stay_and_switched_off_parts_go(parts, lookalikes):
    place = lookalikes.points[2, 1] + 6
    match = parts.match(lookalikes, {2: place, 5: None})
    np.testing.assert_array_equal(match.points[2], place)
    assert np.flatnonzero(~match.seen).tolist() == [5]


def test_the_ranking_is_by_mean_rank_and_then_by_mean_error(small_model):
    keys = list(zip(small_model.ranking.ranks, small_model.ranking.errors, strict=True))
    assert keys == sorted(keys)
    assert len(keys) == len(small_model.aam.overall.shape.points)


def test_parts_are_chosen_anew_from_the_kept_ranking(small_model):
    points = small_model.with_parts(PartSettings(parts=5, part_spacing=60)).parts.points
    assert len(points) == 5
    assert np.linalg.norm(points[:, None] - points, axis=2)[np.triu_indices(5, 1)].min() > 60
    with pytest.raises(InputError, match="smaller part spacing"):
        small_model.with_parts(PartSettings(part_spacing=500))
