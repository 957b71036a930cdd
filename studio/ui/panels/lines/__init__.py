"""The Lines panel."""
