import io

import numpy as np
import pytest

from appearance_models.errors import InputError, NotFoundError
from appearance_models.formats.scene import INSPECTION_FORMAT
from appearance_models.imaging.affine import compose, rotation
from appearance_models.imaging.grid import Grid
from appearance_models.imaging.metrics import agreement
from appearance_models.imaging.segmentation import Segment
from appearance_models.imaging.surface_meshing import surface_of
from appearance_models.imaging.volume import Volume
from appearance_models.inspection.simulated_errors import offsets_to
from appearance_models.samples.errors import outermost_point, plant
from benchmarks.gross_errors import KINDS
from benchmarks.inspection_measures import Errors, detection, planted, ranking
from inspection.single import inspect, refine
from prior.phantoms import GRID, ORGAN, SHAPES, X, organ_of, phantom


@pytest.fixture(scope="module")
def scan():
    return phantom(9).scan


@pytest.fixture(scope="module")
def truth():
    return organ_of(phantom(9))


@pytest.fixture(scope="module")
def places(truth):
    """Where the leak is, and where the dent is."""
    return [outermost_point(truth, np.array(direction)) for direction in ([1.0, 0, 0], [-0.3, -1, -0.5])]


@pytest.fixture(scope="module")
def spoilt(truth, places):
    return plant(plant(truth, places[0], 10, 16), places[1], -8, 14)


def test_offsets_to_a_ball_are_radial():
    points = np.random.default_rng(0).normal(0, 18, (200, 3))
    offsets, _ = offsets_to(surface_of(organ_of(phantom(0, SHAPES["ball"]))), points)
    assert np.allclose(offsets, 24 - np.linalg.norm(points, axis=1), atol=1)


def test_a_right_segment_raises_no_alarm_and_is_left_alone(phantom_prior, scan, truth):
    found = inspect(phantom_prior, scan, truth)
    assert found.score > 0.95 and not found.regions and not found.structures[0].doubtful
    assert agreement(refine(phantom_prior, scan, truth), truth, GRID).dice > 0.995


def test_a_lobe_that_was_left_out_is_named_measured_and_put_back(phantom_prior, scan, truth):
    mask, along = truth.mask, truth.mask.grid.points()[..., 0]
    cut = Segment.from_mask(truth.label, Volume(mask.array & (along < np.quantile(along[mask.array], 0.8)), mask.grid))
    found = inspect(phantom_prior, scan, cut)
    assert found.structures[0].doubtful and found.score < agreement(cut, truth, GRID).dice + 0.03
    assert (found.regions[0].kind, found.regions[0].place) == ("part missing", "left")
    assert found.regions[0].volume_ml == pytest.approx((truth.volume - cut.volume) / 1000, rel=0.25)
    assert agreement(refine(phantom_prior, scan, cut), truth, GRID).dice > 0.97


def test_a_leak_and_a_dent_are_found_with_their_place_direction_and_depth(phantom_prior, scan, truth, spoilt, places):
    found = inspect(phantom_prior, scan, spoilt)
    leak, dent = sorted(found.regions, key=lambda region: region.distance)
    assert (leak.direction, dent.direction) == ("too far out", "too far in")
    assert (leak.distance, dent.distance) == pytest.approx((-10, 8), abs=3)
    assert np.linalg.norm([leak.position, dent.position] - np.array(places), axis=1).max() < 14
    errors = offsets_to(surface_of(truth), found.surface.vertices)[0]
    assert abs(found.distance - errors).mean() < 0.8
    assert leak.area + dent.area == pytest.approx(found.surface.areas[abs(errors) > 3].sum(), rel=0.35)
    assert found.score == pytest.approx(agreement(spoilt, truth, GRID).dice, abs=0.15)


def test_a_region_shows_its_profile_against_the_expected_ones(phantom_prior, scan, spoilt):
    found = inspect(phantom_prior, scan, spoilt)
    leak = min(found.regions, key=lambda region: region.distance)
    inner = np.searchsorted(found.offsets, -4.5)
    assert leak.profile[inner] == pytest.approx(10, abs=40)
    assert leak.expected[0].mean[inner] == pytest.approx(130, abs=20)
    assert leak.expected[0].name in [mode.name for mode in phantom_prior.modes]
    stored, file = INSPECTION_FORMAT, io.BytesIO()
    stored.write(found, file)
    assert stored.read(file, "inspection").regions[0].description == found.regions[0].description


def test_random_errors_are_ranked_calibrated_and_graded(phantom_prior, scan, truth):
    rng = np.random.default_rng(0)
    trials = [planted(scan, truth, Errors((5, 10), (10, 16)), count, rng) for count in (0, 1, 2, 4, 8)]
    found = detection(phantom_prior, trials, 5)
    assert found["auc"] > 0.98 and found["top_three"] == 1 and found["calibration"] < 0.05
    assert ranking(phantom_prior, trials) > 0.85


def test_moving_j_and_beta_changes_no_verdict(phantom_prior, scan, spoilt):
    assert inspect(phantom_prior.tuned(0.1, 0), scan, spoilt).score == inspect(phantom_prior, scan, spoilt).score


