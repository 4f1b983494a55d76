"""A prior is the same for the same anatomy, however it is stored, and survives odd anatomy."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appearance_models.cohort.modality import Modality
from appearance_models.errors import InputError
from appearance_models.imaging.affine import compose, rotation
from appearance_models.imaging.cleaning import clean_scan
from appearance_models.imaging.segmentation import Label, Segment, Segmentation
from appearance_models.imaging.volume import Volume
from appearance_models.prior.outline import Outline
from inspection.single import inspect
from prior.phantoms import GRID, ORGAN, SHAPES, X, case_of, changed, organ_mask, organ_of, phantom, quick_prior

few = settings(max_examples=3)


def assert_same(prior, twin):
    assert len(prior.modes) == len(twin.modes)
    assert np.allclose([mode.mean for mode in prior.modes], [mode.mean for mode in twin.modes], atol=0.01)
    assert abs(prior.probabilities() - twin.probabilities()).mean() < 0.002


def placed(case, seed):
    """Stored along other axes, of either handedness, and under a header that turns and shifts it."""
    rng = np.random.default_rng(seed)
    axes = np.eye(3)[rng.permutation(3)] * rng.choice([-1, 1], 3)
    motion = compose(rotation(rng.normal(size=3)), rng.uniform(-300, 300, 3))
    return changed(case, lambda volume: volume.reoriented(axes).moved(motion))


def rescaled(case, scale, offset):
    return replace(case, scan=clean_scan(Volume(case.scan.array.astype(float) * scale + offset, GRID), "scan"))


@few
@given(st.integers(0, 999), st.sampled_from([1e-3, 7, 300]), st.sampled_from([0, -500, 1e6]))
def test_storage_header_and_intensity_scale_do_not_change_a_prior(mr_phantom, mr_prior, seed, scale, offset):
    assert_same(quick_prior([placed(rescaled(mr_phantom, scale, offset), seed)]), mr_prior)


@settings(max_examples=10)
@given(st.integers(0, 999), st.floats(0.01, 100), st.sampled_from([0, -300, 1e6]))
def test_nor_do_they_change_an_inspection(mr_prior, seed, scale, offset):
    case = phantom(9, ct=False)
    other = placed(rescaled(case, scale, offset), seed)
    first, second = (inspect(mr_prior, each.scan, organ_of(each)) for each in (case, other))
    assert abs(first.suspicion - second.suspicion).mean() < 0.01
    assert first.score == pytest.approx(second.score, abs=0.01)


def test_a_mouse_is_a_small_person(mr_phantom, mr_prior):
    mouse = quick_prior([changed(mr_phantom, lambda volume: volume.moved(np.diag([0.025] * 3 + [1])))])
    assert mouse.offsets == pytest.approx(0.025 * mr_prior.offsets, rel=0.25)
    means = [mode.mean[-1] for mode in mouse.modes]
    assert min(means) < 0.1 and max(means) > 0.85


def test_ct_keeps_its_units_and_anything_else_is_normalised(phantom_prior, mr_prior, small_cases):
    assert min(mode.mean.min() for mode in phantom_prior.modes) == pytest.approx(-1000, abs=15)
    assert all(abs(mode.mean - 0.5).max() < 0.55 for mode in mr_prior.modes)
    torso = small_cases[0].scan
    assert Modality.of(torso).hounsfield
    assert Modality.of(torso.cropped(np.s_[18:32, 20:42, 16:60])).hounsfield
    for values in (torso.array + 1024, (torso.array - torso.array.mean()) / torso.array.std(), 0 * torso.array):
        assert not Modality.of(Volume(values, torso.grid)).hounsfield


@pytest.mark.parametrize("shape", ["torus", "shell", "pieces"])
def test_any_topology_is_learnt(shape):
    prior, unseen = quick_prior([phantom(0, SHAPES[shape])]), phantom(1, SHAPES[shape])
    assert prior.reference.volume == pytest.approx(SHAPES[shape].sum() * 8, rel=0.08)
    assert min(mode.mean[4] for mode in prior.modes) < -700
    assert inspect(prior, unseen.scan, organ_of(unseen)).score > 0.9


def test_stray_specks_are_not_learnt(mr_phantom, mr_prior):
    mask = organ_mask(0)
    mask[1, 1, 1] = mask[48:50, 43:45, 38] = True
    assert_same(quick_prior([case_of("specks", mr_phantom.scan, Volume(mask, GRID))]), mr_prior)


@pytest.mark.parametrize("padding", [0, 12])
def test_a_cut_face_is_not_learnt_and_partial_profiles_are(padding):
    cut = changed(phantom(0), lambda volume: volume.cropped(np.s_[:, :, 17:]).padded(padding))
    prior = quick_prior([cut])
    sampling, height = prior.subjects[0].sampling, prior.reference.vertices[:, 2]
    assert not sampling.seen[height < -7.7].any() and sampling.seen[height > -6.5].all()
    assert np.mean(~sampling.seen) > 0.15
    assert np.isnan(sampling.features[sampling.seen]).any()
    assert np.isfinite(prior.probabilities()).all()
    assert not inspect(prior, cut.scan, organ_of(cut)).suspicion[height < -7.7].any()


def test_only_the_surroundings_of_the_structure_are_kept():
    case = phantom(0)
    values = np.pad(case.scan.array.astype(np.int16), 100, mode="reflect")
    small, huge = (
        Outline.of(scan, organ_of(case), 1, 400, 10) for scan in (case.scan, Volume(values, GRID.padded(100)))
    )
    assert huge.scan.grid.matches(small.scan.grid)


def test_cases_without_the_structure_are_named_and_the_rest_go_on(phantoms):
    def drawn(name, label, mask):
        return replace(
            phantoms[1], name=name, segmentation=Segmentation((Segment.from_mask(label, Volume(mask, GRID)),), GRID)
        )

    dot = np.zeros(GRID.shape, bool)
    bad = [drawn("absent", Label("other", 1, (0, 0, 0)), organ_mask(1)), drawn("empty", ORGAN, dot.copy())]
    dot[20, 20, 20] = True
    bad += [drawn("dot", ORGAN, dot), replace(phantoms[1], name="blank", scan=Volume(np.zeros(GRID.shape), GRID))]
    prior = quick_prior([*bad, drawn("shouted", replace(ORGAN, name="ORGAN "), organ_mask(1))], ["Organ"])
    assert [subject.name for subject in prior.subjects] == ["shouted"]
    assert [message.split(":")[0] for message in prior.skipped] == ["absent", "blank", "dot", "empty"]
    assert all("organ" in message.lower() for message in prior.skipped)
    with pytest.raises(InputError, match="No case is left"):
        quick_prior(bad, ["organ"])


def test_an_mr_scan_does_not_join_a_ct_prior(phantoms):
    prior = quick_prior([*phantoms[:2], phantom(7, ct=False)])
    assert len(prior.subjects) == 2
    assert "phantom-7" in prior.skipped[0] and "Hounsfield" in prior.skipped[0]


def test_several_segments_are_one_structure_and_a_case_must_have_them_all(mr_phantom, mr_prior):
    halves = [
        Segment.from_mask(Label(name, value, ORGAN.color), Volume(organ_mask(0) & half, GRID))
        for name, value, half in (("head", 1, X < 0), ("tail", 2, X >= 0))
    ]
    cases = [
        replace(mr_phantom, name=name, segmentation=Segmentation(tuple(halves[:count]), GRID))
        for name, count in (("a", 2), ("b", 2), ("c", 1))
    ]
    prior = quick_prior(cases)
    assert prior.label.name == "head + tail"
    assert prior.skipped == ("c: is left out: it has no segment 'tail'.",)
    assert np.array_equal(prior.subjects[0].sampling.features, mr_prior.subjects[0].sampling.features, equal_nan=True)
