"""Synthetic scans, which show no real person, and the demo that runs on them."""
