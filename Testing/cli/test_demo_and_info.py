import json
import re

import pytest

from appearance_models.cohort.finding import read_cohort
from appearance_models.imaging.metrics import dice
from appearance_models.io.reading import read_segmentation


def test_the_demo_reports_the_dice_of_the_file_that_it_wrote(demo_folder):
    summary = json.loads((demo_folder.parent / "summary.json").read_text())
    scan, truth = read_cohort(demo_folder / "synthetic-unseen")[0].load()
    for found in read_segmentation(demo_folder / "segmentation.seg.nrrd").segments:
        measured = dice(found.on(scan.grid), truth.find(found.label.name).on(scan.grid))
        assert summary["structures"][found.label.name] == pytest.approx(measured) and measured > 0.75


def test_the_demos_page_needs_no_other_file_and_says_synthetic(demo_folder):
    page = (demo_folder / "index.html").read_text(encoding="utf-8")
    addresses = re.findall(r'(?:src|href)="(.{14})', page)
    assert len(addresses) > 8 and set(addresses) == {"data:image/png"} and "synthetic" in page and "too far out" in page


def test_the_demo_does_not_replace_someone_elses_file(command, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    assert command("demo", "-o", tmp_path, "--workers", "1").status == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_info_describes_a_model(command, small_model, small_model_file):
    data = command("info", small_model_file, "--json").data
    assert (data["kind"], data["cases"], data["parts"]) == ("model", 6, len(small_model.parts.points))
    assert data["compactness"] == pytest.approx(small_model.report.compactness)
    assert data["generalisation_mm"] == pytest.approx(small_model.report.generalisation)
    assert re.search(r"left kidney +3 ", command("info", small_model_file).out)
    assert "no prior" in command("info", small_model_file, "--j", "0.3").err


def test_info_goes_by_content_and_counts_modes_at_any_j(command, demo_folder, tmp_path):
    (tmp_path / "renamed.aam").write_bytes((demo_folder / "liver.mpam").read_bytes())
    low, high = (command("info", tmp_path / "renamed.aam", "--j", j, "--json").data["modes"] for j in (0.05, 1))
    assert low < high


@pytest.mark.parametrize(("name", "kind"), [("a.mpam", "multimodal prior"), ("a.aam", "parts-and-appearance model")])
def test_info_refuses_a_truncated_file_by_name(command, small_model_file, tmp_path, name, kind):
    (tmp_path / name).write_bytes(small_model_file.read_bytes()[:100_000])
    outcome = command("info", tmp_path / name, "--json")
    assert outcome.status == 2 and f"{name}: is damaged, or is no {kind} file" in outcome.data["error"]
