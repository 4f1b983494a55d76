"""Multimodal prior appearance models (Chung and Delingette, 2009), and judging boundaries with them."""
