import numpy as np
import pytest

from appearance_models.imaging.content import content_box, emptiness, field_of_view
from appearance_models.imaging.volume import Volume
from prior.phantoms import GRID, SHAPES, phantom


@pytest.mark.parametrize("value", [0, -1024])
def test_padding_is_no_part_of_the_scan(value):
    padded = Volume(np.pad(phantom(0).scan.array, 5, constant_values=value), GRID.padded(5))
    assert content_box(padded.array) == field_of_view(padded) == tuple(slice(5, 5 + count) for count in GRID.shape)


def test_air_round_a_specimen_is_in_view():
    specimen = Volume(phantom(0).scan.array * SHAPES["ball"], GRID)
    assert specimen.array[content_box(specimen.array)].shape == (24, 24, 24)
    assert specimen.array[field_of_view(specimen)].shape == GRID.shape


def test_blanks_and_noise_are_told_from_a_noisy_scan_with_a_plain_middle():
    noise = np.random.default_rng(0).normal(size=(100, 100, 100))
    framed = noise + np.pad(np.zeros((80, 80, 80)), 10, constant_values=2)
    assert [emptiness(each) for each in (0 * noise, noise, framed)] == ["blank", "only noise", ""]
