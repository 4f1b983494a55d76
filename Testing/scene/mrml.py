"""Real MRML scenes without the application, and nodes to put in them."""

import tempfile
from pathlib import Path

import numpy as np
import slicer
from vtkmodules.vtkCommonCore import VTK_DOUBLE
from vtkmodules.vtkCommonDataModel import vtkImageData

from appearance_models.scene import headless
from appearance_models.scene.frames import image_array


def new_scene():
    home = tempfile.TemporaryDirectory()
    scene, logics = headless.new_scene(Path(home.name))
    cache, transfers = slicer.vtkCacheManager(), slicer.vtkDataIOManager()
    cache.SetRemoteCacheDirectory(f"{home.name}/cache")
    transfers.SetCacheManager(cache)
    scene.SetCacheManager(cache)
    scene.SetDataIOManager(transfers)
    scene.kept = home, logics
    return scene


def reopened(scene, folder):
    """A new scene, read from a bundle of `scene` that has since moved, as if to another machine."""
    saved = folder / "saved.mrb"
    assert scene.WriteToMRB(str(saved))
    moved = folder / "autre machine 场景" / "scene.mrb"
    moved.parent.mkdir()
    saved.replace(moved)
    other = new_scene()
    assert other.ReadFromMRB(str(moved))
    return other


def add_grid_transform(scene, displacement):
    """A warp that moves each RAS point within 200 mm of the origin by ``displacement(points)``."""
    field, steps = vtkImageData(), np.linspace(-200, 200, 21)
    field.SetDimensions(21, 21, 21)
    field.SetOrigin(-200, -200, -200)
    field.SetSpacing(20, 20, 20)
    field.AllocateScalars(VTK_DOUBLE, 3)
    image_array(field)[:] = displacement(np.stack(np.meshgrid(steps, steps, steps, indexing="ij")[::-1], axis=-1))
    warp = slicer.vtkOrientedGridTransform()
    warp.SetDisplacementGridData(field)
    node = scene.AddNewNodeByClass("vtkMRMLGridTransformNode")
    node.SetAndObserveTransformToParent(warp)
    return node


def erase_half(node, key):
    voxels = slicer.util.arrayFromSegmentInternalBinaryLabelmap(node, key)
    half = voxels[: len(voxels) // 2]
    half[half == node.GetSegmentation().GetSegment(key).GetLabelValue()] = 0
    node.GetSegmentation().GetSegment(key).GetRepresentation("Binary labelmap").Modified()
