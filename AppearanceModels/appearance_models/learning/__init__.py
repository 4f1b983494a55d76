"""The network, its optimiser and its calibration."""
