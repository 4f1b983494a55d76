"""What the actions of the MultimodalAppearance panel do, on real MRML."""

from dataclasses import replace

import numpy as np
import pytest
import slicer

from appearance_models.errors import InputError
from appearance_models.formats.mpam import PRIOR_FORMAT
from appearance_models.inspection.prior import build_prior
from appearance_models.prior.settings import PriorSettings
from appearance_models.runtime.chores import do_all
from appearance_models.runtime.progress import finish
from appearance_models.scene import sample_data
from appearance_models.scene.frames import flipped
from appearance_models.scene.inputs import read_scan, read_segment, segment_labels
from appearance_models.scene.outputs import add_scan
from appearance_models.scene.priors.choice import PRIORS, Priors
from appearance_models.scene.priors.tuning import Tuning
from appearance_models.scene.reviewing.review import Review
from appearance_models.scene.segmenting.models import MODELS
from scene.mrml import erase_half, reopened

SPACING, SETTINGS = 4.0, PriorSettings(vertices=1000)


@pytest.fixture(scope="module")
def liver_prior(small_cases):
    return finish(build_prior(small_cases[:3], ["liver"], SETTINGS))


@pytest.fixture
def priors(scene, liver_prior):
    priors = Priors(scene)
    priors.keep(liver_prior)
    return priors


@pytest.fixture
def tuning(priors):
    tuning = Tuning(priors)
    tuning.show()
    return tuning


@pytest.fixture
def review(priors):
    sample_data.add_scan_with_leak(priors.scene, SPACING)
    review = Review(priors)
    review.follow_scene()
    review.keep(finish(review.inspecting()()))
    return review


def legend(model):
    table = model.GetDisplayNode().GetColorNode()
    return {table.GetColorName(i): table.GetLookupTable().GetTableValue(i) for i in range(table.GetNumberOfColors())}


def plotted(chart, index):
    series = chart.GetNthPlotSeriesNode(index % chart.GetNumberOfPlotSeriesNodes())
    names = (series.GetXColumnName(), series.GetYColumnName())
    return [slicer.util.arrayFromTableColumn(series.GetTableNode(), name) for name in names]


def test_loaded_subjects_give_the_prior_that_python_gives(scene, liver_prior):
    priors = Priors(scene)
    sample_data.add_training_scans(scene, 3, SPACING)
    priors.subjects.ticked, priors.settings = ["Liver"], SETTINGS
    priors.subjects.use(priors.subjects.rows()[2].outline, False)
    priors.keep(finish(priors.building()()))
    priors.subjects.use(priors.subjects.rows()[2].outline, True)
    assert priors.newcomers() == ["synthetic-02"]
    PRIORS.put(priors.chosen, finish(priors.adding()()))
    for ours, theirs in zip(priors.model.subjects, liver_prior.subjects, strict=True):
        assert ours.sampling.features == pytest.approx(theirs.sampling.features, abs=0.1, nan_ok=True)


def test_a_saved_prior_has_the_sliders_values(scene, priors, tmp_path):
    priors.tune(0.3, 1.2)
    priors.save(tmp_path / "liver.MPAM")
    assert PRIOR_FORMAT.load(tmp_path / "liver.MPAM").settings == replace(SETTINGS, j=0.3, beta=1.2)
    assert priors.open(tmp_path / "liver.MPAM") is priors.chosen
    assert len(PRIORS.nodes(scene)) == 2


def test_colours_stay_while_j_falls(tuning):
    legends = []
    for j in (1.0, 0.5, 0.0):
        tuning.priors.tune(j, None)
        tuning.update()
        legends.append(legend(tuning.model))
        assert tuning.table.GetNumberOfRows() == len(legends[-1]) == len(tuning.entries)
    colours = {mode.name: mode.color for mode in tuning.priors.model.tuned(1.0, None).modes}
    assert len(legends[2]) == 1 < len(legends[1]) < len(legends[0])
    for name, colour in (item for each in legends for item in each.items() if item[0] != "Others"):
        assert colour[:3] == pytest.approx(colours[name], abs=0.005)


def test_a_subjects_probability_lies_on_its_own_scan(scene, tuning, liver_prior):
    scans = sample_data.add_training_scans(scene, 3, SPACING)
    assert tuning.scan() in scans
    tuning.subject, tuning.mode = "synthetic-01", liver_prior.modes[1].identity
    tuning.update()
    assert tuning.scan() is scans[1]
    assert slicer.util.arrayFromModelPoints(tuning.model) == pytest.approx(flipped(liver_prior.surface(1).vertices))
    assert np.array_equal(
        slicer.util.arrayFromModelPointData(tuning.model, "Probability"), liver_prior.probabilities(1)[:, 1]
    )


