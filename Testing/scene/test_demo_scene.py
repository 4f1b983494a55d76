import shutil

from appearance_models.scene.state import nodes_of


def test_the_demos_scene_opens_after_it_has_moved(scene, demo_folder, tmp_path):
    moved = shutil.copytree(demo_folder, tmp_path / "ailleurs 别处")
    scene.SetURL(str(moved / "scene.mrml"))
    assert scene.Import()
    assert scene.GetFirstNodeByName("synthetic-20").GetImageData().GetScalarRange()[0] < -900
    assert scene.GetFirstNodeByName("segmentation").GetSegmentation().GetNumberOfSegments() == 3
    assert scene.GetFirstNodeByName("parts").GetNumberOfControlPoints() > 8
    displays = [model.GetDisplayNode() for model in nodes_of(scene, "vtkMRMLModelNode") if "liver" in model.GetName()]
    assert [each.GetActiveScalarArray().GetName() for each in displays] == ["Suspicion", "Mode"]
    assert displays[1].GetColorNode().GetColorName(0) == "Mode 1"
