"""Active appearance models: training them, fitting them from located parts, and labelling voxels."""
