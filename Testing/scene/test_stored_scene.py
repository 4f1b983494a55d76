"""A scene that release 0.1.0 saved, with every section of both panels in use, opens whole."""

import numpy as np
import pytest
from MultimodalAppearanceLib.Logic import MultimodalAppearanceLogic
from PartsGeometryInitLib.Logic import PartsGeometryInitLogic

from appearance_models.reports.ranking import write_report
from appearance_models.scene.state import nodes_of
from scene.desks import settle, started
from scene.mrml import reopened
from stored_models.make import FOLDER


@pytest.fixture(params=["as saved", "saved again"])
def old_scene(request, scene, tmp_path):
    assert PartsGeometryInitLogic(scene).models.chosen is None  # A panel was open before.
    assert scene.ReadFromMRB(str(FOLDER / "version-1.mrb"))
    assert PartsGeometryInitLogic(scene).models.chosen
    return scene if request.param == "as saved" else reopened(scene, tmp_path)


def test_the_segmenting_panel_has_its_state(old_scene):
    logic, count = PartsGeometryInitLogic(old_scene), len(nodes_of(old_scene, "vtkMRMLModelNode"))
    logic.stepper.update()
    logic.modes.update()
    models, stepper = logic.models, logic.stepper
    assert (len(models.model.parts.points), models.settings.effort, models.subjects.ticked) == (9, 0.5, ["liver"])
    assert [each.confidence for each in logic.results.segments()] == pytest.approx([0.9799], abs=1e-4)
    assert (list(stepper.pins), stepper.switched_off, stepper.frame) == (["0", "1"], [1], 2)
    assert len(stepper.fitted.iterations) == 10 and stepper.figure.points.GetNumberOfControlPoints() == 9
    assert logic.modes.shape[0] == 1.5 and logic.modes.image
    assert (logic.desk.folder, logic.desk.output_folder) == ("cohort", "results")
    assert [each.status for each in logic.desk.earlier.outcomes] == ["failed", "segmented", "segmented"]
    assert logic.desk.earlier.outcomes[1].summary["structures"][0]["name"] == "left kidney"
    assert len(nodes_of(old_scene, "vtkMRMLModelNode")) == count


def test_a_running_list_lets_go_of_its_case_when_such_a_scene_is_added(scene, unseen_cohort, small_model, tmp_path):
    logic = PartsGeometryInitLogic(scene)
    logic.models.keep(small_model)
    logic.desk.output_folder = str(tmp_path)
    outline = started(logic.desk, unseen_cohort).case.outline
    assert scene.ReadFromMRB(str(FOLDER / "version-1.mrb"))
    assert not settle(logic.desk).is_running and logic.desk.case.inspection is None and scene.IsNodePresent(outline)


def test_the_priors_panel_has_its_state(old_scene, tmp_path):
    logic = MultimodalAppearanceLogic(old_scene)
    logic.review.follow_scene()
    settings, inspection = logic.priors.model.settings, logic.review.inspection
    assert (settings.j, settings.beta, logic.tuning.plot, logic.tuning.visible) == (0.35, 0.6, "beta", True)
    assert logic.review.segment_choices()[logic.review.segment] == "liver" and logic.review.region == 0
    assert len(inspection.regions) == 1 and np.isclose(inspection.suspicion.max(), inspection.regions[0].suspicion)
    assert [each.name for each in logic.desk.earlier.outcomes] == ["broken", "synthetic-21", "synthetic-22"]
    assert logic.review.is_old and not list(logic.review.chores())
    write_report(logic.desk.earlier.outcomes, "liver", tmp_path / "report.html", {})
    assert (tmp_path / "report.html").read_text("utf-8").count("base64,iVBOR") == 8
