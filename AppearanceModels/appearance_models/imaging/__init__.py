"""Grids, volumes, segments, surfaces, warps, pyramids and metrics, in LPS millimetres."""
