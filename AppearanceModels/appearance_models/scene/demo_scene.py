"""The demo's results as a scene that opens in Slicer, with or without this extension."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from ..imaging.affine import LPS_RAS, compose, transform
from ..io.atomic import replacing
from ..io.markups import write_points
from ..io.surface_writing import write_surface
from ..reports.pictures import suspicion_colors
from ..samples.anatomy import RIGHT_KIDNEY
from ..samples.demo import LEAK, SEGMENTATION, UNSEEN, UNSEEN_INDEX, Demonstration
from ..samples.torso import sample_case

_ASIDE = [290, 0, 0]  # Millimetres in LPS from the inspected liver to the prior's, which stands beside the scan.
_TO_CAMERA = np.array([0, 780, 120])  # In RAS.
_USER_TABLE = 13  # vtkMRMLColorTableNode.User
_STORAGE = {"Volume": "VolumeArchetypeStorage", "MarkupsFiducial": "MarkupsJsonStorage"}
_SLICES = {  # Each view's colour, and its right, up and normal in RAS.
    "Red": ((0.95, 0.29, 0.2), ((-1, 0, 0), (0, 1, 0), (0, 0, 1))),
    "Green": ((0.43, 0.69, 0.29), ((-1, 0, 0), (0, 0, 1), (0, 1, 0))),
    "Yellow": ((0.93, 0.84, 0.3), ((0, -1, 0), (0, 0, 1), (-1, 0, 0))),
}


def write_scene(shown: Demonstration, path: Path) -> None:
    """The scene refers to files beside it. Those that `demonstrate` has not written are written here."""
    scene, folder = ElementTree.Element("MRML", version="Slicer4.4.0"), path.parent
    _add_scan(scene, transform(LPS_RAS, shown.truth.union([RIGHT_KIDNEY.name]).mask.grid.centre))
    _add(scene, "Segmentation", "segmentation", SEGMENTATION, {"Opacity2DFill": 0.25})
    _add(scene, "Segmentation", "true labels with a planted leak", LEAK, {"visibility": "false"})

    match = shown.result.fitting.location.match
    write_points(folder / "parts.mrk.json", match.points[match.seen], [str(n + 1) for n in np.flatnonzero(match.seen)])
    _add(scene, "MarkupsFiducial", "parts", "parts.mrk.json", {"glyphScale": 2, "pointLabelsVisibility": "false"})

    _add_maps(scene, shown, folder)
    ElementTree.indent(scene)
    with replacing(path) as scratch:
        ElementTree.ElementTree(scene).write(scratch, "utf-8", xml_declaration=True, short_empty_elements=False)


def _add_scan(scene: ElementTree.Element, point: np.ndarray) -> None:
    """The scan, with the three slices through an RAS `point`."""
    name = sample_case(UNSEEN_INDEX).name
    display = {"colorNodeID": "vtkMRMLColorTableNodeGrey", "autoWindowLevel": 0, "window": 500, "level": 20}
    scan = _add(scene, "Volume", name, f"{UNSEEN}/images/{name}.nrrd", display)
    for view, (color, axes) in _SLICES.items():
        place = compose(np.transpose(axes), (point @ axes[2]) * np.array(axes[2])).ravel()
        layout = {"singletonTag": view, "layoutName": view, "layoutLabel": view[0], "layoutColor": color}
        _node(scene, "Slice", **layout, sliceToRAS=place, fieldOfView=[360, 260, 1], dimensions=[720, 520, 1])
        _node(scene, "SliceComposite", singletonTag=view, layoutName=view, references=f"backgroundVolume:{scan};")


def _add_maps(scene: ElementTree.Element, shown: Demonstration, folder: Path) -> None:
    """The suspicion map in its place and the prior's modes beside it, with the 3D view on both."""
    prior, surface = shown.prior, shown.inspection.surface
    write_surface(surface, {"Suspicion": shown.inspection.suspicion}, folder / "suspicion.vtp")
    display = _colouring(scene, "Suspicion", suspicion_colors(np.linspace(0, 1, 32)), (0, 1))
    _add(scene, "Model", "liver with the leak", "suspicion.vtp", display | {"visibility2D": "true"})

    reference = prior.reference.moved(compose(np.eye(3), surface.centre - prior.reference.centre + _ASIDE))
    write_surface(reference, {"Mode": prior.probabilities().argmax(axis=1)}, folder / "modes.vtp")
    colors = np.array([mode.color for mode in prior.modes])
    _add(scene, "Model", "liver prior", "modes.vtp", _colouring(scene, "Mode", colors, (-0.5, len(colors) - 0.5)))

    middle, view = transform(LPS_RAS, (surface.centre + reference.centre) / 2), {"singletonTag": 1, "layoutLabel": 1}
    _node(scene, "View", **view, layoutName=1, boxVisible="false", axisLabelsVisible="false")
    _node(scene, "Camera", **view, focalPoint=middle, position=middle + _TO_CAMERA, viewUp=[0, 0, 1])


def _colouring(
    scene: ElementTree.Element, scalars: str, colors: np.ndarray, span: tuple[float, float]
) -> dict[str, object]:
    """Add a colour table (N, 3), and return what a model's display node needs to show its scalars with it."""
    entries = " ".join(f"{index} '{index}' {red} {green} {blue} 1" for index, (red, green, blue) in enumerate(colors))
    table = _node(scene, "ColorTable", name=scalars, type=_USER_TABLE, numcolors=len(colors), colors=entries)
    return {
        "colorNodeID": table,
        "scalarVisibility": "true",
        "activeScalarName": scalars,
        "scalarRangeFlag": "UseManual",
        "scalarRange": span,
    }


def _add(scene: ElementTree.Element, tag: str, name: str, file: str, display: dict[str, object]) -> str:
    """A node with its storage and display nodes."""
    storage, shown = (
        _node(scene, _STORAGE.get(tag, f"{tag}Storage"), fileName=file),
        _node(scene, f"{tag}Display", **display),
    )
    return _node(scene, tag, name=name, references=f"display:{shown};storage:{storage};")


def _node(scene: ElementTree.Element, tag: str, **attributes: object) -> str:
    """Add a node and return its identifier."""
    identifier = f"vtkMRML{tag}Node{attributes.get('singletonTag', len(scene) + 1)}"
    texts = {key: " ".join(map(str, np.atleast_1d(np.asarray(value)))) for key, value in attributes.items()}
    ElementTree.SubElement(scene, tag, {"id": identifier} | texts)
    return identifier
