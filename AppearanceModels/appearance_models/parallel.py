"""Using all cores from Python."""

from .runtime.executors import local_executor

__all__ = ["local_executor"]
