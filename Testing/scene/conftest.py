import pytest
from vtkmodules.vtkCommonCore import vtkOutputWindow, vtkStringOutputWindow

pytest.importorskip("slicer", reason="needs real MRML: install slicer-core")

from appearance_models.scene import sample_data
from appearance_models.scene.segmenting.models import Models
from appearance_models.scene.segmenting.results import Results
from scene.mrml import new_scene


@pytest.fixture
def scene():
    """A real MRML scene. The test fails if VTK or MRML reports an error or a warning."""
    before, log = vtkOutputWindow.GetInstance(), vtkStringOutputWindow()
    vtkOutputWindow.SetInstance(log)
    yield new_scene()
    vtkOutputWindow.SetInstance(before)
    if log.GetOutput():
        pytest.fail(log.GetOutput(), pytrace=False)


@pytest.fixture
def results(scene, small_model):
    """The state of the PartsGeometryInit panel, with `small_model` and the unseen scan chosen."""
    results = Results(Models(scene))
    results.models.keep(small_model)
    sample_data.add_unseen_scan(scene, 4.0)
    results.follow_scene()
    return results
