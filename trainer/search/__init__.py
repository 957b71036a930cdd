"""Search's data, losses and metrics, and the making of its shipped files."""