def test_refinement_repairs_both_errors(phantom_prior, scan, truth, spoilt):
    drawn = spoilt.mask.array.copy()
    before, after = (agreement(each, truth, GRID) for each in (spoilt, refine(phantom_prior, scan, spoilt)))
    assert after.mean_distance < 0.35 * before.mean_distance
    assert np.array_equal(spoilt.mask.array, drawn)


def test_a_segment_that_is_rough_all_over_is_still_refined(phantom_prior, scan, truth):
    trial = planted(scan, truth, Errors((6, 10), (10, 16)), 12, np.random.default_rng(0))
    assert inspect(phantom_prior, scan, trial.segment).score < 0.5
    assert trial.agreement(refine(phantom_prior, scan, trial.segment)).dice > 0.95


def test_one_region_moves_and_no_other_voxel(phantom_prior, scan, truth, spoilt):
    directions = [region.direction for region in inspect(phantom_prior, scan, spoilt).regions]
    refined = refine(phantom_prior, scan, spoilt, directions.index("too far out")).on(GRID)
    assert np.array_equal(refined[X < 8], spoilt.on(GRID)[X < 8])
    assert (refined > truth.on(GRID)).sum() < 0.3 * (spoilt.on(GRID) > truth.on(GRID)).sum()
    with pytest.raises(InputError, match="no region 6"):
        refine(phantom_prior, scan, spoilt, 5)


def test_a_segment_on_another_grid_is_refined_on_that_grid(phantom_prior, scan, truth, spoilt):
    turned = Grid.around(GRID.corners, 1.5).moved(compose(rotation(np.array([0.2, 0.3, 0])), np.zeros(3)))
    refined = refine(phantom_prior, scan, Segment.from_mask(ORGAN, Volume(spoilt.on(turned), turned)))
    assert turned.cropped(turned.box_around(refined.mask.grid.corners)).matches(refined.mask.grid)
    assert agreement(refined, truth, GRID).mean_distance < 0.6 * agreement(spoilt, truth, GRID).mean_distance


@pytest.mark.parametrize("kind", ["hole", "skipped slice", "shifted"])
def test_gross_errors_are_named_and_mended(phantom_prior, scan, truth, kind):
    drawn = KINDS[kind](truth, phantom(9).segmentation, np.random.default_rng(2))
    found = inspect(phantom_prior, scan, drawn)
    assert found.regions[0].kind == kind and found.structures[0].doubtful
    before, after = (agreement(each, truth, GRID).dice for each in (drawn, refine(phantom_prior, scan, drawn)))
    assert 1 - after < (1 - before) / 3


@pytest.mark.parametrize(("kind", "word"), [("empty", "missing"), ("wrong organ", "wrong organ")])
def test_a_structure_that_is_wrong_as_a_whole_is_not_passed_and_not_refined(phantom_prior, scan, truth, kind, word):
    drawn = KINDS[kind](truth, phantom(9).segmentation, np.random.default_rng(0))
    found = inspect(phantom_prior, scan, drawn)
    assert found.score < 0.3 and found.regions[0].kind == word
    with pytest.raises(NotFoundError, match=r"Refine with an \.aam model"):
        refine(phantom_prior, scan, drawn)


def test_an_end_that_a_dent_has_cut_off_is_kept(phantom_prior, scan, truth):
    mask, slanted = truth.on(GRID), GRID.points() @ [0.95, 0.2, 0.24]
    start = np.quantile(slanted[mask], 0.8)
    drawn = Segment.from_mask(ORGAN, Volume(mask & ((slanted < start - 6) | (slanted > start)), GRID))
    assert refine(phantom_prior, scan, drawn).on(GRID)[mask & (slanted > start)].mean() > 0.9


def test_a_stray_island_is_found_and_removed(phantom_prior, scan, truth):
    island = np.linalg.norm(GRID.points() - [34, -32, -26], axis=-1) < 6
    drawn = Segment.from_mask(ORGAN, Volume(truth.on(GRID) | island, GRID))
    assert inspect(phantom_prior, scan, drawn).regions[0].position == pytest.approx([34, -32, -26], abs=7)
    assert not refine(phantom_prior, scan, drawn).on(GRID)[island].any()


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        (np.zeros(GRID.shape), "blank"),
        (np.random.default_rng(0).normal(0, 100, GRID.shape), "only noise"),
        (phantom(9, ct=False).scan.array, "not CT"),
    ],
)
def test_a_scan_of_another_kind_is_refused_with_the_reason(phantom_prior, truth, values, reason):
    for action in (inspect, refine):
        with pytest.raises(NotFoundError, match=reason):
            action(phantom_prior, Volume(values, GRID), truth)


def test_ct_is_refused_by_an_mr_prior(mr_prior, scan, truth):
    with pytest.raises(NotFoundError, match="the scan is CT, and the model's scans were not"):
        inspect(mr_prior, scan, truth)


def test_a_segment_off_its_scan_is_refused(phantom_prior, scan, truth):
    with pytest.raises(InputError, match="'organ' has no boundary inside its scan"):
        inspect(phantom_prior, scan.moved(compose(np.eye(3), np.full(3, 500.0))), truth)
