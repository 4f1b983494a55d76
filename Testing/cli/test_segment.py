import csv
import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk

import appearance_models
from appearance_models.imaging.metrics import dice
from appearance_models.imaging.volume import Volume
from appearance_models.io.reading import read_scan, read_segmentation
from appearance_models.io.writing import write_volume
from appearance_models.runtime.progress import finish
from appearance_models.segmentation.export import SegmentJob, segment_all
from appearance_models.segmentation.settings import SegmentSettings
from odd_inputs import write_dicom

QUICK = ("--stage", "start", "--workers", "1")
NAMES = ["liver", "right kidney", "left kidney"]


@pytest.fixture
def image(unseen_cohort, tmp_path):
    return Path(shutil.copy(unseen_cohort / "images" / "synthetic-20.nrrd", tmp_path / "scan é.nrrd"))


@pytest.fixture
def scans(small_cases, tmp_path):
    for name, case in zip(["=1+1", "b 肝"], small_cases, strict=False):
        write_volume(case.scan, tmp_path / "scans" / f"{name}.NII.GZ")
    return tmp_path / "scans"


def blank(case):
    return Volume(np.zeros_like(case.scan.array), case.scan.grid)


def written(folder):
    return sorted(path.name for path in folder.iterdir() if path.name != ".records")


def test_a_seg_nrrd_has_the_named_segments_and_their_probabilities(
    command, small_model_file, image, unseen_case, tmp_path
):
    outcome = command("segment", small_model_file, image, "-o", tmp_path / "a.seg.nrrd", "--probabilities", "--json")
    assert (outcome.status, outcome.err) == (0, "")
    found, grid = read_segmentation(tmp_path / "a.seg.nrrd"), unseen_case.scan.grid
    assert [each.label.name for each in found.segments] == NAMES and found.grid.matches(grid)
    for segment, truth, figures, path in zip(
        found.segments,
        unseen_case.segmentation.segments,
        outcome.data["structures"],
        outcome.data["probabilities"],
        strict=True,
    ):
        assert dice(segment.on(grid), truth.on(grid)) > 0.9
        assert figures["volume_ml"] == pytest.approx(segment.volume / 1000)
        assert dice(read_scan(Path(path)).resampled(grid, outside=0).array > 0.5, segment.on(grid)) > 0.97


def test_a_label_map_has_the_training_values_on_the_inputs_grid(command, small_model_file, image, tmp_path):
    outcome = command("segment", small_model_file, image, "-o", tmp_path / "a.nii.gz", *QUICK)
    labels, scan = sitk.ReadImage(tmp_path / "a.nii.gz"), sitk.ReadImage(image)
    assert labels.IsSameImageGeometryAs(scan) and set(np.unique(sitk.GetArrayViewFromImage(labels))) == {0, 1, 2, 3}
    assert "right kidney" in outcome.out and "Finding the parts" in outcome.err


def test_a_tilted_dicom_series_with_uneven_slices_is_right(command, small_model_file, unseen_case, tmp_path):
    heights = [*range(-100, 0, 3), *range(0, 101, 5)]
    origins = [(-160, -130 + z / 4, z) for z in heights]
    series = write_dicom(tmp_path / "série", origins, shape=(130, 320), value=unseen_case.scan.sample)
    assert command("segment", small_model_file, series, "-o", tmp_path / "a.nii.gz").status == 0
    grid, found = unseen_case.scan.grid, read_segmentation(tmp_path / "a.nii.gz")
    assert found.grid.matches(read_scan(series).grid)
    assert dice(found.find("1").on(grid), unseen_case.segmentation.find("liver").on(grid)) > 0.95


def test_a_blank_scan_is_not_found_and_nothing_is_written(command, small_model_file, unseen_case, tmp_path):
    write_volume(blank(unseen_case), tmp_path / "blank.nrrd")
    outcome = command("segment", small_model_file, tmp_path / "blank.nrrd", "-o", tmp_path / "a.nrrd", "--json")
    assert (outcome.status, outcome.data["found"], written(tmp_path)) == (3, False, ["blank.nrrd"])
    assert "blank" in outcome.data["reason"]


def test_bad_input_gets_one_line_and_changes_nothing(command, small_model_file, image, scans, tmp_path):
    before, output = image.read_bytes(), tmp_path / "a.nrrd"
    for argv, cause in [
        ((small_model_file, image, "-o", image), "also an input"),
        ((small_model_file, scans, "-o", scans), "also an input"),
        ((small_model_file, scans, "-o", output), "Name a folder"),
        ((small_model_file, scans, "-o", tmp_path / "out", "--workers", "0"), "1 or more"),
        ((small_model_file, image, "-o", tmp_path / "a.png"), "End its name in"),
        ((small_model_file, tmp_path / "absent.nii", "-o", output), "absent.nii: cannot be read"),
        ((image, small_model_file, "-o", output), "no parts-and-appearance model file"),
    ]:
        outcome = command("segment", *argv)
        assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1) and cause in outcome.err
    assert image.read_bytes() == before and written(tmp_path) == [image.name, "scans"]


