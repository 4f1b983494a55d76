import numpy as np
import pytest
import SimpleITK as sitk

from appearance_models.imaging.affine import compose
from appearance_models.imaging.grid import Grid
from appearance_models.imaging.metrics import agreement
from appearance_models.imaging.segmentation import Label, Segment
from appearance_models.imaging.volume import Volume

GRID = Grid((60, 60, 40), compose(np.diag([0.5, 0.5, 0.8]), np.array([-15.0, -15, -16])))


def ball(radius, centre=0.0):
    mask = np.linalg.norm(GRID.points() - centre, axis=-1) < radius
    return Segment.from_mask(Label("ball", 1, (1, 0, 0)), Volume(mask, GRID))


def test_dice_agrees_with_itk():
    first, second = ball(9), ball(7, 3.0)
    overlap = sitk.LabelOverlapMeasuresImageFilter()
    overlap.Execute(*(sitk.GetImageFromArray(each.on(GRID).astype(np.uint8)) for each in (first, second)))
    assert agreement(first, second, GRID).dice == pytest.approx(overlap.GetDiceCoefficient())


def test_concentric_balls_are_their_difference_in_radius_apart():
    measured = agreement(ball(12), ball(7), GRID)
    assert measured.mean_distance == pytest.approx(5, abs=0.35)
    assert measured.mean_distance < measured.distance_95 < 5.3


def test_an_empty_segment_has_no_overlap_and_no_distance():
    measured = agreement(ball(0), ball(7), GRID)
    assert measured.dice == 0
    assert np.isnan(measured.mean_distance)
