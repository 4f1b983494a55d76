"""DICOM SEG as highdicom writes it, and RTSTRUCT contours of shapes whose voxels are known."""

import highdicom
import numpy as np
import pydicom
import pytest
from pydicom.sr.codedict import codes

from appearance_models.imaging.affine import compose
from appearance_models.io.reading import read_scan, read_segmentation
from odd_inputs import LINEAR_PARTS, cause, dicom_object, item, mr_slice, saved, slice_grid, write_slices

pytestmark = pytest.mark.filterwarnings("ignore:::highdicom")
SERIES = {  # The slices' origins and axes.
    "axial": ([(10, 20, 3 * z) for z in range(8)], np.eye(3)),
    "tilted": ([(10, 20 + z, 3 * z) for z in range(8)], np.eye(3)),
    "oblique": ([LINEAR_PARTS["oblique"] @ (10, 20, 2.5 * z) for z in range(8)], LINEAR_PARTS["oblique"]),
    "uneven": ([(10, 20, z) for z in (0, 1, 2, 3, 6, 9, 12, 15)], np.eye(3)),
}
MASKS = np.zeros((8, 13, 15, 2), bool)
MASKS[[1, 2, 4, 5, 6], 2:11, 3:13, 0] = MASKS[5, 1:4, 1:6, 1] = True  # Two pieces, and one slice that overlaps them.
MASKS[:, 5:8, 6:9, 0] = False


def series(folder, name):
    origins, axes = SERIES[name]
    slices = [mr_slice(origin, axes) for origin in origins]
    return slices, read_scan(write_slices(folder / "series", slices)).grid


def on_slices(segment, name):
    """The segment at the pixels of the series' own slices."""
    origins, axes = SERIES[name]
    return np.concatenate([segment.on(slice_grid(origin, axes)) for origin in origins])


def seg(slices, pixels, kind="BINARY", **options):
    descriptions = [
        highdicom.seg.SegmentDescription(number, name, codes.SCT.Organ, code, "MANUAL")
        for number, name, code in ((1, "Liver", codes.SCT.Liver), (2, "Lésion", codes.SCT.Mass))
    ]
    descriptions[0].RecommendedDisplayCIELabValue = list(highdicom.color.CIELabColor(53.24, 80.09, 67.2).value)  # Red.
    dataset = highdicom.seg.Segmentation(slices, pixels, kind, descriptions, "1.8", 1, "1.8.1", 1, *"abcd", **options)
    dataset.SpecificCharacterSet = "ISO_IR 192"
    return dataset


def rtstruct(name):
    def rectangle(index, top, bottom, left, right):
        corners = np.array([(0, top, left), (0, top, right), (0, bottom, right), (0, bottom, left)]) - (0, 0.5, 0.5)
        points = slice_grid(SERIES[name][0][index], SERIES[name][1]).to_world(corners)
        return item(ContourGeometricType="CLOSED_PLANAR", ContourData=points.ravel().round(2).tolist())

    contours = {
        4: [rectangle(index, *sides) for index in (1, 2, 4, 5, 6) for sides in ((2, 11, 3, 13), (5, 8, 6, 9))],
        7: [rectangle(5, 1, 4, 1, 6)],
        9: [item(ContourGeometricType="POINT", ContourData=[12, 22, 1.3])],
    }
    return dicom_object(
        "481.3",
        SpecificCharacterSet="ISO_IR 100",
        StructureSetROISequence=[
            item(ROINumber=n, ROIName=text) for n, text in ((4, "Liver"), (7, "Lésion"), (9, "Iso"))
        ],
        ROIContourSequence=[
            item(ReferencedROINumber=n, ROIDisplayColor=[255, 0, 51 * (n - 4)], ContourSequence=contours[n])
            for n in (9, 7, 4)
        ],
    )


def assert_masks(segments, name, masks=MASKS):
    assert [each.label.name for each in segments] == ["Liver", "Lésion"]
    assert segments[0].label.color == pytest.approx((1, 0, 0), abs=0.01)
    for index, segment in enumerate(segments):
        assert np.array_equal(on_slices(segment, name), masks[..., index])
    thickness = {"oblique": 12.5, "uneven": 11}.get(name, 15)
    assert masks is not MASKS or segments[0].volume == pytest.approx(81 * 2 * thickness, rel=1e-3)


