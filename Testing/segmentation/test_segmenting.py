import re
from contextlib import suppress

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from appearance_models.aam.search import fit
from appearance_models.errors import NotFoundError
from appearance_models.imaging.affine import compose, rotation, turn_of
from appearance_models.imaging.grid import Grid
from appearance_models.imaging.metrics import dice
from appearance_models.imaging.pyramid import Pyramid
from appearance_models.imaging.volume import Volume
from appearance_models.runtime.progress import finish
from appearance_models.segmentation.location import locate_near, match_parts, relocate
from appearance_models.segmentation.poses import even_turns
from appearance_models.segmentation.segmenting import find, segment
from appearance_models.segmentation.settings import STAGES, SegmentSettings


@pytest.fixture(scope="module")
def clean_result(small_model, unseen_case):
    return finish(segment(small_model, unseen_case.scan))


def overlaps(result, segmentation, motion=None):
    """Dice per structure, for a result on a scan whose header was moved by `motion`."""
    grid = segmentation.grid
    moved = grid if motion is None else grid.moved(motion)
    return np.array(
        [dice(each.on(moved), segmentation.find(each.label.name).on(grid)) for each in result.segmentation.segments]
    )


def test_an_unseen_scan_is_segmented_on_its_own_grid_without_overlap(clean_result, unseen_case):
    assert overlaps(clean_result, unseen_case.segmentation).min() > 0.95
    assert clean_result.segmentation.grid.matches(unseen_case.scan.grid)
    assert sum(each.on(unseen_case.scan.grid).astype(int) for each in clean_result.segmentation.segments).max() == 1
    assert clean_result.confidence > 0.8
    assert not clean_result.doubtful


def test_probabilities_are_finite_and_match_the_segments(clean_result):
    for probability, found in zip(clean_result.probabilities, clean_result.segmentation.segments, strict=True):
        assert 0 <= probability.array.min() <= probability.array.max() <= 1
        assert dice(probability.array > 0.5, found.on(probability.grid)) > 0.99


def test_the_later_stages_improve_on_the_earlier(small_model, unseen_case):
    results = [finish(segment(small_model, unseen_case.scan, SegmentSettings(stage=stage))) for stage in STAGES]
    start, overall, structures, labels = (overlaps(each, unseen_case.segmentation).mean() for each in results)
    assert 0.75 < start < structures < labels and 0.75 < overall < structures


def start_overlap(model, instance, truth):
    warp = model.aam.overall.shape.warp(instance)
    return np.mean([each.overlap(warp, truth.find(each.label.name)) for each in model.structures])


def test_the_search_brings_a_displaced_start_back(small_model, unseen_case, clean_result):
    model, pose = small_model.aam.overall, clean_result.fitting.overall.instance.pose
    start = model.shape.mean(compose(np.eye(3), np.array([12.0, -10, 14])) @ pose)
    end = fit(model, Pyramid.of(unseen_case.scan), start).instance
    before, after = (start_overlap(small_model, each, unseen_case.segmentation) for each in (start, end))
    assert before < 0.55 and after > 0.8


