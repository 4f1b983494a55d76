import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder of real cohorts that docs/benchmarks.md describes."""
    if not os.environ.get("APPEARANCE_MODELS_DATA"):
        pytest.skip("needs real scans: set APPEARANCE_MODELS_DATA to their folder")
    return Path(os.environ["APPEARANCE_MODELS_DATA"]).resolve()
