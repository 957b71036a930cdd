"""Devices, weights, tiling and cancellation, shared by the four assistants."""
