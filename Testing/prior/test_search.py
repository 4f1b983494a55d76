"""The boundary search, its scores, and tuning."""

import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

import appearance_models as am
from appearance_models import tuned
from appearance_models.errors import InputError, NotFoundError
from appearance_models.formats.mpam import PRIOR_FORMAT
from appearance_models.imaging.affine import compose
from appearance_models.imaging.metrics import agreement
from appearance_models.imaging.surface_filling import segment_of
from appearance_models.imaging.volume import Volume
from appearance_models.prior import scoring
from appearance_models.prior.building import remove
from appearance_models.prior.lines import SIZE, blurred, candidate_profiles, filled
from appearance_models.prior.search import SearchStart, find_boundary, smooth_shifts
from appearance_models.prior.tuning import DisplacedSubject, tune
from appearance_models.runtime.progress import finish
from prior.phantoms import GRID, organ_of, phantom
from stored_models.make import FOLDER

UNSEEN = phantom(9)
TRUTH = organ_of(UNSEEN)
SHIFTED = replace(TRUTH, mask=TRUTH.mask.moved(compose(np.eye(3), np.array([2.0, -2, 4]))))


def log_gaussian(points, samples, weights):
    covariance = np.cov(samples.T, aweights=weights, bias=True)
    covariance += tuned.SEARCH_H * (np.diag(np.diag(covariance)) - covariance) + tuned.VARIANCE_FLOOR * np.eye(SIZE)
    return stats.multivariate_normal(np.average(samples, 0, weights), covariance).logpdf(points)


