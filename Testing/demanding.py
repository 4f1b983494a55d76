"""A way to make any scan "not found"."""

from dataclasses import replace


def demanding(model):
    """The model, but to which no scan is a good enough match, so that every one is "not found"."""
    return replace(model, usual=replace(model.usual, detection_score=replace(model.usual.detection_score, median=9.0)))
