"""Training and applying a model, the voxel classifier, and evaluation."""
