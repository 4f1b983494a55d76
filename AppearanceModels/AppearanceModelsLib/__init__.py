"""The Qt parts that both panels share."""
