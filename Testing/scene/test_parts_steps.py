"""What the PartsGeometryInit panel's steps do, on real MRML."""

import numpy as np
import pytest
import slicer

from appearance_models.errors import NotFoundError
from appearance_models.imaging.affine import compose, rotation
from appearance_models.imaging.distance import signed_distance
from appearance_models.imaging.volume import Volume
from appearance_models.parts.settings import PartSettings
from appearance_models.runtime.progress import finish
from appearance_models.scene.frames import flipped
from appearance_models.scene.inputs import read_points, read_scan
from appearance_models.scene.outputs import add_scan, write_transform
from appearance_models.scene.segmenting.models import Models
from appearance_models.scene.segmenting.results import Results
from appearance_models.scene.segmenting.steps import Stepper
from appearance_models.scene.state import nodes_of
from appearance_models.segmentation.segmenting import find
from appearance_models.segmentation.settings import SegmentSettings
from scene.mrml import reopened


@pytest.fixture(scope="module")
def unseen_location(small_model, unseen_case):
    return find(small_model, unseen_case.scan)


@pytest.fixture
def stepper(results, unseen_location):
    stepper = Stepper(results)
    stepper.keep_search(unseen_location)
    stepper.initialise()
    return stepper


def vertices(stepper):
    stepper.update()
    return flipped(slicer.util.arrayFromModelPoints(stepper.figure.surface))


def drag(stepper, part, offset):
    place = read_points(stepper.figure.points)[part] + offset
    stepper.figure.points.SetNthControlPointPosition(part, flipped(place))
    stepper.update()
    return place


def distance_to_truth(stepper, case):
    """The mean millimetres from the liver's vertices to the nearest voxel on the true boundary."""
    places = vertices(stepper)[slicer.util.arrayFromModelPointData(stepper.figure.surface, "Structure") == 0]
    return abs(signed_distance(case.segmentation.find("liver").mask.padded(8)).sample(places)).mean()


def test_points_and_arcs_are_those_that_were_found(stepper, unseen_location, small_model):
    assert np.allclose(read_points(stepper.figure.points), unseen_location.match.points)
    assert stepper.figure.arcs.GetMesh().GetNumberOfLines() == len(small_model.parts.arcs)
    assert not stepper.pins


def test_a_dragged_part_is_pinned_and_the_model_follows(stepper):
    before = vertices(stepper)
    place = drag(stepper, 2, [0, 0, 15])
    assert list(stepper.pins) == ["2"]
    assert np.allclose(stepper.location.match.points[2], place)
    assert stepper.figure.points.GetNthControlPointSelected(2)
    assert (vertices(stepper) - before)[:, 2].max() > 3
    stepper.pins = {}
    assert np.allclose(vertices(stepper), before)
    assert not stepper.pins


def test_other_parts_follow_pins_to_other_candidates(stepper):
    before = stepper.location.match.choices
    for part in range(0, len(before), 2):
        drag(stepper, part, [0, 0, 70])
    assert (stepper.location.match.choices != before)[1::2].any()
    assert len(stepper.pins) == len(before[::2])


def test_parts_switched_off_are_hidden_and_too_few_fix_no_pose(stepper):
    count = len(stepper.places)
    for part in range(2, count):
        stepper.switch(part, on=False)
    stepper.update()
    assert [stepper.figure.points.GetNthControlPointVisibility(part) for part in range(count)].count(True) <= 2
    assert stepper.figure.surface is None
    with pytest.raises(NotFoundError):
        stepper.initialise()
    for part in range(count):
        stepper.switch(part, on=True)
    assert len(vertices(stepper))


def test_the_parts_start_nearer_than_the_mean(stepper, unseen_case):
    from_parts = distance_to_truth(stepper, unseen_case)
    stepper.settings = SegmentSettings(start="mean")
    assert from_parts < min(distance_to_truth(stepper, unseen_case), 4)
    stepper.settings = SegmentSettings(start="correlation")
    assert not stepper.location.match.choices.any()


