import numpy as np
import pytest
import SimpleITK as sitk
from vtkmodules.util.numpy_support import vtk_to_numpy

import appearance_models as am
from appearance_models.cohort.objects import cases_from, segmentation_from
from appearance_models.imaging.metrics import dice
from appearance_models.imaging.sitk_images import array_of, grid_of
from appearance_models.imaging.surface_meshing import surface_of
from appearance_models.io.reading import read_scan, read_segmentation
from appearance_models.io.writing import write_volume
from appearance_models.segmentation.segmenting import find

FIRST_STAGE = am.SegmentSettings(stage="global")


@pytest.fixture(scope="module")
def pair():
    return am.sample(20, spacing=4.0)


@pytest.fixture(scope="module")
def prior(demo_folder):
    return am.load_prior(demo_folder / "liver.mpam")


@pytest.fixture(scope="module")
def clean_labels(small_model, pair):
    return am.segment(small_model, pair[0], FIRST_STAGE).labels


def overlap(first, second, value=1):
    second = sitk.Resample(second, first, interpolator=sitk.sitkNearestNeighbor)
    return dice(sitk.GetArrayFromImage(first) == value, sitk.GetArrayFromImage(second) == value)


def with_gaps(scan):
    array = sitk.GetArrayFromImage(scan).astype(np.float32)
    array[np.random.default_rng(0).random(array.shape) < 0.01] = np.nan
    image = sitk.GetImageFromArray(array)
    image.CopyInformation(scan)
    return image


def test_everything_that_is_offered_exists():
    assert all(getattr(am, name).__doc__ for name in dir(am)) and not hasattr(am, "absent")


@pytest.mark.parametrize(
    "change",
    [
        lambda scan: sitk.DICOMOrient(scan, "IRA"),
        lambda scan: sitk.Cast(scan, sitk.sitkFloat64) + 1e9,
        lambda scan: sitk.ConstantPad(scan, [9, 9, 0], [9, 9, 0], -3024),
        lambda scan: sitk.JoinSeries([scan]),
        with_gaps,
    ],
    ids=["axes", "offset", "padding", "trailing axis", "NaN"],
)
def test_an_odd_image_gives_the_clean_twins_labels(small_model, pair, clean_labels, change):
    assert overlap(clean_labels, am.segment(small_model, change(pair[0]), FIRST_STAGE).labels) > 0.97


def test_labels_lie_on_the_scan_and_keep_their_names_when_saved(pair, clean_labels, tmp_path):
    assert clean_labels.IsSameImageGeometryAs(pair[0]) and overlap(clean_labels, pair[1]) > 0.85
    am.save(clean_labels, str(tmp_path / "a.seg.nrrd"))
    assert read_segmentation(tmp_path / "a.seg.nrrd").find("left kidney").label.value == 3


def test_what_is_no_scan_is_refused(small_model, pair):
    for image, cause in [
        (pair[0][:, :, 3], "2D"),
        (sitk.Compose([pair[0]] * 3), "colour"),
        (np.zeros((9, 9, 9)), "ndarray"),
    ]:
        with pytest.raises(am.InputError, match=f"the image: .*{cause}"):
            am.segment(small_model, image)
    with pytest.raises(am.NotFoundError):
        am.locate(small_model, pair[0] * 0)


def test_a_cohort_may_mix_images_models_and_paths(pair, unseen_case, unseen_cohort):
    paths = [str(unseen_cohort / folder / "synthetic-20.nrrd") for folder in ("images", "labels")]
    liver = unseen_case.segmentation.find("liver")
    cases = cases_from(
        [pair, (pair[0], pair[1] == 1), paths, (paths[0], surface_of(liver).to_polydata())], {1: "liver"}
    )
    assert [case.load()[1].find("liver").volume for case in cases] == pytest.approx([liver.volume] * 4, rel=0.01)


def test_a_leak_is_found_in_a_label_image_and_in_a_model(prior):
    (scan, truth), (_, leaking) = am.sample(21, 5.0), am.sample(21, 5.0, leak=True)
    found = am.inspect(prior, scan, leaking)
    assert found.score < am.inspect(prior, scan, truth).score and found.regions[0].direction == "too far out"
    assert vtk_to_numpy(found.surface.GetPointData().GetArray("Suspicion")).max() >= found.regions[0].suspicion > 0.5
    assert am.inspect(prior, scan, found.surface).score == pytest.approx(found.score, abs=0.02)
    assert overlap(truth, am.refine(prior, scan, leaking, region=0)) > overlap(truth, leaking)


def test_the_mode_map_holds_the_priors_probabilities(prior):
    arrays = am.mode_map(prior).GetPointData()
    each = np.array([vtk_to_numpy(arrays.GetArray(mode.name)) for mode in prior.modes])
    assert each.sum(axis=0) == pytest.approx(1) and np.array_equal(
        each.argmax(axis=0), vtk_to_numpy(arrays.GetScalars())
    )


def test_results_and_labels_lie_where_itk_shows_a_sheared_scan(small_model, unseen_case, tmp_path):
    shear = np.eye(4)
    shear[1, 2] = 0.15
    write_volume(unseen_case.scan.moved(shear), path := tmp_path / "scan.nii")
    shown, grid, result = sitk.ReadImage(path), read_scan(path).grid, am.segment(small_model, path)
    assert result.labels.IsSameImageGeometryAs(shown)
    liver = array_of(result.labels) == 1
    assert dice(array_of(sitk.Resample(result.probabilities["liver"], shown)) > 0.5, liver) > 0.98
    assert np.array_equal(segmentation_from(result.labels, grid).find("liver").on(grid), liver)
    parts = vtk_to_numpy(am.locate(small_model, path).GetPoints().GetData())
    match = find(small_model, read_scan(path)).match
    np.testing.assert_allclose(grid_of(shown).to_index(parts), grid.to_index(match.points[match.seen]), atol=0.01)