@pytest.mark.parametrize("name", SERIES)
@pytest.mark.parametrize("kind", ["BINARY", "FRACTIONAL"])
def test_a_seg_keeps_names_colours_overlaps_holes_and_gaps(tmp_path, name, kind):
    slices, scan = series(tmp_path, name)
    path = saved(seg(slices, MASKS if kind == "BINARY" else MASKS * 0.4 + 0.3, kind), tmp_path / "a.dcm")
    read = read_segmentation(path, scan=scan)
    assert_masks(read.segments, name)
    assert read.grid is scan and "~SCT^10200004^Liver~" in read.segments[0].tags["TerminologyEntry"]


@pytest.mark.parametrize(
    "syntax", [pydicom.uid.ExplicitVRLittleEndian, pydicom.uid.RLELossless, pydicom.uid.JPEGLSLossless]
)
def test_a_label_map_seg_is_read_without_its_scan(tmp_path, syntax):
    values = np.where(MASKS[..., 1], 2, MASKS[..., 0]).astype(np.uint8)
    dataset = seg(series(tmp_path, "axial")[0], values, "LABELMAP", transfer_syntax_uid=syntax)
    saved(dataset, tmp_path / "a.dcm")
    assert_masks(read_segmentation(tmp_path).segments, "axial", values[..., None] == [1, 2])


@pytest.mark.parametrize("name", SERIES)
def test_an_rtstruct_keeps_names_colours_overlaps_holes_and_gaps(tmp_path, name):
    *segments, point = read_segmentation(
        saved(rtstruct(name), tmp_path / "RS"), scan=series(tmp_path, name)[1]
    ).segments
    assert_masks(segments, name)
    assert (point.label.name, point.label.value, point.voxel_count) == ("Iso", 9, 0)


def test_contours_fill_their_slabs_on_a_finer_or_smaller_scan(tmp_path):
    path, scan = saved(rtstruct("axial"), tmp_path / "a.dcm"), series(tmp_path, "axial")[1]
    finer = type(scan)((15, 24, 6), (scan.affine @ np.diag([1 / 3, 1, 1, 1]))[:, [2, 0, 1, 3]])
    assert_masks(read_segmentation(path, scan=finer).segments[:2], "axial")


def test_what_cannot_be_used_is_refused_by_its_real_name(tmp_path):
    slices, scan = series(tmp_path, "axial")
    path = saved(rtstruct("oblique"), tmp_path / "a.dcm")
    assert "RTSTRUCT is not read without the scan" in cause(read_segmentation, path)
    assert "RTSTRUCT is not read: its contours do not lie in this scan's slices" in cause(
        read_segmentation, path, scan=scan
    )
    assert "is a DICOM MR Image, not a DICOM SEG" in cause(read_segmentation, saved(slices[0], path))
    for dataset in (rtstruct("axial"), seg(slices, MASKS)):
        elsewhere = scan.moved(compose(np.eye(3), np.array([0, 0, 300])))
        assert "outside its scan" in cause(read_segmentation, saved(dataset, path), scan=elsewhere)
    del dataset.PerFrameFunctionalGroupsSequence[0].PlanePositionSequence
    assert "DICOM SEG is not read" in cause(read_segmentation, saved(dataset, path))


@pytest.mark.parametrize("undefined_lengths", [False, True])
def test_a_truncated_file_is_never_read_in_part(tmp_path, undefined_lengths):
    slices, scan = series(tmp_path, "axial")
    for dataset in (rtstruct("axial"), seg(slices, MASKS)):
        for element in dataset.iterall():
            element.is_undefined_length = undefined_lengths and element.VR == "SQ"
        whole = saved(dataset, path := tmp_path / "a.dcm").read_bytes()
        for length in range(400, len(whole) - 8, 53):
            path.write_bytes(whole[:length])
            assert "truncated" in cause(read_segmentation, path, scan=scan)
