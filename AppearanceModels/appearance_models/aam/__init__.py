"""Active appearance models of shape and texture, and their search (Babalola and Cootes, section 3.5)."""
