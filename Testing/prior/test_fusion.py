from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csgraph

from appearance_models.imaging.affine import compose, rotation
from appearance_models.imaging.surface_meshing import surface_of
from appearance_models.prior import fusion
from appearance_models.prior.mixture import Mixture
from appearance_models.registration.surfaces import ShadedSurface, correspondence
from prior.phantoms import SHAPES, organ_of, phantom


def bands(means, deviations, weights):
    covariances = np.square(deviations)[..., None] * np.eye(np.shape(means)[1])
    return Mixture(np.array(weights, float), np.array(means, float), covariances)


def test_jaccard_index_by_hand():
    indices = fusion.jaccard_indices(bands([[0, 0], [1, 5]], [[1, 1], [1, 2]], [1, 1]))
    assert np.allclose(indices, [[1, 1 / 9], [1 / 9, 1]])


@given(st.integers(0, 999), st.floats(0, 1))
def test_groups_are_the_components_of_all_arcs_between_subjects(seed, j):
    rng = np.random.default_rng(seed)
    modes = bands(rng.normal(size=(12, 3)), rng.uniform(1, 2, (12, 3)), rng.random(12))
    owners = np.sort(rng.integers(4, size=12))
    ends, strengths = fusion.strongest_arcs(modes, owners)
    leaders = fusion.leaders(ends[strengths >= j], fusion.lasting_identities(modes, owners))
    count, groups = csgraph.connected_components((fusion.jaccard_indices(modes) >= j) & (owners[:, None] != owners))
    assert np.array_equal(leaders[:, None] == leaders, groups[:, None] == groups)
    assert set(leaders) == set(range(count))


def test_a_merged_mode_has_the_moments_of_the_pooled_profiles():
    rng = np.random.default_rng(0)
    parts = [rng.normal(mean, 1 + mean, (size, 3)) for mean, size in ((0, 100), (2, 300))]
    modes = Mixture(
        np.array([0.25, 0.75]),
        np.array([part.mean(axis=0) for part in parts]),
        np.array([np.cov(part.T, bias=True) for part in parts]),
    )
    merged = fusion.merged(modes, np.array([0, 0]))
    assert np.allclose(merged.means[0], np.vstack(parts).mean(axis=0))
    assert np.allclose(merged.covariances[0], np.cov(np.vstack(parts).T, bias=True))


@pytest.mark.parametrize("linear", [np.eye(3), 0.1 * rotation(np.array([2.0, 1, 0])), np.diag([1.2, 1, -1])])
def test_registration_undoes_a_bend_from_any_pose(linear):
    surface = surface_of(organ_of(phantom(0)), 1500)
    x, y, z = surface.vertices.T
    bent = surface.with_vertices(surface.vertices + np.column_stack([0.1 * x, 3 * np.sin(x / 15), 3 * np.cos(y / 12)]))
    brightness = np.sign(z - 10) - np.sign(z - 10).mean()
    matched = correspondence(
        ShadedSurface(bent.moved(compose(linear, np.array([200.0, 0, 0]))), brightness),
        ShadedSurface(surface, brightness),
    )
    for closest in (matched.to_reference, matched.from_reference):
        assert np.linalg.norm(surface.vertices[closest] - surface.vertices, axis=1).mean() < 2.5


def test_brightness_tells_the_poses_of_a_symmetric_shape_apart():
    surface = surface_of(organ_of(phantom(0, SHAPES["ball"])), 600).moved(np.diag([1.5, 1, 0.7, 1]))
    brightness = np.sign(surface.vertices[:, 2])
    upside_down = surface.moved(np.diag([1, -1, -1, 1.0]))
    assert (
        np.mean(
            brightness[
                correspondence(ShadedSurface(upside_down, brightness), ShadedSurface(surface, brightness)).to_reference
            ]
            == brightness
        )
        > 0.9
    )


@given(st.integers(0, 999), st.floats(0.01, 1))
def test_average_fusion_keeps_merging_the_two_groups_that_overlap_most(seed, j):
    rng = np.random.default_rng(seed)
    modes, owners = bands(rng.normal(size=(12, 3)), rng.uniform(1, 2, (12, 3)), rng.random(12)), np.arange(12) // 3
    indices, groups = fusion.jaccard_indices(modes) * (owners[:, None] != owners), [[each] for each in range(12)]
    while len(groups) > 1:
        overlap, one, other = max((indices[a][:, b].mean(), a, b) for a, b in combinations(groups, 2))
        if overlap < j:
            break
        groups = [each for each in groups if each not in (one, other)] + [one + other]
    ends, strengths = fusion.average_arcs(modes, owners)
    leaders = fusion.leaders(ends[strengths >= j], fusion.identities_by_share(modes, owners))
    assert {frozenset(np.flatnonzero(leaders == each)) for each in leaders} == set(map(frozenset, groups))


def test_a_long_chain_collapses_only_under_the_papers_rule():
    modes, owners = bands(np.linspace(0, 6, 40)[:, None], np.ones((40, 1)), np.ones(40)), np.arange(40)
    assert (fusion.strongest_arcs(modes, owners)[1] >= 0.5).all()
    ends, strengths = fusion.average_arcs(modes, owners)
    assert np.bincount(fusion.leaders(ends[strengths >= 0.5], owners)).max() < 14
