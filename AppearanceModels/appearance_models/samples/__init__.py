"""Synthetic scans for the demo, the tutorials and the tests. They show no real person."""
