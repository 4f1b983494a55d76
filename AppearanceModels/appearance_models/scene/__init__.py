"""MRML nodes in and out, and what the actions of the panels do."""
