"""The sections of the MultimodalAppearance panel."""
