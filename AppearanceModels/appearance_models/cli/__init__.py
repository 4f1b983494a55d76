"""The ``appearance-models`` command."""