def test_geometry_finds_the_body_beside_a_clearer_one_in_pieces(small_model, unseen_case):
    """Each part correlates best in the pieces, which is the paper's case for geometry."""
    clear, random = unseen_case.scan.array.astype(np.float32), np.random.default_rng(0)
    pieces = np.roll(clear, np.array(clear.shape) // 2, (0, 1, 2))
    both = np.concatenate([clear + random.normal(0, 120, clear.shape), pieces], axis=2)
    scan = Pyramid.of(Volume(both.astype(np.float32), Grid(both.shape, unseen_case.scan.grid.affine)))
    alone, with_geometry = (
        start_overlap(small_model, match_parts(small_model, scan, start).instance, unseen_case.segmentation)
        for start in ("correlation", "parts")
    )
    assert alone < 0.3 and with_geometry > 0.65


TWINS = {
    "flipped": lambda scan: scan.cropped((slice(None, None, -1), slice(None), slice(None, None, -1))),
    "permuted": lambda scan: scan.reoriented(np.eye(3)[:, [1, 2, 0]]),
    "scaled and offset": lambda scan: Volume(scan.array * np.float32(0.013) + 500, scan.grid),
    "padded": lambda scan: scan.padded(np.array([9, 0, 14])),
}


@pytest.mark.parametrize("twin", TWINS)
def test_how_a_scan_is_stored_does_not_matter(twin, small_model, unseen_case, clean_result):
    result = finish(segment(small_model, TWINS[twin](unseen_case.scan)))
    assert overlaps(result, clean_result.segmentation).min() > 0.995


@pytest.mark.parametrize("degrees", [20, 40, 90, 180])
def test_a_rigid_motion_of_the_header_moves_the_result_with_it(degrees, small_model, unseen_case, clean_result):
    random = np.random.default_rng(degrees)
    axis = random.normal(size=3)
    motion = compose(rotation(np.radians(degrees) * axis / np.linalg.norm(axis)), random.uniform(-300, 300, 3))
    result = finish(segment(small_model, unseen_case.scan.moved(motion)))
    assert overlaps(result, clean_result.segmentation, motion).min() > 0.98


@pytest.mark.parametrize("seed", range(3))
def test_a_tilted_scaled_noisy_scan_with_other_voxels_is_segmented(seed, small_model, unseen_case):
    random = np.random.default_rng(seed)
    axis = random.normal(size=3)
    motion = compose(random.uniform(0.85, 1.15) * rotation(np.radians(30) * axis / np.linalg.norm(axis)), np.zeros(3))
    moved = unseen_case.scan.moved(motion)
    scan = moved.resampled(Grid.around(moved.grid.corners, np.array([3.0, 3.0, 5.0])), outside=-1000)
    result = finish(segment(small_model, Volume(scan.array + random.normal(0, 10, scan.grid.shape), scan.grid)))
    assert overlaps(result, unseen_case.segmentation, motion).min() > 0.9


def test_a_crop_that_removes_a_quarter_of_the_parts_is_still_found(small_model, unseen_case, clean_result):
    scan, points = unseen_case.scan, clean_result.fitting.location.match.points
    cut = int(np.nanpercentile(scan.grid.to_index(points)[:, 0], 72))
    cropped = scan.cropped((slice(cut), slice(None), slice(None)))
    result = finish(segment(small_model, cropped))
    assert not result.fitting.location.match.seen.all()
    for found in result.segmentation.segments:
        assert dice(found.on(cropped.grid), unseen_case.segmentation.find(found.label.name).on(cropped.grid)) > 0.93


ABSENT = {
    "blank": lambda array, random: np.zeros_like(array),
    "noise": lambda array, random: random.normal(size=array.shape),
    "another contrast": lambda array, random: -abs(array + 100.0),
}


@pytest.mark.parametrize("kind", ABSENT)
def test_a_scan_without_the_structures_is_not_found(kind, small_model, unseen_case):
    scan = Volume(ABSENT[kind](unseen_case.scan.array, np.random.default_rng(0)), unseen_case.scan.grid)
    with pytest.raises(NotFoundError, match="Check that"):
        finish(segment(small_model, scan))


def test_a_structure_that_was_removed_is_doubtful(small_model, unseen_case):
    scan, kidney = unseen_case.scan, unseen_case.segmentation.find("left kidney")
    hole = Volume(kidney.occupancy(scan.grid), scan.grid).smoothed(5).array > 0.1
    result = finish(segment(small_model, Volume(np.where(hole, np.float32(-90), scan.array), scan.grid)))
    assert result.doubtful == ["left kidney"]


def test_the_model_follows_a_pinned_part(small_model, unseen_case):
    location, shape = find(small_model, unseen_case.scan), small_model.aam.overall.shape
    part = int(location.match.seen.argmax())
    place = location.match.points[part] + [20, 0, 0]
    pinned = relocate(small_model, location, "parts", {part: place})
    before, after = (shape.warp(each.instance)(small_model.parts.points[part]) for each in (location, pinned))
    assert np.linalg.norm(after - place) < 0.5 * np.linalg.norm(before - place)


def test_the_mean_start_ignores_the_parts(small_model, unseen_case):
    instance = relocate(small_model, find(small_model, unseen_case.scan), "mean", {}).instance
    assert not instance.shape.any()
    np.testing.assert_allclose(instance.pose[:3, :3], np.eye(3), atol=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_anatomy_that_lies_any_way_round_is_found_and_said_to_be_turned(seed, small_model, unseen_case):
    motion = compose(Rotation.random(random_state=seed).as_matrix(), np.zeros(3))
    moved = unseen_case.scan.moved(motion)
    result = finish(segment(small_model, moved.resampled(Grid.around(moved.grid.corners, 4.0), outside=-1000)))
    assert overlaps(result, unseen_case.segmentation, motion).min() > 0.9
    assert abs(int(re.search(r"turned by (\d+) degrees", result.remark)[1]) - turn_of(motion)) < 20


def test_the_turns_that_are_tried_leave_no_wide_gap():
    turns, anywhere = even_turns(700), Rotation.random(2000, random_state=0).as_matrix()
    nearest = np.einsum("aij,bij->ab", anywhere, turns).max(axis=1)
    assert np.degrees(np.arccos((nearest.min() - 1) / 2)) < 28


def test_a_faint_match_gives_a_doubtful_result_and_no_refusal(small_model, unseen_case):
    """Between a clear scan and one drowned in noise lie results that can be edited."""
    scan, outcomes = unseen_case.scan, []
    noise = Volume(np.random.default_rng(0).normal(size=scan.grid.shape), scan.grid).smoothed(4).array
    for level in 40 * 1.4 ** np.arange(12):
        with suppress(NotFoundError):
            noisy = Volume(scan.array + level * noise / noise.std(), scan.grid)
            result = finish(segment(small_model, noisy, SegmentSettings(modality="CT")))
            outcomes.append((len(result.doubtful), "faintly" in result.remark))
    assert outcomes[0] == (0, False) and (3, True) in outcomes and len(outcomes) < 12


def test_a_click_chooses_between_two_bodies(small_model, unseen_case):
    scan = unseen_case.scan
    twins = Volume(
        np.concatenate([scan.array] * 2, axis=2), Grid((*scan.grid.shape[:2], 2 * scan.grid.shape[2]), scan.grid.affine)
    )
    kidney, index = (
        unseen_case.segmentation.find("left kidney"),
        [each.name for each in small_model.labels].index("left kidney"),
    )
    for shift in np.outer([0, scan.grid.shape[2]], scan.grid.affine[:3, 2]):
        location = locate_near(small_model, Pyramid.of(twins), kidney.mask.grid.centre + shift, index)
        result = finish(segment(small_model, twins, location=location))
        assert overlaps(result, unseen_case.segmentation, compose(np.eye(3), shift)).min() > 0.9


def test_a_click_gives_a_doubtful_result_even_where_nothing_is_found(small_model, unseen_case):
    scan = Volume(np.random.default_rng(0).normal(size=unseen_case.scan.grid.shape), unseen_case.scan.grid).smoothed(6)
    location = locate_near(small_model, Pyramid.of(scan), scan.grid.centre, 0)
    assert len(finish(segment(small_model, scan, location=location)).doubtful) == 3
