"""Multimodal prior appearance models (Chung and Delingette, 2009)."""
