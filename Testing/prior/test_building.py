import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from appearance_models.errors import InputError
from appearance_models.formats.mpam import PRIOR_FORMAT
from appearance_models.inspection.prior import add_subjects, build_prior
from appearance_models.prior.building import recluster, remove
from appearance_models.prior.profiles import profile_offsets
from appearance_models.prior.settings import PriorSettings
from appearance_models.runtime.progress import finish
from prior.phantoms import phantom, quick_prior


def file_of(prior):
    PRIOR_FORMAT.write(prior, file := io.BytesIO())
    return file.getvalue()


@pytest.fixture(scope="module")
def pair_prior(phantoms):
    return quick_prior(phantoms[:2])


@pytest.mark.parametrize("subject", [None, 2])
def test_air_bone_and_soft_tissue_lie_where_they_were_drawn(phantom_prior, subject):
    far = np.array([mode.mean[-3] for mode in phantom_prior.modes])[phantom_prior.probabilities(subject).argmax(axis=1)]
    surface = phantom_prior.surface(subject)
    x, _, z = (surface.vertices + 5 * surface.normals).T
    assert np.mean(far[z > 16] < -700) > 0.95
    assert np.mean(far[(x < -28) & (z < 4)] > 400) > 0.9
    assert np.mean(abs(far[(x > -12) & (z < 0)]) < 100) > 0.95


def test_lowering_j_only_merges_and_the_survivors_keep_their_identity(phantom_prior):
    thresholds = np.linspace(1, 0, 21)
    identities = [{mode.identity for mode in phantom_prior.tuned(j, None).modes} for j in thresholds]
    assert [len(each) for each in identities] == phantom_prior.mode_counts(thresholds).tolist()
    assert all(lower <= higher for higher, lower in pairwise(identities))
    assert len(identities[0]) == sum(subject.clustering.mode_count for subject in phantom_prior.subjects)
    assert len(identities[-1]) == 1


@pytest.mark.parametrize(("j", "beta"), [(0, 0), (0.5, 0.73), (1, 2), (0.6, None)])
def test_probabilities_and_shares_sum_to_one(phantom_prior, j, beta):
    prior = phantom_prior.tuned(j, beta)
    assert sum(mode.share for mode in prior.modes) == pytest.approx(1)
    for subject in (None, 0):
        assert np.allclose(prior.probabilities(subject).sum(axis=1), 1, atol=1e-5)
        assert np.array_equal(prior.probabilities(subject, smoothed=False), prior.probabilities(subject)) == (beta == 0)


def test_the_reference_sums_the_subjects_through_the_equivalence_table(phantom_prior):
    expected = np.zeros(len(phantom_prior.modes))
    for subject, table in zip(phantom_prior.subjects, phantom_prior.equivalence, strict=True):
        np.add.at(expected, table, subject.posteriors(None)[subject.correspondence.from_reference[7]] / 4)
    found = phantom_prior.profile_at(phantom_prior.reference.vertices[7] + 0.01)
    assert found.vertex == 7
    assert np.allclose(found.probabilities, expected, atol=1e-5)


def test_a_reopened_file_is_exact_and_still_live(phantom_prior):
    reopened = PRIOR_FORMAT.read(io.BytesIO(file_of(phantom_prior)), "prior")
    assert file_of(reopened) == file_of(phantom_prior)
    assert np.array_equal(reopened.tuned(0.3, 1.25).probabilities(), phantom_prior.tuned(0.3, 1.25).probabilities())


def test_subject_order_and_an_executor_change_nothing(phantoms, pair_prior):
    with ThreadPoolExecutor(2) as executor:
        backwards = finish(build_prior(phantoms[1::-1], (), pair_prior.settings, executor))
    assert file_of(backwards) == file_of(pair_prior)


def test_adding_and_removing_redo_no_other_subject(phantoms, pair_prior):
    larger = finish(add_subjects(pair_prior, [phantoms[2]]))
    assert larger.subjects[:2] == pair_prior.subjects
    assert [len(mode.subjects) for mode in larger.tuned(0, None).modes] == [3]
    smaller = remove(larger, [phantoms[2].name])
    assert not larger.networks and not smaller.networks  # Nothing is learnt until something is inspected.
    assert file_of(finish(smaller.trained())) == file_of(pair_prior)
    assert not PRIOR_FORMAT.read(io.BytesIO(file_of(smaller)), "prior").networks


def test_impossible_changes_are_refused(phantoms, pair_prior):
    for steps, message in [
        (add_subjects(pair_prior, phantoms[:1]), "phantom-0: is the name of two subjects"),
        (recluster(pair_prior, replace(pair_prior.settings, side="both")), "from its scans"),
        (build_prior([]), "no case"),
    ]:
        with pytest.raises(InputError, match=message):
            finish(steps)
    for names, message in ((["nobody"], "no subject 'nobody'"), (["phantom-0", "phantom-1"], "at least one subject")):
        with pytest.raises(InputError, match=message):
            remove(pair_prior, names)


def test_reclustering_equals_building_again(phantoms, pair_prior):
    settings = replace(pair_prior.settings, regulariser="constant", modes=5)
    again = finish(recluster(pair_prior, settings))
    assert [subject.clustering.mode_count for subject in again.subjects] == [5, 5]
    assert file_of(finish(again.trained())) == file_of(finish(build_prior(phantoms[:2], (), settings)))


def test_inward_profiles_see_the_organ():
    assert profile_offsets("both", 4, 2).tolist() == [-3, -1, 1, 3]
    prior = quick_prior([phantom(0)], side="inward", samples=6, step=1.5, modes=1)
    assert prior.offsets.tolist() == [-8.25, -6.75, -5.25, -3.75, -2.25, -0.75]
    assert prior.modes[0].mean[:3] == pytest.approx([130] * 3, abs=5)


def test_another_feature_replaces_the_profiles(phantoms):
    def heights(scan, surface):
        return np.sign(surface.vertices[:, 2:]) * [5, -5] + scan.sample(surface.vertices)[:, None] / 1e4

    prior = finish(build_prior(phantoms[:1], settings=PriorSettings(vertices=400, modes=2), feature=heights))
    assert sorted(mode.mean.round().tolist() for mode in prior.modes) == [[-5, 5], [5, -5]]
    with pytest.raises(InputError, match="another feature"):
        finish(add_subjects(prior, phantoms[1:2]))
