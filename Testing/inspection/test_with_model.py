from dataclasses import replace

import numpy as np
import pytest

from appearance_models.errors import InputError
from appearance_models.imaging.segmentation import Label, Segment, Segmentation
from appearance_models.imaging.volume import Volume
from appearance_models.inspection.edits import segment_dice
from appearance_models.inspection.inspecting import assess
from appearance_models.inspection.maps import Inspection
from appearance_models.inspection.repair import repair
from benchmarks.gross_errors import spoilt, with_mask


@pytest.fixture(scope="module")
def scan(unseen_case):
    return unseen_case.scan


@pytest.fixture(scope="module")
def truth(unseen_case):
    return unseen_case.segmentation


@pytest.fixture(scope="module")
def correct(small_model, scan, truth):
    return assess(small_model, scan, truth)


def with_error(truth, name, kind):
    return spoilt(truth, truth.segments.index(truth.find(name)), kind, np.random.default_rng(1))


def sure(assessed):
    return [finding for _, finding, _ in assessed.findings if finding.is_sure]


def test_correct_labels_pass_and_are_left_as_they_are(small_model, scan, truth, correct):
    assert [each.name for each in correct.verdicts] == [each.name for each in small_model.labels]
    assert all(each.score > 0.9 and not each.doubtful for each in correct.verdicts)
    assert np.array_equal(repair(small_model, scan, correct).label_map().array, truth.label_map().array)


@pytest.mark.parametrize(
    ("name", "kind", "word"),
    [
        ("liver", "empty", "missing"),
        ("liver", "wrong organ", "wrong organ"),
        ("left kidney", "swapped", "sides swapped"),
        *(
            ("liver", kind, kind)
            for kind in ("part missing", "part extra", "island", "hole", "skipped slice", "shifted")
        ),
    ],
)
def test_each_kind_is_named_scored_and_mended(small_model, scan, truth, correct, name, kind, word):
    drawn = with_error(truth, name, kind)
    assessed = assess(small_model, scan, drawn, like=correct)
    verdicts, before = {each.name: each for each in assessed.verdicts}, segment_dice(drawn.find(name), truth.find(name))
    assert (name, word) in [(each.structure, each.kind) for each in sure(assessed)]
    assert verdicts[name].doubtful and verdicts[name].score == pytest.approx(before, abs=0.08)
    assert Inspection.of(assessed).suspicion.max() > 0.9

    repaired = repair(small_model, scan, assessed)
    assert 1 - segment_dice(repaired.find(name), truth.find(name)) < (1 - before) / 3
    for segment in set(drawn.segments) & set(truth.segments):
        assert not verdicts[segment.label.name].doubtful
        assert np.array_equal(repaired.find(segment.label.name).on(scan.grid), segment.on(scan.grid))


def test_the_wrong_organ_is_named_and_a_missing_part_is_measured_and_placed(small_model, scan, truth, correct):
    liver, grid = truth.find("liver"), scan.grid
    other = next(each for each in truth.segments if each is not liver)
    [finding] = sure(assess(small_model, scan, Segmentation((replace(liver, mask=other.mask),), grid), ["liver"]))
    assert finding.description == f"on the wrong organ: it covers {other.label.name}"

    leftward = grid.points()[..., 0]
    cut = with_mask(liver, liver.on(grid) & (leftward < np.quantile(leftward[liver.on(grid)], 0.75)), grid)
    [finding] = sure(assess(small_model, scan, Segmentation((cut,), grid), ["liver"], like=correct))
    assert finding.volume_ml == pytest.approx((liver.volume - cut.volume) / 1000, rel=0.15)
    assert finding.place.startswith("left") or finding.place.endswith("left")


def test_a_repair_keeps_other_segments_and_what_identifies_each(small_model, scan, truth, correct):
    drawn = with_error(truth, "liver", "part missing")
    tumour = np.zeros(scan.grid.shape, bool)
    tumour[2:5, 2:5, 2:5] = True
    own = [Segment.from_mask(Label("tumour", 77, (0.1, 0.2, 0.3)), Volume(tumour, scan.grid)), *drawn.segments]
    own = [replace(each, identifier=f"id{n}", tags={"TerminologyEntry": f"entry {n}"}) for n, each in enumerate(own)]
    repaired = repair(small_model, scan, assess(small_model, scan, Segmentation(tuple(own), scan.grid), like=correct))
    described = [[(each.label, each.identifier, each.tags) for each in side] for side in (own, repaired.segments)]
    assert described[0] == described[1]
    assert np.array_equal(repaired.segments[0].on(scan.grid), tumour)
    assert repaired.find("liver").volume > 1.1 * drawn.find("liver").volume


def test_a_structure_without_a_segment_is_added(small_model, scan, truth, correct):
    others = tuple(each for each in truth.segments if each.label.name != "liver")
    repaired = repair(small_model, scan, assess(small_model, scan, Segmentation(others, scan.grid), like=correct))
    assert segment_dice(repaired.find("liver"), truth.find("liver")) > 0.9


def test_an_organ_that_the_patient_lacks_is_no_error(small_model, scan, truth):
    kidney = truth.find("left kidney")
    near = Volume(kidney.on(scan.grid), scan.grid).smoothed(5).array
    values = np.where(near > 0.05, np.median(scan.array[(near > 0.002) & (near < 0.05)]), scan.array)
    others = Segmentation(tuple(each for each in truth.segments if each is not kidney), scan.grid)
    assessed = assess(small_model, Volume(values, scan.grid), others)
    assert not any(each.doubtful for each in assessed.verdicts)
    assert repair(small_model, scan, assessed).find("left kidney") is None


def test_a_structure_that_the_scan_cuts_is_no_error(small_model, scan, truth):
    heights = np.nonzero(truth.find("liver").on(scan.grid))[2]
    part = scan.cropped(np.s_[:, :, : int(np.quantile(heights, 0.8))])
    drawn = Segmentation(tuple(with_mask(each, each.on(part.grid), part.grid) for each in truth.segments), part.grid)
    assert not any(each.doubtful for each in assess(small_model, part, drawn).verdicts)


def test_a_segmentation_of_other_things_is_refused_with_their_names(small_model, scan, truth):
    renamed = [
        replace(each, label=replace(each.label, name=f"lobe {'abcdef'[n]}")) for n, each in enumerate(truth.segments)
    ]
    with pytest.raises(InputError, match="lobe a"):
        assess(small_model, scan, Segmentation(tuple(renamed), scan.grid))
