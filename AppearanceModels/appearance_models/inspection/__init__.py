"""Simulated errors, error maps, suspect regions and repair."""
