"""Numbers as both panels show them."""

import numpy as np


def rounded(value: float, digits: int = 2) -> str:
    """To so many significant digits, and never with an exponent."""
    return np.format_float_positional(value, precision=digits, fractional=False, trim="-")
