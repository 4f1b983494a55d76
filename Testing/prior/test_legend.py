"""What makes a prior's maps readable: the legend, the borders and the disagreement."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from appearance_models import tuned
from appearance_models.prior.borders import cut_along_borders
from appearance_models.prior.legend import OTHERS, described, legend


def test_the_legend_is_by_share_and_gathers_the_negligible(phantom_prior, monkeypatch):
    prior = phantom_prior.tuned(1, None)
    monkeypatch.setattr(tuned, "NEGLIGIBLE_SHARE", 0.05)
    *shown, others = legend(prior)
    assert [each.share for each in shown] == sorted((mode.share for mode in prior.modes), reverse=True)[: len(shown)]
    assert others.identity == OTHERS and len(others.members) == len(prior.modes) - len(shown) > 1
    assert sum(each.share for each in (*shown, others)) == pytest.approx(1)


def test_an_untuned_priors_modes_are_numbered_by_share_and_described(phantom_prior):
    shares = [mode.share for mode in phantom_prior.modes]
    assert [mode.identity for mode in phantom_prior.modes] == list(range(len(shares)))
    assert shares == sorted(shares, reverse=True)
    for entry in legend(phantom_prior)[:3]:
        far = phantom_prior.modes[entry.members[0]].mean[-3]
        assert ("brighter" if far > 130 else "darker") in entry.description and "HU)" in entry.description


def test_descriptions_by_hand(phantom_prior):
    inside, step = [100.0] * 9, phantom_prior.protocol.window_step
    assert described(phantom_prior, np.array(inside + [-900] * 8)) == "much darker outside (-900 HU)"
    rib = np.array([*inside, 100, 100, 100, 380, 100, 100, 100, 100])
    assert described(phantom_prior, rib) == f"slightly brighter outside (140 HU), bright at {4 * step:.2g} mm"
    inward = replace(phantom_prior, settings=replace(phantom_prior.settings, side="inward"))
    assert described(inward, np.array(inside + [0] * 8)) == "brighter inside (100 HU)"


def test_a_border_follows_the_probabilities_through_the_triangles(phantom_prior):
    surface, entries = phantom_prior.reference, legend(phantom_prior)[:2]
    height = surface.vertices[:, 0] - surface.centre[0]
    entries = [replace(entry, members=(index,)) for index, entry in enumerate(entries)]
    cut, labels = cut_along_borders(surface, 0.5 + np.outer(height, [-0.01, 0.01]), entries)
    assert (cut.areas.sum(), cut.volume) == pytest.approx((surface.areas.sum(), surface.volume))
    heights = cut.vertices[cut.triangles, 0] - surface.centre[0]
    assert max(heights[labels == 0].max(), -heights[labels == 1].min()) < 0.25 * surface.spacing


@pytest.mark.parametrize("j", [0, 0.5, 1])
def test_disagreement_is_the_chance_that_two_subjects_differ(phantom_prior, j):
    prior = phantom_prior.tuned(j, None)
    own = [prior.probabilities(n)[each.correspondence.from_reference] for n, each in enumerate(prior.subjects)]
    expected = np.mean([1 - np.sum(one * other, axis=1) for one, other in permutations(own, 2)], axis=0)
    assert prior.disagreement() == pytest.approx(expected, abs=1e-5)
    assert prior.with_subjects(prior.subjects[:1]).disagreement() == pytest.approx(0, abs=1e-5)
