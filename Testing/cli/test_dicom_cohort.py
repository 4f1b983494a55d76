"""The commands on DICOM series whose segmentations are DICOM SEG."""

import csv
from unittest import mock

import highdicom
import numpy as np
import pytest
from pydicom.sr.codedict import codes

from appearance_models.inspection.edits import segment_dice
from appearance_models.io.reading import read_segmentation
from appearance_models.samples.torso import sample_case
from appearance_models.segmentation.settings import TrainingSettings
from odd_inputs import mr_slice, saved, write_slices

pytestmark = pytest.mark.filterwarnings("ignore:::highdicom")


def write_case(folder, index, skip):
    scan, truth = sample_case(index, 7.0).load()
    scan = scan.reoriented(np.eye(3)[::-1])
    steps, slices = scan.grid.affine[:3, :3] / 7.0, []
    for number, pixels in enumerate(scan.array):
        dataset = mr_slice(scan.grid.to_world(np.array([number, 0, 0])), steps[:, ::-1])
        dataset.Modality, dataset.PixelSpacing, dataset.SliceThickness = "CT", [7, 7], 7
        dataset.set_pixel_data(np.rint(pixels).astype(np.int16), "MONOCHROME2", 16)
        slices.append(dataset)
    write_slices(folder / "images" / f"p{index}", slices)
    mask = truth.find("liver").on(scan.grid)
    mask[int(np.median(np.nonzero(mask)[0]))] &= not skip
    liver = highdicom.seg.SegmentDescription(1, "Liver", codes.SCT.Organ, codes.SCT.Liver, "MANUAL")
    drawn = highdicom.seg.Segmentation(slices, mask, "BINARY", [liver], "1.8", 1, "1.8.1", 1, *"abcd")
    saved(drawn, folder / "labels" / f"p{index}.dcm")
    return truth.find("liver")


def test_train_inspect_refine_and_audit(command, tmp_path):
    cohort, model, quick = tmp_path / "cohort", tmp_path / "liver.aam", ("--workers", 1, "--json")
    for name in ("images", "labels"):
        (cohort / name).mkdir(parents=True)
    truths = [write_case(cohort, index, skip=index == 3) for index in range(6)]
    assert command("train", cohort, "--effort", 0.01, "--control-points", 80, "-o", model, *quick).status == 0
    pair = cohort / "images" / "p3", cohort / "labels" / "p3.dcm"
    assert command("inspect", model, *pair, "-o", tmp_path / "a", *quick).data["regions"][0]["kind"] == "skipped slice"

    assert command("refine", model, cohort, "-o", tmp_path / "b", *quick).status == 0
    [mended] = read_segmentation(tmp_path / "b" / "p3.seg.nrrd").segments
    assert mended.label.name == "Liver" and segment_dice(mended, truths[3]) > 0.99

    with mock.patch("appearance_models.inspection.audit._BRIEF", TrainingSettings(control_points=80, effort=0.01)):
        assert command("audit", cohort, "-o", tmp_path / "c", *quick).status == 0
    rows = csv.DictReader((tmp_path / "c" / "ranking.csv").read_text("utf-8-sig").splitlines())
    assert [row["case"] for row in rows if row["doubtful"]] == ["p3"]
