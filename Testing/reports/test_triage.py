import base64
import csv
import re
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

from appearance_models.imaging.segmentation import Label, Segmentation
from appearance_models.imaging.surface_meshing import surface_of
from appearance_models.reports.pictures import facing_view, slice_picture, surface_picture
from appearance_models.reports.ranking import write_csv, write_html
from appearance_models.reports.triage import triage
from appearance_models.runtime.progress import finish
from appearance_models.samples.errors import outermost_point, plant
from prior.phantoms import GRID, SHAPES, organ_of, phantom, quick_prior


def leaking(case, depth, name):
    organ = organ_of(case)
    leak = plant(organ, outermost_point(organ, np.array([0.3, -1, -0.5])), depth, 20)
    return replace(case, name=name, segmentation=Segmentation((leak,), GRID))


@pytest.fixture(scope="module")
def ranked(phantom_prior):
    case = phantom(9)
    other = replace(organ_of(case), label=Label("other", 7, (1, 1, 1)))
    empty = replace(case, name="<i>empty", segmentation=Segmentation((other, other), GRID))
    return finish(triage(phantom_prior, [case, leaking(case, 6, "=1+1"), empty, leaking(case, 12, "<b>")]))


def test_the_worst_case_comes_first_and_a_bad_one_stops_no_other(ranked):
    assert [each.name for each in ranked] == ["<i>empty", "<b>", "=1+1", "phantom-9"]
    assert ranked[0].message.startswith("there is no segment 'organ'")


def test_the_spreadsheet_keeps_names_as_text(ranked, tmp_path):
    write_csv(ranked, tmp_path / "ranking.csv")
    rows = list(csv.DictReader((tmp_path / "ranking.csv").read_text("utf-8-sig").splitlines()))
    assert [row["case"] for row in rows] == ["<i>empty", "<b>", "'=1+1", "phantom-9"]
    assert float(rows[1]["score"]) == pytest.approx(ranked[1].summary["score"], abs=1e-5)
    assert (rows[1]["worst_direction"], rows[0]["message"]) == ("too far out", ranked[0].message)


def test_the_page_is_self_contained_and_shows_the_error_in_red(ranked, tmp_path):
    write_html(ranked, "organ", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<b>" not in page and "<i>" not in page and "&lt;b&gt;" in page
    reds = []
    for source in re.findall('src="(.*?)"', page):
        (tmp_path / "picture.png").write_bytes(base64.b64decode(source.removeprefix("data:image/png;base64,")))
        pixels = sitk.GetArrayFromImage(sitk.ReadImage(str(tmp_path / "picture.png"))).astype(int)
        reds.append(np.sum(pixels[..., 0] > pixels[..., 1] + 100))
    assert len(reds) == 12 and min(reds[:4]) > 20 and max(reds[8:]) == 0


def test_leaving_one_out_finds_the_bad_training_label(phantoms):
    cases = [phantoms[0], leaking(phantoms[1], 12, "bad"), phantoms[2]]
    prior = quick_prior(cases)
    seen, unseen = (finish(triage(prior, cases, leave_out)) for leave_out in (False, True))
    assert unseen[0].name == "bad" and unseen[0].summary["regions"][0]["direction"] == "too far out"
    assert unseen[0].summary["score"] < next(each.summary["score"] for each in seen if each.name == "bad") - 0.02


def test_pictures_follow_radiological_convention():
    case = phantom(0, SHAPES["ball"])
    surface = surface_of(organ_of(case), 500)
    colors = (surface.vertices > 0).astype(float)  # Red on the left, green behind, blue on top.
    front = surface_picture(surface, colors, "anterior", 100) > 30
    assert front[30, 70].tolist() == [True, False, True] and front[70, 30].tolist() == [False] * 3
    axial = slice_picture(case.scan, surface, colors, np.array([0, 0, -1.0]), 2, 100)
    assert axial[50, 2].min() > axial[50, 97].max() + 100
    assert [255, 0, 0] in axial[:45, 55:].reshape(-1, 3).tolist()
    assert facing_view(np.array([0.2, 0.1, 1])) == "superior"
