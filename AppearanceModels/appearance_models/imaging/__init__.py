"""Volumes, segmentations and surfaces, in LPS millimetres, and the files they come from."""
