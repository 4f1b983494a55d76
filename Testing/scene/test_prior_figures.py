"""Tuning, the boundary search and the figures of the MultimodalAppearance panel, on real MRML."""

from dataclasses import replace

import numpy as np
import pytest
import slicer

from appearance_models.errors import InputError
from appearance_models.imaging.metrics import agreement
from appearance_models.reports.drawing import Caption
from appearance_models.runtime.progress import finish
from appearance_models.scene.inputs import read_segmentation
from appearance_models.scene.outputs import add_scan, add_segmentation
from appearance_models.scene.priors.boundary import BoundarySearch
from appearance_models.scene.priors.choice import Priors
from appearance_models.scene.priors.figures import Figures
from appearance_models.scene.priors.tuning import DISAGREEMENT, Tuning
from prior.phantoms import GRID
from prior.test_search import SHIFTED, TRUTH, UNSEEN
from scene.mrml import reopened


@pytest.fixture
def priors(scene, phantom_prior):
    priors = Priors(scene)
    priors.keep(phantom_prior)
    return priors


def test_a_click_on_a_number_of_the_heat_map_takes_its_j_and_beta_also_in_a_reopened_scene(
    scene, priors, tuned_prior, tmp_path
):
    priors.keep_tuning(priors.chosen, priors.model, tuned_prior)
    Figures(Tuning(priors)).shown = "tuning"
    figures, found = Figures(Tuning(Priors(reopened(scene, tmp_path)))), tuned_prior.tuning
    numbers = [each for each in figures.drawing().shapes if isinstance(each, Caption)]
    for index, wanted, error in ((14, (0.3, 0.5), found.errors[1, 3]), (65, (1, None), found.auto_beta_errors[10])):
        figures.choose_at(numbers[index].x, numbers[index].y)
        figures.choose_at(5, 5)
        assert (figures.priors.model.j, figures.priors.model.settings.beta) == wanted
        assert float(numbers[index].text) == pytest.approx(error, abs=0.006)


def test_a_tuning_of_other_subjects_is_not_kept(priors, tuned_prior):
    before = priors.model
    priors.remove("phantom-0")
    with pytest.raises(InputError, match="changed meanwhile"):
        priors.keep_tuning(priors.chosen, before, tuned_prior)


def test_the_search_follows_j_and_gives_a_better_segment(scene, priors):
    search = BoundarySearch(priors)
    search.outline = add_segmentation(add_scan(scene, UNSEEN.scan, "scan"), [SHIFTED])
    search.keep(priors.chosen, finish(search.starting()()))
    before = slicer.util.arrayFromModelPointData(search.model, "Displacement").copy()
    assert agreement(read_segmentation(search.keep_found(), GRID).union(), TRUTH, GRID).dice > 0.94
    priors.tune(0, None)
    search.update()
    assert abs(slicer.util.arrayFromModelPointData(search.model, "Displacement") - before).max() > 0.1
    priors.keep(replace(priors.model))
    assert search.fit is None


def test_a_chosen_mode_stands_out_and_the_disagreement_has_its_map(priors):
    tuning = Tuning(priors)
    tuning.mode = tuning.entries[1].identity
    tuning.show()
    series = [tuning.chart.GetNthPlotSeriesNode(n) for n in range(tuning.chart.GetNumberOfPlotSeriesNodes())]
    assert max(series, key=lambda each: each.GetLineWidth()).GetName().startswith(tuning.entries[1].name)
    tuning.mode = DISAGREEMENT
    tuning.update()
    assert slicer.util.arrayFromModelPointData(tuning.model, "Disagreement") == pytest.approx(
        priors.model.disagreement(), abs=1e-6
    )


def test_subjects_lie_one_in_each_view_round_one_centre_and_leave_nothing_behind(scene, priors):
    figures, views = Figures(Tuning(priors)), [scene.AddNewNodeByClass("vtkMRMLViewNode") for _ in range(4)]
    count = scene.GetNumberOfNodesByClass("vtkMRMLColorTableNode")
    figures.show_subjects(views)
    assert [each.GetName() for each in figures.models] == [each.name for each in priors.model.subjects]
    assert [each.GetDisplayNode().GetViewNodeIDs() for each in figures.models] == [(each.GetID(),) for each in views]
    assert np.ptp([slicer.util.arrayFromModelPoints(each).mean(axis=0) for each in figures.models], axis=0).max() < 3
    figures.hide_subjects()
    assert not figures.models and scene.GetNumberOfNodesByClass("vtkMRMLColorTableNode") == count
