"""Against multi-atlas segmentation with ANTs and with greedy, on the first few test cases.

Times are processor seconds, summed over threads. The peers take most of an hour, so their results are kept.
"""

import json
import time

import numpy as np

from appearance_models.cohort.finding import read_cohort
from appearance_models.imaging.metrics import dice
from appearance_models.imaging.sitk_images import array_of
from appearance_models.runtime.progress import finish
from appearance_models.segmentation.segmenting import segment
from benchmarks.measure import Row
from benchmarks.peers import ants_registration, greedy_registration, images_of, voted_labels
from benchmarks.training import KEPT, trained_model

PEERS = {"ANTs SyN": ants_registration, "greedy": greedy_registration}
CASES_AND_ATLASES = {
    "head-t1": (1, 10),
    "brain-manual": (1, 10),
    "hippocampus": (5, 20),
    "abdomen-mr": (1, 10),
    "mandible-ct": (3, 10),
}


def run(data):
    for cohort, (count, atlas_count) in CASES_AND_ATLASES.items():
        model, cases = trained_model(data, cohort), read_cohort(data / cohort / "test")[:count]
        atlases = read_cohort(data / cohort / "train")[:atlas_count]
        own_result(model, cases[0])
        seconds, overlaps = zip(*(own_result(model, case) for case in cases), strict=True)
        for peer in PEERS:
            peer_seconds, peer_overlaps = zip(*(peer_result(peer, case, atlases) for case in cases), strict=True)
            pairs = zip(model.labels, np.mean(overlaps, axis=0), np.mean(peer_overlaps, axis=0), strict=True)
            kidneys = [
                f"; {label.name} {own:.3f} against {its:.3f}" for label, own, its in pairs if "kidney" in label.name
            ]
            quality = f"Dice {np.mean(overlaps):.3f} against {np.mean(peer_overlaps):.3f}{''.join(kidneys)}"
            work = f"segment a loaded scan, `{cohort}`, first {count}"
            yield Row(work, np.mean(seconds), f"{peer}, {atlas_count} atlases", np.mean(peer_seconds), quality)


def own_result(model, case):
    scan, truth = case.load()
    start = time.process_time()
    segments = finish(segment(model, scan)).segmentation.segments
    seconds = time.process_time() - start
    return seconds, [dice(each.on(scan.grid), truth.find(each.label.name).on(scan.grid)) for each in segments]


def peer_result(peer, case, atlases):
    """Seconds, and the Dice of each label in the order of their values."""
    kept = KEPT / f"{peer.split()[0].lower()}-{case.name}.json"
    if not kept.exists():
        (fixed, truth), images = images_of(case), [images_of(atlas) for atlas in atlases]
        start = time.process_time()
        found = voted_labels(PEERS[peer], fixed, images)
        seconds, truth = time.process_time() - start, array_of(truth)
        kept.write_text(json.dumps([seconds, [dice(found == value, truth == value) for value in np.unique(truth)[1:]]]))
    return json.loads(kept.read_text())
