"""Nodes into scans and segmentations, in LPS world millimetres. Reading never changes a node."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import slicer
from vtkmodules.vtkCommonCore import reference
from vtkmodules.vtkCommonDataModel import vtkPointSet
from vtkmodules.vtkCommonMath import vtkMatrix4x4

from ..errors import InputError
from ..imaging.cleaning import check_on_scan, clean_label_map, clean_scan
from ..imaging.grid import Grid
from ..imaging.segmentation import Label, Segment, Segmentation, distinct_color
from ..imaging.volume import Scan, Volume
from ..io.meshes import clean_surface, segmentation_from_surface
from .cache import cached
from .frames import flipped, image_array, image_grid, linear_to_world, points_in_world, volume_in_world

LABELMAP, SURFACE = "Binary labelmap", "Closed surface"
_TAGS = ("TerminologyEntry", "Segmentation.Status")
MODALITY = "AppearanceModels.Modality"  # On a scan that this extension has read from a file.


def read_scan(node: slicer.vtkMRMLScalarVolumeNode) -> Scan:
    """The cleaned scan. It may share its voxels with the node."""
    scan, hierarchy = (
        volume_in_world(clean_scan(_voxels(node), node.GetName()), node),
        node.GetScene().GetSubjectHierarchyNode(),
    )
    item = hierarchy.GetItemByDataNode(node)
    return Scan(
        scan.array,
        scan.grid,
        (item and hierarchy.GetItemAttribute(item, "DICOM.Modality")) or node.GetAttribute(MODALITY) or "",
    )


def read_segmentation(node: slicer.vtkMRMLDisplayableNode, scan: Grid, model_name: str = "") -> Segmentation:
    """The segments of a segmentation, label map or model that belongs to a scan on the grid `scan`.

    A model gives one segment, which is called `model_name` or else as the node is.
    """
    segmentation = _chosen_segments(node, list(segment_labels(node)), scan)
    if model_name and node.IsA("vtkMRMLModelNode"):
        (segment,) = segmentation.segments
        return Segmentation((replace(segment, label=replace(segment.label, name=model_name)),), scan)
    return segmentation


def read_segment(node: slicer.vtkMRMLDisplayableNode, ids: Sequence[str], scan: Grid) -> Segment:
    """The union of the segments with these keys of `segment_labels`. It must not be empty."""
    segmentation = _chosen_segments(node, ids, scan)
    if not any(segment.voxel_count for segment in segmentation.segments):
        names = " + ".join(segment.label.name for segment in segmentation.segments)
        raise InputError(f"{node.GetName()}: the segment {names!r} is empty. Draw it, or choose another.")
    return segmentation.union()


def read_points(node: slicer.vtkMRMLMarkupsNode) -> np.ndarray:
    """The control points (N, 3)."""
    return flipped(slicer.util.arrayFromMarkupsControlPoints(node, world=True))


def segment_labels(node: slicer.vtkMRMLDisplayableNode) -> dict[str, Label]:
    """By segment ID, or else by label value. It is quick enough for every refresh of a panel."""
    if node.IsA("vtkMRMLSegmentationNode"):
        return dict(_segmentation_labels(node.GetSegmentation()))
    if node.IsA("vtkMRMLModelNode"):
        return {"1": Label(node.GetName(), 1, distinct_color(1))}
    time = node.GetImageData().GetMTime() if node.GetImageData() else 0
    drawn = cached(
        node, "labels", time, lambda: [each.label for each in clean_label_map(_voxels(node), node.GetName()).segments]
    )
    named = _table_labels(node)
    return {str(label.value): named.get(label.value, label) for label in drawn}


def reference_grid(node: slicer.vtkMRMLDisplayableNode) -> Grid | None:
    """The grid of a volume, or the one that a segmentation was drawn on, before any parent transform."""
    image, matrix = slicer.vtkOrientedImageData(), vtkMatrix4x4()
    if node.IsA("vtkMRMLVolumeNode") and node.GetImageData():
        node.GetIJKToRASMatrix(matrix)
        return image_grid(node.GetImageData(), matrix)
    if node.IsA("vtkMRMLSegmentationNode"):
        geometry = node.GetSegmentation().GetConversionParameter("Reference image geometry")
        if slicer.vtkSegmentationConverter.DeserializeImageGeometry(geometry, image, False):
            image.GetImageToWorldMatrix(matrix)
            return image_grid(image, matrix)
    return None


def version_of(node: slicer.vtkMRMLDisplayableNode) -> list:
    """Changes with a node's voxels or mesh and its place, and with its segments' names and colours."""
    grid, parent = reference_grid(node), node.GetParentTransformNode()
    if node.IsA("vtkMRMLSegmentationNode"):
        segmentation, labels = node.GetSegmentation(), segment_labels(node)
        kind = segmentation.GetSourceRepresentationName()
        content = [segmentation.GetSegment(each).GetRepresentation(kind) for each in labels]
    else:
        labels, content = {}, [node.GetMesh() if node.IsA("vtkMRMLModelNode") else node.GetImageData()]
    place = [grid.affine.tolist() if grid else None, parent and (parent.GetID(), parent.GetTransformToWorldMTime())]
    return [node.GetID(), labels, [each.GetMTime() for each in content if each], place]


def _voxels(node: slicer.vtkMRMLVolumeNode) -> Volume:
    grid = reference_grid(node)
    if grid is None or node.GetImageData().GetPointData().GetScalars() is None:
        raise InputError(f"{node.GetName()}: holds no image. Choose another volume.")
    return Volume(image_array(node.GetImageData()), grid)


def _chosen_segments(node: slicer.vtkMRMLDisplayableNode, ids: Sequence[str], scan: Grid) -> Segmentation:
    labels = segment_labels(node)
    if node.IsA("vtkMRMLSegmentationNode"):
        sources = {each: node.GetSegmentation().GetSegment(each) for each in ids}
        segments = [
            replace(_segment(node, source, labels[each], scan), identifier=each, tags=_tags(source))
            for each, source in sources.items()
        ]
    elif node.IsA("vtkMRMLModelNode"):
        segments = [_filled(node.GetMesh(), node, labels[each], scan) for each in ids]
    else:
        drawn = clean_label_map(_voxels(node), node.GetName(), _table_labels(node)).segments
        segments = [_segment_in_world(segment, node) for segment in drawn if str(segment.label.value) in ids]
    if segments:
        check_on_scan(Segmentation(tuple(segments), segments[0].mask.grid), scan, node.GetName())
    return Segmentation(tuple(segments), scan)


def _table_labels(node: slicer.vtkMRMLVolumeNode) -> dict[int, Label]:
    """From the label map's own colour table. Slicer's built-in tables would call any first label "tissue"."""
    table = node.GetDisplayNode().GetColorNode() if node.GetDisplayNode() else None
    if table is None or table.GetSingletonTag() or not table.IsA("vtkMRMLColorTableNode"):
        return {}
    return {
        value: Label(table.GetColorName(value), value, table.GetLookupTable().GetTableValue(value)[:3])
        for value in range(1, table.GetNumberOfColors())
        if table.GetColorDefined(value) and table.GetColorName(value)
    }


def _segmentation_labels(segmentation: slicer.vtkSegmentation) -> Iterator[tuple[str, Label]]:
    """Each layer counts its label values from 1, so a value that is taken gives way to a new one."""
    sources = {each: segmentation.GetSegment(each) for each in segmentation.GetSegmentIDs()}
    values = [source.GetLabelValue() for source in sources.values()]
    for index, (each, source) in enumerate(sources.items()):
        if values[index] in values[:index]:
            values[index] = max(values) + 1
        yield each, Label(source.GetName(), values[index], source.GetColor())


def _tags(source: slicer.vtkSegment) -> dict[str, str]:
    """Those that Python can ask for: Slicer's own."""
    value = reference("")
    return {name: value.get() for name in _TAGS if source.GetTag(name, value)}


