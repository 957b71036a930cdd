"""`inkdesk-train`: one loop, and a folder of data, losses and metrics for each assistant."""
