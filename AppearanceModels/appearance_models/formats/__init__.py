"""The model archive, the schemas of what is stored in it, and their upgrades."""
