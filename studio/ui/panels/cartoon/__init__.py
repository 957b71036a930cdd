"""The Cartoon panel."""
