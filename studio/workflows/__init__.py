"""Read, run, write and batching, once for the window, the commands and the API."""
