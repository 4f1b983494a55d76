"""Finding and checking cases, which segments make a structure, and the modality."""
