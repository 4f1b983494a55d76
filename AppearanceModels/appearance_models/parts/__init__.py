"""Parts-and-geometry models (Babalola and Cootes, 2010): local detectors joined by a graph."""