def training_sets(prior):
    """Profiles on the boundary and near it, each with its probability of each merged mode, and of any."""
    for on_boundary in (True, False):
        rows, weights = [], []
        for index, subject in enumerate(prior.subjects):
            profiles = candidate_profiles(subject.lines, True).astype(float)
            for each in [profiles[len(profiles) // 2]] if on_boundary else profiles:
                rows.append(each.T)
                weights.append(prior.probabilities(index) * subject.seen[:, None] / subject.seen.sum())
        yield np.vstack(rows), np.vstack(weights)


def test_the_modes_and_the_pooled_gaussian_score_as_scipy_does(phantom_prior):
    prior, case = phantom_prior.tuned(0.4, 0.7), DisplacedSubject.of(phantom_prior, 0)
    points, shares = case.profiles[3].T, np.array([mode.share for mode in prior.modes])
    where = (blurred(prior.reference, prior.probabilities(), tuned.PLACE_ROUNDS) + tuned.PLACE_FLOOR * shares)[
        case.places
    ]
    modes, pooled = [], []
    for (samples, weights), local in zip(training_sets(prior), scoring.local_means(prior), strict=True):
        logs = [log_gaussian(points - local.T[case.places], samples, each) for each in weights.T]
        modes.append(special.logsumexp(logs, axis=0, b=where.T))
        pooled.append(log_gaussian(points, samples, weights.sum(axis=1)))
    for scorer, (on, near) in ((scoring.mode_scorer, modes), (scoring.pooled_scorer, pooled)):
        assert scorer(prior)(case.profiles, case.places)[3] == pytest.approx(on - near, rel=0.01, abs=0.05)


def test_a_gaussian_per_vertex_is_that_of_its_surroundings(phantom_prior):
    case, vertex, logs = DisplacedSubject.of(phantom_prior, 0), 17, []
    weights = blurred(phantom_prior.reference, np.eye(len(phantom_prior.reference.vertices)), 20)[case.places[vertex]]
    lines = np.vstack([each.lines[each.correspondence.from_reference] for each in phantom_prior.subjects])
    profiles = candidate_profiles(lines, True).astype(float).swapaxes(1, 2)
    for samples in (profiles[len(profiles) // 2], np.vstack(profiles)):
        logs.append(log_gaussian(case.profiles[..., vertex], samples, np.resize(weights, len(samples))))
    scores = scoring.vertex_scorer(phantom_prior, 20, 0)(case.profiles, case.places)
    assert scores[:, vertex] == pytest.approx(logs[0] - logs[1], rel=0.02, abs=0.2)


def test_a_gap_repeats_the_value_nearer_the_middle():
    assert filled(np.array([[np.nan, 2, 3, np.nan, np.nan], [np.nan] * 5])).tolist() == [[2, 2, 3, 3, 3], [0] * 5]


def test_an_odd_vertex_is_outvoted(phantom_prior):
    surface = phantom_prior.reference
    scores = np.tile(-10 * (np.arange(11.0)[:, None] - 7) ** 2, len(surface.vertices))
    scores[0, 40] = 1e4
    assert smooth_shifts(surface, scores, np.ones(len(surface.vertices), bool)) == pytest.approx(2, abs=0.01)


def test_a_shifted_outline_returns_and_a_true_one_stays(phantom_prior):
    fits = [find_boundary(phantom_prior, SearchStart.of(phantom_prior, UNSEEN.scan, each)) for each in (TRUTH, SHIFTED)]
    assert all(agreement(segment_of(each.surface, GRID, TRUTH.label), TRUTH, GRID).dice > 0.94 for each in fits)
    assert agreement(SHIFTED, TRUTH, GRID).dice < 0.85
    assert abs(fits[0].displacement).mean() < 0.4
    assert np.corrcoef(fits[1].displacement, fits[1].start.normals @ [2, -2, 4])[0, 1] < -0.9
    assert fits[0].likelihood.mean() > 0 > fits[1].likelihood.mean()


def test_j_and_beta_change_the_search(phantom_prior):
    start = SearchStart.of(phantom_prior, UNSEEN.scan, SHIFTED)
    usual, merged, smooth = (find_boundary(phantom_prior.tuned(*each), start) for each in ((1, 0), (0, 0), (1, 2)))
    assert abs(usual.displacement - merged.displacement).max() > 0.1
    assert abs(usual.likelihood - smooth.likelihood).max() > 0.01


def test_a_blank_scan_and_another_modality_are_refused(phantom_prior):
    for scan, message in ((Volume(0 * UNSEEN.scan.array, GRID), "blank"), (phantom(9, ct=False).scan, "another prior")):
        with pytest.raises(NotFoundError, match=message):
            SearchStart.of(phantom_prior, scan, TRUTH)


def test_a_displaced_subject_has_the_profiles_of_the_scan_there(phantom_prior, phantoms):
    case, surface, step = (
        DisplacedSubject.of(phantom_prior, 1),
        phantom_prior.surface(1),
        phantom_prior.protocol.window_step,
    )
    distances = step * case.offsets[:, None] + phantom_prior.protocol.line_offsets(9)
    lines = phantoms[1].scan.sample(surface.vertices[:, None] + distances[..., None] * surface.normals[:, None], np.nan)
    assert abs(candidate_profiles(lines, True) - case.profiles).mean() < 0.05
    assert case.error() > 1.5


def test_each_cell_is_the_error_of_the_other_subjects_at_that_j_and_beta(tuned_prior):
    found, step, errors = tuned_prior.tuning, tuned_prior.protocol.window_step, []
    for index, subject in enumerate(tuned_prior.subjects):
        case, others = DisplacedSubject.of(tuned_prior, index), remove(tuned_prior, [subject.name]).tuned(0.3, 1.5)
        errors.append(step * case.error(scoring.mode_scorer(others)(case.profiles, case.places)))
    assert {"j": 0.3, "beta": 1.5, "error_mm": pytest.approx(np.mean(errors), rel=1e-4)} in found.grid
    assert {"j": found.j, "beta": found.beta, "error_mm": found.error} == min(
        found.grid, key=lambda each: each["error_mm"]
    )
    assert found.counts.tolist() == [1, 2, 3]
    assert found.modes[-1] == pytest.approx(found.error, rel=1e-4)
    assert max(found.error, found.pooled[-1], found.per_vertex[-1]) < found.start_error / 2


def test_the_automatic_j_follows_the_tuning_until_the_subjects_change(tuned_prior):
    errors = np.tile([9, 9, 1, 1.01, 1.5, 2, 2, 2, 2, 1, 9], (5, 1))
    prior = replace(tuned_prior, tuning=replace(tuned_prior.tuning, errors=errors))
    PRIOR_FORMAT.write(prior, file := io.BytesIO())
    assert prior.j == PRIOR_FORMAT.read(file, "prior").j == 0.3
    assert len(prior.modes) == prior.mode_counts(0.3)
    assert (prior.tuned(0.8, None).j, remove(prior, ["phantom-0"]).j) == (0.8, tuned.UNTUNED_J)


def test_tuning_needs_two_subjects_and_is_the_same_on_an_executor(phantom_prior, mr_prior):
    with pytest.raises(InputError, match="two or more"):
        finish(tune(mr_prior))
    pair = phantom_prior.with_subjects(phantom_prior.subjects[:2])
    with ThreadPoolExecutor(2) as executor:
        assert finish(tune(pair, executor)).tuning.grid == finish(tune(pair)).tuning.grid


def test_a_prior_of_version_1_keeps_the_papers_rules_and_can_be_tuned():
    prior = am.load_prior(FOLDER / "version-1.mpam")
    assert (prior.j, prior.settings.fusion, prior.settings.beta_rule) == (0.6, "paper", "paper")
    twins = prior.with_subjects([prior.subjects[0], replace(prior.subjects[0], name="twin")])
    assert (found := am.tune(twins).tuning).error < found.start_error / 2
