"""Locating and initialising against affine registration, and correlation against SimpleITK's."""

import numpy as np
import SimpleITK as sitk

from appearance_models.cohort.finding import read_cohort
from appearance_models.imaging.metrics import dice
from appearance_models.imaging.pyramid import Pyramid
from appearance_models.imaging.sitk_images import array_of
from appearance_models.parts.correlation import Windows
from appearance_models.segmentation.classifier import shape_probability, share_out
from appearance_models.segmentation.location import locate
from benchmarks.measure import Row, timed
from benchmarks.peers import ants_registration, greedy_registration, images_of, simpleitk_registration
from benchmarks.training import trained_model

PEERS = {"ANTs": ants_registration, "greedy": greedy_registration, "SimpleITK": simpleitk_registration}
CASES = 3
FAILURE = 0.4  # A start whose mean Dice is lower has failed.


def run(data):
    yield correlation_row(data)
    for cohort in ("head-t1", "abdomen-mr", "mandible-ct"):
        model, cases = trained_model(data, cohort), read_cohort(data / cohort / "test")[:CASES]
        atlas = images_of(read_cohort(data / cohort / "train")[0])
        own_start(model, cases[0])
        seconds, overlaps = np.transpose([own_start(model, case) for case in cases])
        for peer, registration in PEERS.items():
            peer_seconds, peer_overlaps = np.transpose([peer_start(registration, atlas, case) for case in cases])
            quality = (
                f"Dice {overlaps.mean():.2f} against {peer_overlaps.mean():.2f}; "
                f"failures {np.sum(overlaps < FAILURE)} against {np.sum(peer_overlaps < FAILURE)}"
            )
            work = f"locate and initialise, `{cohort}`, first {CASES}"
            yield Row(work, np.median(seconds), f"{peer} affine", np.median(peer_seconds), quality)


def own_start(model, case):
    scan, truth = case.load()
    location, seconds = timed(lambda: locate(model, Pyramid.of(scan)))
    warp = model.aam.overall.shape.warp(location.instance)
    segments = share_out(
        model.labels, [shape_probability(each, warp, scan.grid) for each in model.structures], scan.grid
    )
    return seconds, np.mean([dice(each.on(scan.grid), truth.find(each.label.name).on(scan.grid)) for each in segments])


def peer_start(registration, atlas, case):
    fixed, labels = images_of(case)
    (_, carried), seconds = timed(lambda: registration(fixed, *atlas, deformable=False))
    truth = array_of(labels)
    return seconds, np.mean([dice(carried == value, truth == value) for value in np.unique(truth)[1:]])


def correlation_row(data):
    """Twelve 9 x 9 x 9 parts on a head at 4 mm, as in the paper."""
    image = read_cohort(data / "head-t1" / "test")[0].load()[0].reduced(4.0).array
    corners = np.random.default_rng(0).integers(14, 26, (12, 3))
    templates = np.array([image[x : x + 9, y : y + 9, z : z + 9] for x, y, z in corners])
    ours, seconds = timed(lambda: Windows.of(image, 9).correlate(templates), 5)
    fixed, moving = sitk.GetImageFromArray(image), [sitk.GetImageFromArray(each) for each in templates]
    theirs, peer_seconds = timed(lambda: [sitk.FFTNormalizedCorrelation(fixed, each) for each in moving], 3)
    inner = np.array([array_of(each) for each in theirs])[:, 8:-8, 8:-8, 8:-8]
    same = np.sum(ours[:, 4:-4, 4:-4, 4:-4].reshape(12, -1).argmax(axis=1) == inner.reshape(12, -1).argmax(axis=1))
    return Row(
        "correlate 12 parts with a scan", seconds, "SimpleITK FFT", peer_seconds, f"{same} of 12 best peaks agree"
    )
