"""Numbers and warnings as both panels show them."""

import numpy as np
import qt
import slicer


def rounded(value: float, digits: int = 2) -> str:
    """To so many significant digits, and never with an exponent."""
    return np.format_float_positional(value, precision=digits, fractional=False, trim="-")


def warningIcon(shown: bool) -> qt.QIcon:
    return slicer.app.style().standardIcon(qt.QStyle.SP_MessageBoxWarning) if shown else qt.QIcon()
