"""The whole job on synthetic scans, with its results as a Slicer scene and a page of pictures."""
