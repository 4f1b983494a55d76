"""Registration of surfaces and of images, pairwise and groupwise."""
