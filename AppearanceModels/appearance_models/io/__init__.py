"""Scans, segmentations, meshes, point lists and tables in and out, and atomic writes."""
