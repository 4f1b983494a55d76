"""What the actions of the MultimodalAppearance panel do."""
