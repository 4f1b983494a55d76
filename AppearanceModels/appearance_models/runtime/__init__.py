"""Progress, executors, checkpoints, the batch runner and the worker process."""