def _segment(node: slicer.vtkMRMLSegmentationNode, source: slicer.vtkSegment, label: Label, scan: Grid) -> Segment:
    has_voxels = node.GetSegmentation().GetSourceRepresentationName() != SURFACE
    image = source.GetRepresentation(LABELMAP) if has_voxels else None
    if image is not None and not image.IsEmpty() and image.GetPointData().GetScalars():
        matrix = vtkMatrix4x4()
        image.GetImageToWorldMatrix(matrix)
        mask = Volume(image_array(image) == source.GetLabelValue(), image_grid(image, matrix))
        return _segment_in_world(Segment.from_mask(label, mask), node)
    mesh = source.GetRepresentation(SURFACE)
    if image is None and mesh is not None and mesh.GetNumberOfPoints():
        return _filled(mesh, node, label, scan)
    return Segment(label, Volume(np.zeros((0, 0, 0), bool), scan.cropped((slice(0, 0),) * 3)))


def _segment_in_world(segment: Segment, node: slicer.vtkMRMLTransformableNode) -> Segment:
    if not segment.voxel_count:
        return segment
    if (matrix := linear_to_world(node)) is not None:
        return replace(segment, mask=segment.mask.moved(matrix))
    warped = volume_in_world(segment.mask.padded(1), node)
    return Segment.from_mask(segment.label, Volume(warped.array >= 0.5, warped.grid))


def _filled(mesh: vtkPointSet | None, node: slicer.vtkMRMLTransformableNode, label: Label, scan: Grid) -> Segment:
    if mesh is None:
        raise InputError(f"{node.GetName()}: holds no surface. Choose another model.")
    surface = clean_surface(mesh, node.GetName())
    surface = surface.with_vertices(points_in_world(flipped(surface.vertices), node))
    return segmentation_from_surface(surface, label, node.GetName(), scan).segments[0]
