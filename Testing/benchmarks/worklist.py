"""What a worklist makes its user wait for, on real MRML and without rendering."""

import tempfile

import numpy as np

from appearance_models.scene.priors.choice import Priors
from appearance_models.scene.reviewing.desk import Desk
from appearance_models.scene.reviewing.review import JudgeChoice
from appearance_models.scene.segmenting.models import MODELS
from appearance_models.worklist.folder import CHECKING
from appearance_models.worklist.record import ACCEPTED
from benchmarks.measure import Row, timed
from benchmarks.training import trained_model
from scene.desks import settle, started
from scene.mrml import erase_half, new_scene


def run(data):
    for cohort in ("neck-ct", "abdomen-mr", "brain-manual"):
        with tempfile.TemporaryDirectory() as results:
            desk = Desk(CHECKING, "Benchmark", JudgeChoice(Priors(new_scene())))
            MODELS.add(desk.scene, trained_model(data, cohort), cohort)
            desk.output_folder = results
            yield from _rows(desk, data / cohort / "test", cohort)


def _rows(desk, folder, cohort):
    ranking = timed(lambda: started(desk, folder))[1]
    count, verdicts, openings = len(desk.worklist.ledger.cases), [], []
    size = f"{' x '.join(map(str, desk.case.volume.grid.shape))} voxels, {len(desk.case.drawn.segments)} structures"
    for _ in range(min(count - 1, 5)):
        erase_half(desk.case.outline, desk.case.drawn.segments[0].identifier)
        verdicts.append(timed(lambda: settle(desk))[1])
        openings.append(timed(lambda: _accept(desk))[1])
        settle(desk)
    quality = f"median of {len(openings)}; at most {max(openings):.2f} s"
    work = f"Accept, from the click to the next case with its findings ({cohort}: {size})"
    yield Row(
        work,
        float(np.median(openings)),
        "reading and judging a case, which is done meanwhile",
        ranking / count,
        quality,
    )
    yield Row(f"an edit's draft and its new verdict ({cohort})", float(np.median(verdicts)))


def _accept(desk):
    desk.decide(ACCEPTED, "")
    assert desk.advance(), "the next case was not ready"
