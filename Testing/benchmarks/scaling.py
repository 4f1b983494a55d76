"""Ten times the voxels in a scan, and ten times the training cases."""

import tempfile
from pathlib import Path

import numpy as np

from appearance_models.cohort.finding import read_cohort
from appearance_models.imaging.grid import Grid
from appearance_models.imaging.metrics import dice
from appearance_models.io.tables import write_csv
from appearance_models.runtime.progress import finish
from appearance_models.segmentation.segmenting import segment
from benchmarks.measure import Row, timed
from benchmarks.training import measured_command, trained_model


def run(data):
    model, (scan, truth) = trained_model(data, "head-t1"), read_cohort(data / "head-t1" / "test")[0].load()
    finish(segment(model, scan))
    for factor in (1, 10):
        finer = (
            scan
            if factor == 1
            else scan.resampled(Grid.around(scan.grid.corners, scan.grid.spacing[0] / np.cbrt(factor)))
        )
        result, seconds = timed(lambda finer=finer: finish(segment(model, finer)), 3)
        overlap = np.mean(
            [
                dice(each.on(scan.grid), truth.find(each.label.name).on(scan.grid))
                for each in result.segmentation.segments
            ]
        )
        yield Row(
            f"segment a head of {finer.grid.size / 1e6:.1f} million voxels", seconds, quality=f"Dice {overlap:.3f}"
        )

    cases = read_cohort(data / "hippocampus" / "train")
    with tempfile.TemporaryDirectory() as folder:
        for count in (16, 160):
            pairs = Path(folder) / "pairs.csv"
            write_csv(
                pairs, ("image", "segmentation"), [(str(case.image), str(case.segmentation)) for case in cases[:count]]
            )
            seconds, peak = measured_command("train", pairs, "-o", Path(folder) / "model.aam")
            yield Row(f"`train` on {count} hippocampi", seconds, quality=f"peak memory {peak / 1e9:.1f} GB")
