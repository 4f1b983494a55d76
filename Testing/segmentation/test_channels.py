"""Scans with several channels. Only the second one shows the edge of the structure that is learnt."""

import json
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

import appearance_models as am
from appearance_models.cohort.case import LoadedCase
from appearance_models.cohort.finding import read_cohort
from appearance_models.errors import InputError
from appearance_models.imaging.affine import compose, rotation
from appearance_models.imaging.grid import Grid
from appearance_models.imaging.metrics import dice
from appearance_models.imaging.segmentation import Segment, Segmentation
from appearance_models.imaging.sitk_images import array_of, to_image
from appearance_models.imaging.volume import Scan, Volume
from appearance_models.io.writing import write_segmentation, write_volume
from appearance_models.registration.channels import aligned
from appearance_models.runtime.progress import finish
from appearance_models.samples.torso import sample_case
from appearance_models.segmentation.segmenting import segment
from appearance_models.segmentation.training import train

BRIEF = am.TrainingSettings(control_points=80, effort=0.03)
QUICK = ("--workers", "1", "--json")


def two_channels(index):
    """The structure is the liver above a plane, whose height varies and which the first channel does not show."""
    scan, drawn = sample_case(index, spacing=7.0).load()
    liver, heights = drawn.find("liver"), scan.grid.points()[..., 2]
    mask = liver.on(scan.grid)
    mask &= heights > np.quantile(heights[mask], 0.15 + index * 0.618 % 1 * 0.4)
    second = Volume((-scan.array + 600 * mask).astype(np.float32), scan.grid)
    truth = Segmentation((Segment.from_mask(liver.label, Volume(mask, scan.grid)),), scan.grid)
    return LoadedCase(f"p{index}", Scan(scan.array, scan.grid, "", (second,)), truth)


def first_only(case):
    return replace(case, scan=replace(case.scan, further=()))


def overlap(model, case):
    found = finish(segment(model, case.scan)).segmentation.segments[0]
    return dice(found.on(case.scan.grid), case.segmentation.segments[0].on(case.scan.grid))


@pytest.fixture(scope="module")
def cases():
    return [two_channels(index) for index in range(7)]


@pytest.fixture(scope="module")
def model_file(cases, tmp_path_factory):
    """Trained from nnU-Net's layout."""
    folder = tmp_path_factory.mktemp("channels")
    for case in cases[:5]:
        for number, channel in enumerate((case.scan, *case.scan.further)):
            write_volume(channel, folder / "imagesTr" / f"{case.name}_000{number}.nrrd")
        write_segmentation(case.segmentation, folder / "labelsTr" / f"{case.name}.nrrd")
    am.save(am.train(folder, settings=BRIEF), folder / "model.aam")
    return folder / "model.aam"


def test_the_second_channel_is_used(model_file, cases):
    both, alone = am.load_model(model_file), finish(train([first_only(case) for case in cases[:5]], (), BRIEF))
    with_it = np.mean([overlap(both, case) for case in cases[5:]])
    assert with_it > max(0.95, np.mean([overlap(alone, first_only(case)) for case in cases[5:]]) + 0.03)


def test_every_way_to_give_the_channels_gives_the_same(command, model_file, cases, tmp_path):
    images, model = [to_image(each) for each in (cases[6].scan, *cases[6].scan.further)], am.load_model(model_file)
    images = [sitk.Cast(each, sitk.sitkFloat32) for each in images]
    expected, (first, second) = (
        array_of(am.segment(model, images).labels),
        (tmp_path / f"in/a_000{n}.nii" for n in (0, 1)),
    )
    first.parent.mkdir()
    sitk.WriteImage(images[0], first), sitk.WriteImage(images[1], second)
    sitk.WriteImage(sitk.JoinSeries(images), tmp_path / "a.nii.gz")
    (tmp_path / "list.csv").write_text("case,image,image 2\na,in/a_0000.nii,in/a_0001.nii")
    for given in (sitk.JoinSeries(images), sitk.Compose(images), [first, second], first, tmp_path / "a.nii.gz"):
        assert dice(array_of(am.segment(model, given).labels) > 0, expected > 0) > 0.999
    for number, argv in enumerate([(first, second), (first.parent,), (tmp_path / "list.csv",)]):
        output = tmp_path / str(number) / ("a.nrrd" if len(argv) > 1 else "")
        assert command("segment", model_file, *argv, "-o", output, "--suffix", ".nrrd", *QUICK).status == 0
        assert dice(array_of(sitk.ReadImage(tmp_path / str(number) / "a.nrrd")) > 0, expected > 0) > 0.999
    drawn = tmp_path / "0" / "a.nrrd"
    assert command("inspect", model_file, first, drawn, "-o", tmp_path / "report", *QUICK).data["score"] > 0.8
    assert dice(array_of(am.refine(model, sitk.JoinSeries(images), drawn)) > 0, expected > 0) > 0.999


def test_a_4d_file_is_channels_only_where_dataset_json_says_so(cases, tmp_path):
    scan = cases[0].scan
    write_segmentation(cases[0].segmentation, tmp_path / "labelsTr" / "a.nii.gz")
    (tmp_path / "imagesTr").mkdir()
    channels = [sitk.Cast(to_image(each), sitk.sitkFloat32) for each in (scan, *scan.further)]
    sitk.WriteImage(sitk.JoinSeries(channels), tmp_path / "imagesTr" / "a.nii.gz")
    with pytest.raises(InputError, match=r"4D series.*dataset\.json"):
        read_cohort(tmp_path)[0].load()
    (tmp_path / "dataset.json").write_text(json.dumps({"modality": {"0": "T2", "1": "ADC"}}))
    assert np.array_equal(read_cohort(tmp_path)[0].scan().further[0].array, scan.further[0].array)


def test_a_channel_on_its_own_grid_is_brought_onto_the_first(unseen_case):
    scan, motion = unseen_case.scan, compose(rotation(np.radians([3, -4, 2])), np.array([8.0, -5, 11]))
    other = Volume(-abs(scan.array + 50.0), scan.grid).resampled(Grid.around(scan.grid.corners, np.array([3.0, 3, 5])))
    points = unseen_case.segmentation.find("liver").mask.grid.corners
    (found,) = aligned(Scan(scan.array, scan.grid, "", (other.moved(motion),)), points).further
    assert np.linalg.norm(found.grid.to_world(other.grid.to_index(points)) - points, axis=1).max() < 1.5


def test_wrong_channels_are_named(model_file, small_model, cases):
    model, scan = am.load_model(model_file), cases[6].scan
    far = scan.further[0].moved(compose(np.eye(3), np.full(3, 2000.5)))
    for steps, cause in [
        (segment(model, first_only(cases[6]).scan), "has 1 channel, and the model was trained on 2"),
        (segment(small_model, scan), "has 2 channels, and the model was trained on 1"),
        (segment(model, replace(scan, further=(far,))), "channel 2: misses the structures"),
        (train([*cases[:3], first_only(cases[3])]), "p3: has 1 channel, where most cases have 2"),
    ]:
        with pytest.raises(InputError, match=cause):
            finish(steps)
