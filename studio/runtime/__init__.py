"""Devices, weights, tiling and cancellation, shared by the assistants."""
