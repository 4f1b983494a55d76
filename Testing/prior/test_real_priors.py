from itertools import product

import numpy as np
import pytest

from appearance_models.cohort.finding import read_cohort
from appearance_models.cohort.modality import Modality
from appearance_models.errors import NotFoundError
from appearance_models.imaging.affine import compose
from appearance_models.imaging.volume import Volume
from appearance_models.inspection.prior import build_prior
from appearance_models.io.reading import read_scan
from appearance_models.prior.settings import PriorSettings
from appearance_models.runtime.progress import finish
from benchmarks.inspection import STUDIES
from benchmarks.inspection_measures import detection, planted
from inspection.single import inspect, refine


@pytest.fixture(scope="module")
def mr_liver_prior(real_data):
    return finish(build_prior(read_cohort(real_data / "abdomen-mr" / "train"), ["liver"]))


def test_ct_is_told_from_mr(real_data):
    for cohort in real_data.glob("*/train"):
        found = {Modality.of(read_scan(case.image)).hounsfield for case in read_cohort(cohort)[:4]}
        assert found == {cohort.parent.name.endswith("-ct")}, cohort


def test_no_scale_and_offset_make_mr_look_like_ct(real_data):
    for cohort in ("abdomen-mr", "head-t1"):
        scan = read_cohort(real_data / cohort / "train")[0].load()[0]
        for scale, offset in product(np.geomspace(0.1, 10, 9), (-100, -500, -1000)):
            assert not Modality.of(Volume(scale * scan.array + offset, scan.grid)).hounsfield, (cohort, scale, offset)


def test_lung_fat_and_soft_tissue_part_on_a_ct_liver(real_data):
    cases = read_cohort(real_data / "liver-ct" / "train")
    levels = np.array([mode.mean[2:5].mean() for mode in finish(build_prior(cases)).modes])
    assert len(levels) in (3, 4)
    assert np.histogram(levels, [-1000, -600, -150, -20, 30, 150])[0][[0, 2, 4]].all()
    assert len(finish(build_prior(cases, settings=PriorSettings(side="inward"))).modes) in (2, 3)


def test_the_air_in_front_of_a_mandible_is_a_mode(real_data):
    prior = finish(build_prior(read_cohort(real_data / "mandible-ct" / "train")[:4]))
    far = np.array([mode.mean[-1] for mode in prior.modes])[prior.probabilities().argmax(axis=1)]
    backward = prior.reference.normals[:, 1]
    assert np.mean(far[backward < -0.8] < -500) > 0.4 > 0.05 > np.mean(far[backward > 0.8] < -500)


def test_errors_in_unseen_livers_are_found(real_data, mr_liver_prior):
    rng, errors = np.random.default_rng(1), STUDIES["liver"][2]
    cases = [case.load() for case in read_cohort(real_data / "abdomen-mr" / "test")]
    trials = [planted(scan, drawn.union(["liver"]), errors, 3, rng) for scan, drawn in cases]
    assert detection(mr_liver_prior, trials, 5)["auc"] > 0.95


def test_a_liver_drawn_on_a_head_scores_low_and_is_not_refined(real_data, mr_liver_prior):
    liver = read_cohort(real_data / "abdomen-mr" / "test")[0].load()[1].union(["liver"])
    head = read_cohort(real_data / "head-t1" / "test")[0].load()[0]
    head = head.moved(compose(np.eye(3), liver.mask.grid.centre - head.grid.centre))
    assert inspect(mr_liver_prior, head, liver).score < 0.7
    with pytest.raises(NotFoundError):
        refine(mr_liver_prior, head, liver)
