import pytest
from vtkmodules.vtkCommonCore import vtkOutputWindow, vtkStringOutputWindow

pytest.importorskip("slicer", reason="needs real MRML: install slicer-core")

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