def test_a_batch_goes_on_past_bad_cases_and_lists_them(command, small_model_file, scans, unseen_case, tmp_path):
    (scans / "a cut.nii.gz").write_bytes((scans / "b 肝.NII.GZ").read_bytes()[:9000])
    write_volume(blank(unseen_case), scans / "a blank.nrrd")
    outcome = command("segment", small_model_file, scans, "-o", tmp_path / "out", "--json", *QUICK)
    assert (outcome.status, outcome.data["failed"], outcome.data["not_found"]) == (2, ["a cut"], ["a blank"])
    assert written(tmp_path / "out") == ["=1+1.seg.nrrd", "b 肝.seg.nrrd", "results.csv"]
    rows = list(csv.DictReader((tmp_path / "out" / "results.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [row["case"] for row in rows] == ["'=1+1", "a blank", "a cut", "b 肝"] and "truncated" in rows[2]["message"]
    liver = read_segmentation(tmp_path / "out" / "b 肝.seg.nrrd").find("liver")
    assert float(rows[3]["liver (ml)"]) == pytest.approx(liver.volume / 1000, rel=1e-4)


class TestResuming:
    @pytest.fixture
    def run(self, small_model, scans, tmp_path):
        def resumed(model=small_model, start="parts"):
            outcomes = finish(segment_all(SegmentJob(model, SegmentSettings(start, "start")), scans, tmp_path / "out"))
            return [each.resumed for each in outcomes]

        return resumed

    def test_only_unfinished_cases_are_done(self, run, small_model, scans, tmp_path):
        steps = segment_all(SegmentJob(small_model, SegmentSettings(stage="start")), scans, tmp_path / "out")
        next(progress for progress in steps if progress.done == 1)
        steps.close()
        assert [run(), run()] == [[True, False], [True, True]]

    def test_another_scan_model_or_setting_is_done_again(self, run, small_model, scans, unseen_case):
        run()
        before = (scans / "=1+1.NII.GZ").stat()
        write_volume(unseen_case.scan, scans / "=1+1.NII.GZ")
        os.utime(scans / "=1+1.NII.GZ", ns=(before.st_atime_ns, before.st_mtime_ns))
        assert run() == [False, True]
        assert run(start="correlation") == [False, False]
        assert run(small_model.with_parts(appearance_models.TrainingSettings(parts=9)), "correlation") == [False, False]

    def test_a_missing_result_is_done_again_and_an_edited_one_stays(self, run, tmp_path):
        run()
        (tmp_path / "out" / "=1+1.seg.nrrd").unlink()
        (tmp_path / "out" / "b 肝.seg.nrrd").write_text("edited")
        assert run(start="correlation") == [False, True]
        assert (tmp_path / "out" / "b 肝.seg.nrrd").read_text() == "edited"
        assert "b 肝,edited," in (tmp_path / "out" / "results.csv").read_text("utf-8")

    def test_another_version_of_the_code_does_all_again(self, run, monkeypatch):
        run()
        monkeypatch.setattr("appearance_models.runtime.digests._code", lambda: b"other")
        assert run() == [False, False]

    def test_a_result_of_the_first_release_is_known_as_ours(self, run, tmp_path):
        (records := tmp_path / "out" / ".records").mkdir(parents=True)
        (tmp_path / "out" / "=1+1.seg.nrrd").write_text("old")
        with zipfile.ZipFile(records / "=1+1.record", "w") as record:
            files = {"=1+1.seg.nrrd": hashlib.sha256(b"old").hexdigest()}
            record.writestr("manifest.json", json.dumps({"content": {"files": files}}))
        assert run() == [False, False]

    def test_no_stale_result_stays_for_a_case_that_now_fails(self, run, scans, unseen_case, tmp_path):
        run()
        write_volume(blank(unseen_case), scans / "=1+1.NII.GZ")
        (scans / "b 肝.NII.GZ").write_bytes(b"")
        run()
        assert written(tmp_path / "out") == ["replaced", "results.csv"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_a_batch_leaves_no_traceback_process_or_partial_file(small_model_file, small_cohort, tmp_path, stop):
    argv = [
        sys.executable,
        "-m",
        "appearance_models",
        "segment",
        small_model_file,
        small_cohort,
        "-o",
        tmp_path,
        "--workers",
        "2",
    ]
    with subprocess.Popen(
        argv,
        cwd=Path(appearance_models.__file__).parents[1],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits it ignored.
    ) as process:
        assert process.stderr.readline() == "Segmenting\n"
        while process.poll() is None and not list(tmp_path.glob("*.nrrd")):
            time.sleep(0.01)
        process.send_signal(stop)
        assert process.stderr.read() == "error: interrupted. Finished files are kept.\n"  # Workers hold this pipe too.
    assert process.returncode == 130 and not list(tmp_path.rglob(".~*"))
