import pytest

from prior.phantoms import phantom, quick_prior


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
