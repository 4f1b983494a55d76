"""Results into nodes. Arguments are in LPS world millimetres; each ``write_`` replaces what its node held."""

from collections.abc import Mapping, Sequence

import numpy as np
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData, vtkTable

from ..imaging.affine import LPS_RAS
from ..imaging.grid import Grid
from ..imaging.segmentation import Segment, Segmentation
from ..imaging.surface import Surface
from ..imaging.volume import Scan, Volume
from .frames import flipped, ijk_to_ras, vtk_image, vtk_matrix, vtk_points
from .inputs import MODALITY

Tags = Mapping[str, Mapping[str, str]]  # By the name of the segment that is to carry them.


def add_scan(
    scene: slicer.vtkMRMLScene, volume: Volume, name: str, node_class: str = "vtkMRMLScalarVolumeNode"
) -> slicer.vtkMRMLScalarVolumeNode:
    node = scene.AddNewNodeByClass(node_class, scene.GenerateUniqueName(name))
    node.SetAttribute(MODALITY, volume.modality if isinstance(volume, Scan) else None)
    write_voxels(node, volume)
    return node


def write_voxels(node: slicer.vtkMRMLScalarVolumeNode, volume: Volume) -> None:
    node.SetIJKToRASMatrix(ijk_to_ras(volume.grid))
    node.SetAndObserveImageData(vtk_image(volume.array))
    node.CreateDefaultDisplayNodes()


def add_segmentation(
    scan: slicer.vtkMRMLScalarVolumeNode, segments: Sequence[Segment], name: str = "", tags: Tags | None = None
) -> slicer.vtkMRMLSegmentationNode:
    """A new segmentation of `scan`, by default named after it."""
    scene = scan.GetScene()
    name = scene.GenerateUniqueName(name or f"{scan.GetName()} segmentation")
    node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode", name)
    add_segments(node, segments, scan, tags)
    return node


def write_surface(node: slicer.vtkMRMLModelNode, surface: Surface, normals: np.ndarray | None = None) -> None:
    """The model also shows where it crosses the slices. It is shaded by `normals` (V, 3), by default the surface's."""
    _write_mesh(node, surface.moved(LPS_RAS).to_polydata(flipped(surface.normals if normals is None else normals)))


def write_lines(node: slicer.vtkMRMLModelNode, points: np.ndarray, pairs: np.ndarray) -> None:
    """A line between each pair (M, 2) of the points (N, 3)."""
    lines, mesh = vtkCellArray(), vtkPolyData()
    lines.SetData(2, numpy_to_vtk(pairs.astype(np.int64).ravel(), deep=True))
    mesh.SetPoints(vtk_points(flipped(points)))
    mesh.SetLines(lines)
    _write_mesh(node, mesh)


def write_scalars(node: slicer.vtkMRMLModelNode, name: str, values: np.ndarray, per_cell: bool = False) -> None:
    """One value (N,) for each point of a model, or for each of its cells."""
    array = numpy_to_vtk(values.astype(np.float32), deep=True)
    array.SetName(name)
    mesh = node.GetMesh()
    (mesh.GetCellData() if per_cell else mesh.GetPointData()).AddArray(array)
    mesh.Modified()


def write_points(node: slicer.vtkMRMLMarkupsNode, points: np.ndarray, labels: Sequence[str]) -> None:
    """Control points (N, 3). Those that exist are moved, so one that is being dragged stays in the user's hand."""
    node.CreateDefaultDisplayNodes()
    with slicer.util.NodeModify(node):
        node.SetControlPointPositionsWorld(vtk_points(flipped(points)))
        for index, label in enumerate(labels):
            node.SetNthControlPointLabel(index, label)


def write_transform(node: slicer.vtkMRMLTransformNode, matrix: np.ndarray) -> None:
    """`matrix` (4, 4) moves the nodes that are put under the transform."""
    node.SetMatrixTransformToParent(vtk_matrix(LPS_RAS @ matrix @ LPS_RAS))


def add_segments(
    node: slicer.vtkMRMLSegmentationNode,
    segments: Sequence[Segment],
    scan: slicer.vtkMRMLScalarVolumeNode,
    tags: Tags | None = None,
) -> list[str]:
    """Add segments of `scan` to a segmentation that has no parent transform, and return their IDs.

    The node's other segments stay as they are.
    """
    node.CreateDefaultDisplayNodes()
    node.SetReferenceImageGeometryParameterFromVolumeNode(scan)
    segmentation, ids = node.GetSegmentation(), []
    with slicer.util.NodeModify(node):
        for segment, labelmap in zip(segments, _labelmaps(segments), strict=True):
            added = slicer.vtkSegment()
            added.SetName(segment.label.name)
            added.SetColor(*segment.label.color)
            added.SetLabelValue(segment.label.value)
            for tag, value in {**segment.tags, **(tags or {}).get(segment.label.name, {})}.items():
                added.SetTag(tag, value)
            added.AddRepresentation("Binary labelmap", labelmap)
            segmentation.AddSegment(added, "" if segmentation.GetSegment(segment.identifier) else segment.identifier)
            ids.append(segmentation.GetSegmentIdBySegment(added))
    return ids


def set_reference_grid(node: slicer.vtkMRMLSegmentationNode, grid: Grid) -> None:
    """The voxels that Segment Editor draws on."""
    extent = [bound for count in grid.shape[::-1] for bound in (0, count - 1)]
    geometry = slicer.vtkSegmentationConverter.SerializeImageGeometry(ijk_to_ras(grid), extent)
    node.GetSegmentation().SetConversionParameter("Reference image geometry", geometry)


def write_table(node: slicer.vtkMRMLTableNode, columns: Mapping[str, Sequence | np.ndarray]) -> None:
    """Columns of equal length, each of numbers or of text."""
    table = vtkTable()
    for name, values in columns.items():
        if np.asarray(values).dtype.kind == "U":
            column = vtkStringArray()
            for value in values:
                column.InsertNextValue(value)
        else:
            column = numpy_to_vtk(np.asarray(values, float), deep=True)
        column.SetName(name)
        table.AddColumn(column)
    with slicer.util.NodeModify(node):
        node.SetAndObserveTable(table)
        node.SetUseColumnTitleAsColumnHeader(True)
        node.SetLocked(True)


def _write_mesh(node: slicer.vtkMRMLModelNode, mesh: vtkPolyData) -> None:
    node.SetAndObserveMesh(mesh)
    if node.GetDisplayNode() is None:
        node.CreateDefaultDisplayNodes()
        node.GetDisplayNode().SetVisibility2D(True)
        node.GetDisplayNode().SetSliceIntersectionThickness(3)


def _labelmaps(segments: Sequence[Segment]) -> list[slicer.vtkOrientedImageData]:
    """One layer for all if they fit in it, or else one each. Slicer's own merging would renumber the labels."""
    if sum(segment.voxel_count > 0 for segment in segments) > 1:
        extent = Segmentation(tuple(segments), segments[0].mask.grid).union().mask.grid
        shared = Segmentation(tuple(segments), extent).label_map()
        if all(np.count_nonzero(shared.array == segment.label.value) == segment.voxel_count for segment in segments):
            return [_labelmap(shared)] * len(segments)
    return [_labelmap(Segmentation((segment,), segment.mask.grid).label_map()) for segment in segments]


def _labelmap(labels: Volume) -> slicer.vtkOrientedImageData:
    image = slicer.vtkOrientedImageData()
    if labels.array.size:
        image.ShallowCopy(vtk_image(labels.array))
    image.SetImageToWorldMatrix(ijk_to_ras(labels.grid))
    return image
