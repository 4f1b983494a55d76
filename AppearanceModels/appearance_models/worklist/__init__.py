"""A list of cases that a person works through: checking segmentations, or labelling a cohort."""
