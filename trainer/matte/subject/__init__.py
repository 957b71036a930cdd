"""Training the subject network: its labels, its composites, its cached features and its task."""
