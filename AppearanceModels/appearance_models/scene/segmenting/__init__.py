"""What the actions of the PartsGeometryInit panel do."""