def test_rejected_candidates_are_shown_on_request(stepper, unseen_location):
    assert stepper.figure.rejected is None
    stepper.with_rejected, stepper.part = True, 1
    stepper.update()
    candidates = unseen_location.candidates
    others = np.isfinite(candidates.scores[1]) & (np.arange(20) != unseen_location.match.choices[1])
    assert np.allclose(read_points(stepper.figure.rejected), candidates.points[1, others])
    stepper.with_rejected = False
    stepper.update()
    assert stepper.figure.rejected is None


def test_a_fit_is_scrubbed_from_its_start_and_ends_with_a_drag(stepper, unseen_case):
    drag(stepper, 0, [12, 0, 12])
    start, error = vertices(stepper), distance_to_truth(stepper, unseen_case)
    stepper.keep_fit(finish(stepper.fitting()()))
    assert np.allclose(vertices(stepper), start)
    stepper.frame = len(stepper.fitted.iterations)
    assert distance_to_truth(stepper, unseen_case) < error
    drag(stepper, 0, [1, 0, 0])
    assert stepper.fitted is None


def test_segments_are_made_from_the_pinned_parts(stepper):
    drag(stepper, 0, [5, 0, 0])
    assert finish(stepper.segmenting()()).fitting.location is stepper.location


def test_the_transforms_of_two_scans_align_them(stepper, unseen_case):
    results, moved = stepper.results, compose(rotation(np.array([0.1, 0, 0.2])), np.array([200, -30, 50]))
    first = results.scan
    first.SetAndObserveTransformNodeID(stepper.transform.GetID())
    results.scan = add_scan(results.scene, unseen_case.scan.moved(moved), "moved")
    stepper.keep_search(finish(stepper.finding()()))
    stepper.initialise()
    results.scan.SetAndObserveTransformNodeID(stepper.transform.GetID())
    assert abs(read_scan(first).grid.corners - read_scan(results.scan).grid.corners).max() < 4


@pytest.mark.parametrize("change", ["parts", "model", "scan deleted", "scan moved"])
def test_a_search_ends_with_what_it_depends_on(stepper, small_model, change):
    results, transform = stepper.results, stepper.transform
    if change == "parts":
        results.models.part_settings = PartSettings(parts=5)
    elif change == "model":
        results.models.keep(small_model)
    elif change == "scan deleted":
        results.scene.RemoveNode(results.scan)
    else:
        write_transform(transform, compose(np.eye(3), np.ones(3)))
        results.scan.SetAndObserveTransformNodeID(transform.GetID())
    stepper.update()
    assert stepper.location is None
    assert not nodes_of(results.scene, "vtkMRMLMarkupsNode") + nodes_of(results.scene, "vtkMRMLModelNode")
    assert transform.GetScene()


def test_a_poor_match_is_refused_unless_a_guess_is_asked_for(results, unseen_case):
    grid = unseen_case.scan.grid.cropped((slice(24),) * 3)
    results.scan = add_scan(
        results.scene, Volume(np.random.default_rng(0).normal(size=grid.shape), grid).smoothed(3), "blobs"
    )
    stepper = Stepper(results)
    with pytest.raises(NotFoundError):
        finish(stepper.finding()())
    stepper.keep_search(finish(stepper.finding(guess=True)()))
    assert np.isfinite(read_points(stepper.figure.points)).all()


def test_pins_and_fit_come_back_with_the_scene_and_stay_live(stepper, tmp_path):
    drag(stepper, 3, [4, 4, 4])
    stepper.switch(5, on=False)
    stepper.keep_fit(finish(stepper.fitting()()))
    stepper.frame = 2
    before = vertices(stepper)
    other = Stepper(Results(Models(reopened(stepper.scene, tmp_path))))
    assert np.allclose(vertices(other), before, atol=1e-3)
    assert (other.pins, other.frame) == (stepper.pins, 2)
    assert other.fitted
    drag(other, 1, [0, 9, 0])
    assert sorted(other.pins) == ["1", "3", "5"]
