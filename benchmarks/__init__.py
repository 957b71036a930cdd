"""Timings of each feature against its baseline: `python -m benchmarks`."""
