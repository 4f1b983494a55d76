import pickle

import numpy as np
import pytest
from scipy import ndimage

from appearance_models.imaging.affine import compose
from appearance_models.imaging.grid import Grid
from appearance_models.imaging.segmentation import Segment
from appearance_models.imaging.volume import Volume
from appearance_models.samples.anatomy import LIVER
from appearance_models.samples.errors import outermost_point, plant
from appearance_models.samples.torso import sample_case, with_leak


def test_an_index_always_gives_the_same_body(small_cases):
    scan, _ = pickle.loads(pickle.dumps(sample_case(1, 4.0))).load()
    assert np.array_equal(scan.array, small_cases[1].scan.array)
    assert not np.array_equal(scan.array, small_cases[2].scan.array)


def test_the_body_does_not_depend_on_the_voxel_size(small_cases):
    fine, coarse = sample_case(0).load()[1], small_cases[0].segmentation
    assert [each.volume for each in fine.segments] == pytest.approx([each.volume for each in coarse.segments], rel=0.05)


def test_each_organ_is_one_piece_on_its_own_side(small_cases):
    for case in small_cases:
        liver, right, left = case.segmentation.segments
        assert liver.mask.grid.centre[0] < 0 and right.mask.grid.centre[0] < 0 < left.mask.grid.centre[0]
        assert [ndimage.label(each.mask.array, np.ones((3, 3, 3)))[1] for each in (liver, right, left)] == [1, 1, 1]


def test_the_liver_borders_air_fat_soft_tissue_and_bone(unseen_case):
    liver = unseen_case.segmentation.find("liver").on(unseen_case.scan.grid)
    rim = unseen_case.scan.array[ndimage.binary_dilation(liver, iterations=2) & ~liver]
    assert all(
        np.mean((low < rim) & (rim < high)) > 0.02 for low, high in [(-999, -600), (-130, -70), (20, 80), (300, 999)]
    )


@pytest.mark.parametrize("depth", [6, -6])
def test_a_planted_error_has_its_depth_and_stays_within_its_radius(depth):
    grid = Grid((61, 61, 61), compose(np.eye(3), np.full(3, -30)))
    points = grid.points()
    ball = Segment.from_mask(LIVER, Volume(np.linalg.norm(points, axis=-1) < 20.5, grid))
    planted = plant(ball, np.array([20.0, 0, 0]), depth, 12).on(grid)
    assert points[:, 30, 30][planted[:, 30, 30]][:, 0].max() == pytest.approx(20 + depth, abs=1)
    assert points[planted != ball.on(grid)][:, 0].min() > 10
    assert outermost_point(ball, np.array([0, -1, 0]))[1] == -20


def test_the_leak_only_adds_to_the_liver(unseen_case):
    true, leaking = unseen_case.segmentation, with_leak(unseen_case.segmentation)
    assert 5e3 < leaking.segments[0].volume - true.segments[0].volume < 40e3
    assert leaking.segments[1:] == true.segments[1:]
