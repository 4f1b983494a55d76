"""The sections of the PartsGeometryInit panel."""
