"""Clustering and smoothing against their peers, a whole prior, and how its cost grows."""

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import networkx
import numpy as np
from pynem import NEM
from sklearn.mixture import GaussianMixture

from appearance_models.cohort.case import LoadedCase
from appearance_models.cohort.finding import read_cohort
from appearance_models.formats.mpam import PRIOR_FORMAT
from appearance_models.imaging.segmentation import Segment, Segmentation
from appearance_models.imaging.volume import Volume
from appearance_models.inspection.prior import build_prior
from appearance_models.prior.clustering import Sampling
from appearance_models.prior.mixture import Regulariser
from appearance_models.prior.order import sweep
from appearance_models.prior.samples import Samples
from appearance_models.prior.settings import PriorSettings
from appearance_models.prior.smoothing import neighbourhood_em
from appearance_models.runtime.progress import finish
from appearance_models.tuned import VARIANCE_FLOOR
from benchmarks.measure import Row, timed

COUNTS = range(2, 11)
BETA = 0.5


def run(data):
    cohort = data / "abdomen-mr" / "train"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "liver.mpam"
        command = [sys.executable, "-m", "appearance_models", "build-prior", cohort, "--label", "liver", "-o", path]
        seconds = timed(lambda: subprocess.run(command, check=True, capture_output=True))[1]
        prior, megabytes = PRIOR_FORMAT.load(path), path.stat().st_size / 1e6
    yield Row(
        "a whole prior from 10 livers, files to file", seconds, quality=f"{len(prior.modes)} modes, {megabytes:.1f} MB"
    )
    samplings = [_complete(subject.sampling) for subject in prior.subjects]
    yield _sweep_row(samplings)
    yield _smoothing_row(samplings[:3])
    yield from _growth_rows([LoadedCase(case.name, *case.load()) for case in read_cohort(cohort)], data)


def _complete(sampling):
    """The peers know no missing values."""
    whole = np.isfinite(sampling.features).all(axis=1, keepdims=True)
    return Sampling(sampling.surface, np.where(whole, sampling.features, np.nan))


def _sweep_row(samplings):
    def ours(features):
        fits, _ = sweep(Samples.of(features), COUNTS, Regulariser("diagonal", 0), 0)
        return np.mean([fit.likelihood for fit in fits]) / len(features)

    def theirs(features):
        floor = VARIANCE_FLOOR * features.var(axis=0).mean()
        return [GaussianMixture(count, reg_covar=floor, random_state=0).fit(features) for count in COUNTS]

    sets = [sampling.features[sampling.seen] for sampling in samplings]
    likelihoods, seconds = timed(lambda: [ours(each) for each in sets])
    mixtures, peer_seconds = timed(lambda: [theirs(each) for each in sets])
    peer = np.mean([mixture.score(each) for each, row in zip(sets, mixtures, strict=True) for mixture in row])
    quality = f"mean log-likelihood {np.mean(likelihoods):.3f} against {peer:.3f}, over {len(sets)} livers"
    return Row(
        "K = 2..10 sweep on 4,000 profiles", seconds / len(sets), "scikit-learn", peer_seconds / len(sets), quality
    )


def _smoothing_row(samplings):
    """pynem has diagonal covariances and counts each edge once, so it gets twice the beta. Graphs are built before."""
    diagonal, times, agreements = Regulariser("diagonal", 1), [], []
    for sampling in samplings:
        (start,), _ = sweep(sampling.samples, [4], diagonal, 0)
        graph, features = networkx.from_scipy_sparse_array(sampling.weights), sampling.features[sampling.seen]
        first = (start.mixture.means, start.mixture.deviations**2, start.mixture.weights)

        def ours(sampling=sampling, start=start, features=features):
            return neighbourhood_em(Samples.of(features), start, sampling.weights, BETA, diagonal)

        def theirs(first=first, features=features, graph=graph):
            peer = NEM(4, 2 * BETA, dispersion="skd", init="param", init_params=first, site_update="seq")
            return peer.fit(features, graph)

        (fit, seconds), (peer, peer_seconds) = timed(ours, 3), timed(theirs, 3)
        times.append((seconds, peer_seconds))
        agreements.append(np.mean(fit.posteriors.argmax(axis=0) == peer.membership_.argmax(axis=1)))
    seconds, peer_seconds = np.mean(times, axis=0)
    quality = f"the same mode at {np.mean(agreements):.1%} of the vertices"
    return Row("neighbourhood EM at fixed beta", seconds, "pynem with numba", peer_seconds, quality)


def _growth_rows(livers, data):
    """On one core, from loaded scans."""

    def seconds(cases, labels=("liver",), **settings):
        return timed(lambda: finish(build_prior(cases, labels, PriorSettings(**settings))))[1]

    one, crops = livers[:1], read_cohort(data / "hippocampus" / "train")
    usual = seconds(one)
    comparisons = {
        "the vertices": (seconds(one, vertices=40_000), usual),
        "the voxels in the liver": (seconds([_finer(one[0])]), usual),
        "the voxels around it": (seconds([replace(one[0], scan=one[0].scan.padded(np.array([20, 150, 150])))]), usual),
        "the subjects (40 hippocampi)": (seconds(crops[:40], ()), seconds(crops[:4], ())),
    }
    for what, (larger, smaller) in comparisons.items():
        yield Row(f"a prior with ten times {what}", larger, "the usual size", smaller, f"{larger / smaller:.1f} times")


def _finer(case):
    """Each voxel cut into ten."""
    grid, factors = case.scan.grid, np.where(case.scan.grid.spacing > 4, 2.5, 2)
    fine = replace(grid, shape=tuple((grid.shape * factors).astype(int).tolist()), affine=grid.affine / [*factors, 1])
    liver = case.segmentation.union(["liver"])
    segment = Segment.from_mask(liver.label, Volume(liver.on(fine), fine))
    return LoadedCase(case.name, case.scan.resampled(fine), Segmentation((segment,), fine))