def test_plots_mark_the_present_values(tuning, liver_prior):
    tuning.subject, clustering = "synthetic-00", liver_prior.subjects[0].clustering
    tuning.priors.tune(0.4, 0.7)
    for tuning.plot, marked in (("j", 0.4), ("beta", 0.7), ("criterion", clustering.mode_count)):
        tuning.update()
        assert plotted(tuning.chart, -1)[0][0] == pytest.approx(marked)


def test_the_point_plots_the_profile_under_it(tuning, liver_prior):
    subject = liver_prior.subjects[2]
    vertex = np.flatnonzero(np.isfinite(subject.sampling.features).all(axis=1))[100]
    tuning.subject = subject.name
    tuning.new_point().AddControlPoint(flipped(subject.surface.vertices[vertex]))
    tuning.update()
    assert plotted(tuning.chart, -1)[1][: len(liver_prior.offsets)] == pytest.approx(subject.sampling.features[vertex])


def test_a_reopened_scene_has_its_results_and_live_sliders(scene, tuning, review, tmp_path):
    tuning.priors.tune(0.35, 0.6)
    priors = Priors(reopened(scene, tmp_path))
    again, tuning = Review(priors), Tuning(priors)
    again.follow_scene()
    assert (priors.model.settings.j, priors.model.settings.beta) == (0.35, 0.6)
    assert np.array_equal(again.inspection.suspicion, review.inspection.suspicion)
    priors.tune(1.0, None)
    tuning.update()
    assert len(priors.model.modes) == len(priors.model.identities)
    assert list(legend(tuning.model)) == [each.name for each in tuning.entries[::-1]]


def test_the_leak_is_shown_on_the_map_and_in_the_plot(review):
    worst = review.inspection.regions[0]
    assert review.segment_choices()[review.segment] == "liver"
    vertex = np.linalg.norm(review.inspection.surface.vertices - worst.position, axis=1).argmin()
    assert slicer.util.arrayFromModelPointData(review.model, "distance")[vertex] > SPACING
    assert plotted(review.chart, -1)[1][0] == pytest.approx(worst.profile[0])


def test_repairs_go_into_one_copy_and_can_be_undone(review):
    own, ids, grid = review.outline, review.segment_ids, read_scan(review.scan).grid
    before, score = read_segment(own, ids, grid), review.inspection.score
    do_all(review.chores)
    assert {each.name for each in segment_labels(review.repair).values()} >= {"removed"}
    review.apply(review.mended, review.inputs())
    copy = review.outline
    do_all(review.chores)
    assert review.inspection.score > score and review.repair is None
    review.apply(finish(review.repairing(None)()), review.inputs())
    assert review.outline is copy is not own and segment_labels(copy) == segment_labels(own)
    assert read_segment(copy, ids, grid).volume < before.volume
    review.undo()
    review.undo()
    for node in (own, copy):
        assert np.array_equal(read_segment(node, ids, grid).on(grid), before.on(grid))
    assert (review.inspection.score, review.stale, review.can_undo) == (score, False, False)


def test_the_verdict_follows_an_edit_and_no_late_repair_replaces_it(review):
    score, inputs, mended = review.inspection.score, review.inputs(), finish(review.repairing(0)())
    erase_half(review.outline, review.segment)
    with pytest.raises(InputError, match="edited meanwhile"):
        review.apply(mended, inputs)
    do_all(review.chores)
    assert review.inspection.score < score and not review.stale


def test_the_panel_turns_to_a_new_model_or_prior_and_to_none_if_asked(review, small_model):
    judges, prior = review.judges, review.priors.chosen
    node = MODELS.add(review.scene, small_model, "torso")
    review.follow_scene()
    assert (judges.chosen, judges.suffix, review.inspection, review.priors.chosen) == (node, ".aam", None, prior)
    judges.chosen = None
    assert judges.chosen is None
    judges.chosen = prior
    assert judges.model is review.priors.model


def test_a_label_map_is_inspected_like_its_segmentation(scene, review):
    grid, score = read_scan(review.scan).grid, review.inspection.score
    segment = read_segment(review.outline, review.segment_ids, grid)
    review.choose(
        add_scan(
            scene, replace(segment.mask, array=segment.mask.array * np.uint8(9)), "map", "vtkMRMLLabelMapVolumeNode"
        )
    )
    assert finish(review.inspecting()()).inspection.score == pytest.approx(score)


def test_another_prior_brings_its_own_structure(review, liver_prior):
    kidney = review.outline.GetSegmentation().GetSegmentIdBySegmentName("left kidney")
    protocol = replace(liver_prior.protocol, members=(replace(liver_prior.label, name="Left Kidney", value=9),))
    review.priors.keep(replace(liver_prior, protocol=protocol))
    review.follow_scene()
    assert (review.segment_ids, review.inspection) == ([kidney], None)


def test_a_result_goes_with_its_segment(scene, review):
    review.outline.RemoveSegment(review.segment)
    review.follow_scene()
    assert review.inspection is review.model is None
