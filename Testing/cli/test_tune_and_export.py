import csv
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

import appearance_models as am
from prior.phantoms import quick_prior


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_tune_reports_its_best_cell_and_writes_a_prior_at_it(command, phantom_prior, tuned_prior, tmp_path):
    am.save(phantom_prior, tmp_path / "x.mpam")
    data = command("tune", tmp_path / "x.mpam", "-o", tmp_path, "--workers", 1, "--json").data
    assert data["grid"] == tuned_prior.tuning.grid
    assert {key: data[key] for key in ("j", "beta", "error_mm")} == min(data["grid"], key=lambda each: each["error_mm"])
    described = command("info", data["output"], "--json").data
    assert (described["j"], described["settings"]["beta"], described["tuned"]) == (data["j"], data["beta"], True)
    assert len(rows(tmp_path / "tuning.csv")) == len(data["grid"])
    assert command("info", data["output"], "--j", "auto", "--json").data["j"] == data["auto_j"]
    again = command("tune", data["output"], "-o", tmp_path)
    assert again.status == 2 and "is also an input" in again.err


def test_export_writes_the_modes_at_the_given_j(command, phantom_prior, tmp_path):
    am.save(phantom_prior, tmp_path / "x.mpam")
    assert command("export", tmp_path / "x.mpam", "-o", tmp_path, "--j", 0.8, "--beta", 0, "--workers", 1).status == 0
    prior, reader = phantom_prior.tuned(0.8, 0), vtkXMLPolyDataReader(file_name=str(tmp_path / "modes.vtp"))
    arrays = reader().GetPointData()
    assert np.array_equal([vtk_to_numpy(arrays.GetArray(mode.name)) for mode in prior.modes], prior.probabilities().T)
    shares = {row["mode"]: float(row["share"]) for row in rows(tmp_path / "modes.csv")}
    assert shares == pytest.approx({mode.name: mode.share for mode in prior.modes}, abs=1e-5)
    means = [float(row["mean_hu"]) for row in rows(tmp_path / "profiles.csv") if row["mode"] == prior.modes[0].name]
    assert means == pytest.approx(prior.modes[0].mean, rel=1e-5)
    first = rows(tmp_path / "criteria.csv")[0]
    assert (first["side"], first["regulariser"], first["h"]) == ("outward", "diagonal", "0.9")
    assert int(first["osi"]) == prior.subjects[prior.reference_subject].clustering.mode_count
    assert not (tmp_path / "tuning.csv").exists()


def test_users_text_stays_text_in_the_page_the_figures_and_the_tables(tuned_prior, tmp_path):
    name = "=<script>&\x01"
    subjects = [replace(each, name=f"{name}{index}") for index, each in enumerate(tuned_prior.subjects)]
    page, *files = am.export(
        replace(tuned_prior, subjects=tuple(subjects), label=replace(tuned_prior.label, name=name)), tmp_path
    )
    figures = [ElementTree.parse(path).getroot() for path in files if path.suffix == ".svg"]
    assert any("=<script>& 0" in "".join(figure.itertext()) for figure in figures)
    text = page.read_text(encoding="utf-8")
    assert "<script>" not in text and text.count("<img") == len(figures) == 9 and "<td>fusion<td>average" in text
    assert rows(tmp_path / "subjects.csv")[0]["subject"] == f"'{name}0"


def test_one_subject_with_one_mode_can_be_exported(mr_phantom, tmp_path):
    am.export(quick_prior([mr_phantom], modes=1, side="inward"), tmp_path)
    assert [row["share"] for row in rows(tmp_path / "modes.csv")] == ["1"]
