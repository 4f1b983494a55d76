"""Learn a structure from a few labelled scans, then find it, segment it and check its boundary."""
