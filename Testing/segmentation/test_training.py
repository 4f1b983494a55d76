import io
from dataclasses import replace

import numpy as np
import pytest
from sklearn.decomposition import PCA

from appearance_models.cohort.case import LoadedCase
from appearance_models.formats.aam import MODEL_FORMAT, checkpoints_in
from appearance_models.imaging.affine import compose, fit_similarity, transform
from appearance_models.imaging.metrics import dice
from appearance_models.imaging.segmentation import Segment
from appearance_models.runtime.progress import finish
from appearance_models.samples.torso import sample_case
from appearance_models.segmentation.segmenting import segment
from appearance_models.segmentation.settings import SegmentSettings, TrainingSettings
from appearance_models.segmentation.training import train

BRIEF = TrainingSettings(control_points=80, effort=0.01)


@pytest.fixture(scope="module")
def coarse_cases():
    return [LoadedCase(f"case {index}", *sample_case(index, spacing=7.0).load()) for index in range(7)]


@pytest.fixture(scope="module")
def kidney_model(coarse_cases):
    return finish(train(coarse_cases[:4], ["Left Kidney"], BRIEF))


def bytes_of(model):
    file = io.BytesIO()
    MODEL_FORMAT.write(model, file)
    return file.getvalue()


def kidney_dice(model, case, motion, settings=None):
    (found,) = finish(segment(model, case.scan.moved(motion), settings)).segmentation.segments
    return dice(found.on(case.scan.grid.moved(motion)), case.segmentation.find("left kidney").on(case.scan.grid))


def test_save_and_load_are_exact(small_model, small_model_file, unseen_case):
    loaded = MODEL_FORMAT.load(small_model_file)
    assert bytes_of(loaded) == small_model_file.read_bytes()
    first, second = (finish(segment(model, unseen_case.scan)) for model in (small_model, loaded))
    np.testing.assert_array_equal(first.segmentation.label_map().array, second.segmentation.label_map().array)


def test_the_order_of_the_cases_does_not_matter(kidney_model, coarse_cases):
    assert bytes_of(finish(train(coarse_cases[3::-1], ["left kidney"], BRIEF))) == bytes_of(kidney_model)


def test_an_interrupted_run_resumes_unless_its_cases_or_the_code_changed(
    kidney_model, coarse_cases, tmp_path, monkeypatch
):
    for progress in train(coarse_cases[:4], ["left kidney"], BRIEF, checkpoints=checkpoints_in(tmp_path)):
        if progress.stage.startswith("Fitting unseen"):
            break
    stages = []
    resumed = finish(
        train(coarse_cases[:4], ["left kidney"], BRIEF, checkpoints=checkpoints_in(tmp_path)), stages.append
    )
    assert not [each for each in stages if each.stage.startswith(("Registering", "Trying"))]
    assert bytes_of(resumed) == bytes_of(kidney_model)

    changed = [*coarse_cases[:3], replace(coarse_cases[4], name="case 3")]
    assert any(
        each.stage.startswith("Registering")
        for each in train(changed, ["left kidney"], BRIEF, None, checkpoints_in(tmp_path))
    )

    monkeypatch.setattr("appearance_models.runtime.digests._code", lambda: b"other")
    again = train(coarse_cases[:4], ["left kidney"], BRIEF, None, checkpoints_in(tmp_path))
    assert any(each.stage.startswith("Registering") for each in again)


def test_a_mouse_is_learnt_like_a_person(kidney_model, coarse_cases):
    shrink = compose(np.eye(3) / 140, np.zeros(3))

    def mouse(case):
        segments = tuple(Segment(each.label, each.mask.moved(shrink)) for each in case.segmentation.segments)
        segmentation = replace(case.segmentation, segments=segments, grid=case.scan.grid.moved(shrink))
        return LoadedCase(case.name, case.scan.moved(shrink), segmentation)

    model = finish(train([mouse(case) for case in coarse_cases[:4]], ["left kidney"], BRIEF))
    person = kidney_dice(kidney_model, coarse_cases[6], np.eye(4))
    assert kidney_dice(model, coarse_cases[6], shrink) == pytest.approx(person, abs=0.02)
    assert person > 0.9


def test_a_whole_image_model_starts_from_its_mean(coarse_cases):
    model = finish(train(coarse_cases[:4], ["left kidney"], replace(BRIEF, region="image")))
    assert np.ptp(model.aam.overall.shape.points, axis=0).min() > 110
    assert kidney_dice(model, coarse_cases[6], np.eye(4), SegmentSettings(start="mean")) > 0.85


def test_cases_with_a_missing_or_misplaced_segment_are_named(coarse_cases):
    def changed(case, segments):
        return replace(case, segmentation=replace(case.segmentation, segments=segments))

    kidney = coarse_cases[1].segmentation.find("left kidney")
    liver = Segment(kidney.label, coarse_cases[1].segmentation.find("liver").mask)
    cases = [changed(coarse_cases[0], ()), changed(coarse_cases[1], (liver,)), *coarse_cases[2:]]
    report = finish(train(cases, ["left kidney"], BRIEF)).report
    assert report.case_count == 6
    assert [warning.split(":")[0] for warning in report.warnings] == ["case 0", "case 1"]
    assert "correspondence looks wrong" in report.warnings[1]


@pytest.mark.parametrize("count", [1, 2])
def test_one_case_is_enough(coarse_cases, count, tmp_path):
    MODEL_FORMAT.save(finish(train(coarse_cases[:count], (), replace(BRIEF, effort=0.1))), tmp_path / "few.aam")
    model = MODEL_FORMAT.load(tmp_path / "few.aam")
    for case in coarse_cases[4:]:
        for found in finish(segment(model, case.scan)).segmentation.segments:
            assert dice(found.on(case.scan.grid), case.segmentation.find(found.label.name).on(case.scan.grid)) > 0.8


def test_the_report_describes_the_shape_model(small_model):
    report = small_model.report
    assert not report.warnings
    points = small_model.aam.overall.shape.points
    shapes = [each.warp(points) for each in small_model.cases]
    rows = np.array([transform(np.linalg.inv(fit_similarity(points, each)), each).ravel() for each in shapes])
    shares = PCA(len(rows) - 1).fit(rows).explained_variance_ratio_.cumsum()
    np.testing.assert_allclose(report.compactness / report.compactness[-1], shares, atol=0.05)  # A lattice smooths.
    assert report.compactness[-1] > 0.5 and report.generalisation[-1] < 0.95 * report.generalisation[0]


def test_an_appearance_mode_changes_shape_and_texture(small_model):
    (mean, mean_image), (other, image) = (small_model.synthesise(np.zeros(1), np.array([size])) for size in (0.0, 2.0))
    assert not mean.shape.any()
    assert abs(other.shape).max() > 0.5
    assert abs(image.array - mean_image.array).max() > 0.2
