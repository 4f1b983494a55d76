"""Each module's logic class, as a Slicer script calls it."""

import pytest
from MultimodalAppearanceLib.Logic import MultimodalAppearanceLogic
from PartsGeometryInitLib.Logic import PartsGeometryInitLogic

import appearance_models as am
from appearance_models.errors import InputError
from appearance_models.scene import sample_data
from appearance_models.scene.inputs import read_scan, read_segmentation
from appearance_models.scene.pairing import outline_nodes


@pytest.fixture
def pairs(scene):
    return list(zip(sample_data.add_training_scans(scene, 3, 7.0), outline_nodes(scene), strict=True))


def volume_of(node, scan, index=0):
    return read_segmentation(node, read_scan(scan).grid).segments[index].volume


def test_training_and_segmenting(scene, pairs, tmp_path):
    logic = PartsGeometryInitLogic(scene)
    logic.saveModel(
        logic.train(pairs, ["liver"], am.TrainingSettings(control_points=50, effort=0.01)), tmp_path / "x.aam"
    )
    scan, truth = pairs[0]
    found = logic.segment(logic.loadModel(tmp_path / "x.aam"), scan)
    assert volume_of(found, scan) == pytest.approx(volume_of(truth, scan), rel=0.05)


def test_building_inspecting_and_refining(scene, pairs, tmp_path):
    logic = MultimodalAppearanceLogic(scene)
    logic.savePrior(logic.buildPrior(pairs, ["liver"], am.PriorSettings(vertices=800)), tmp_path / "x.mpam")
    prior, (scan, leaking) = logic.loadPrior(tmp_path / "x.mpam"), sample_data.add_scan_with_leak(scene, 7.0)
    assert logic.inspect(prior, scan, leaking).regions[0].direction == "too far out"
    assert volume_of(logic.refine(prior, scan, leaking), scan) < volume_of(leaking, scan)
    leaking.RemoveSegment(leaking.GetSegmentation().GetSegmentIdBySegmentName("liver"))
    with pytest.raises(InputError, match="no segment of this structure"):
        logic.inspect(prior, scan, leaking)
