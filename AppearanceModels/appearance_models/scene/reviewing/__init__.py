"""Inspecting and correcting a segmentation: one that is loaded, or each case of a worklist."""
