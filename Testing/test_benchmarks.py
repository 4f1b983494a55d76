import importlib

import pytest

from benchmarks.__main__ import SUBJECTS


@pytest.mark.parametrize("subject", SUBJECTS)
def test_a_benchmark_still_fits_the_code(subject):
    try:
        assert callable(importlib.import_module(f"benchmarks.{subject}").run)
    except ModuleNotFoundError as error:
        if error.name not in ("ants", "picsl_greedy", "numba", "torch", "slicer"):
            raise
        pytest.skip(f"needs {error.name}")
