import io
import json
import os
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

from appearance_models.cli.main import main
from appearance_models.cohort.case import LoadedCase
from appearance_models.formats.aam import MODEL_FORMAT
from appearance_models.prior.tuning import tune
from appearance_models.runtime.progress import finish
from appearance_models.samples.files import write_cohort
from appearance_models.samples.torso import sample_case
from appearance_models.segmentation.settings import TrainingSettings
from appearance_models.segmentation.training import train
from prior.phantoms import phantom, quick_prior

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("fuzz", settings.get_profile("seeded"), derandomize=False, max_examples=5000)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real cohorts that docs/cohorts.md describes."""
    if not os.environ.get("APPEARANCE_MODELS_DATA"):
        pytest.skip("needs real scans: set APPEARANCE_MODELS_DATA to their folder")
    return Path(os.environ["APPEARANCE_MODELS_DATA"]).resolve()


def small_case(index):
    case = sample_case(index, spacing=4.0)
    return LoadedCase(case.name, *case.load())


@pytest.fixture(scope="session")
def small_cases():
    """Six synthetic torsos with 4 mm voxels, to train on."""
    return [small_case(index) for index in range(6)]


@pytest.fixture(scope="session")
def unseen_case():
    return small_case(20)


@pytest.fixture(scope="session")
def small_cohort(small_cases, tmp_path_factory):
    """`small_cases` as a folder with images/NAME.nrrd, labels/NAME.nrrd and dataset.json. Do not change it."""
    folder = tmp_path_factory.mktemp("small cohort")
    write_cohort(small_cases, folder)
    return folder


@pytest.fixture(scope="session")
def unseen_cohort(unseen_case, tmp_path_factory):
    """`unseen_case` in the same form, as synthetic-20."""
    folder = tmp_path_factory.mktemp("unseen cohort")
    write_cohort([unseen_case], folder)
    return folder


@pytest.fixture(scope="session")
def small_model(small_cases):
    """An appearance model of `small_cases`, trained briefly."""
    return finish(train(small_cases, (), TrainingSettings(control_points=200, effort=0.02)))


@pytest.fixture(scope="session")
def small_model_file(small_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("small model") / "torso.aam"
    MODEL_FORMAT.save(small_model, path)
    return path


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    """What ``demo`` writes, with larger voxels and less training so as to be quick. Do not change it."""
    folder = tmp_path_factory.mktemp("démo") / "demo"
    quick = {"SPACING": 5.0, "_TRAINING_COUNT": 4, "_BRIEF": TrainingSettings(control_points=100, effort=0.01)}
    with mock.patch.multiple("appearance_models.samples.demo", **quick), redirect_stdout(io.StringIO()) as printed:
        assert main(["demo", "-o", str(folder), "--workers", "1", "--json"]) == 0
    (folder.parent / "summary.json").write_text(printed.getvalue())
    return folder


@dataclass(frozen=True)
class Outcome:
    status: int
    out: str
    err: str

    @property
    def data(self):
        """What `--json` printed."""
        return json.loads(self.out)


@pytest.fixture
def command(capfd):
    """Runs the command line in this process. The output includes what C++ libraries print."""

    def run(*argv):
        capfd.readouterr()
        status = main([str(argument) for argument in argv])
        return Outcome(status, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def phantoms():
    return [phantom(seed) for seed in range(4)]


@pytest.fixture(scope="session")
def phantom_prior(phantoms):
    return quick_prior(phantoms, vertices=1000)


@pytest.fixture(scope="session")
def mr_phantom():
    return phantom(0, ct=False)


@pytest.fixture(scope="session")
def mr_prior(mr_phantom):
    return quick_prior([mr_phantom])


@pytest.fixture(scope="session")
def tuned_prior(phantom_prior):
    return finish(tune(phantom_prior))
