"""OpenRaster, the format of Inkdesk's drawings. docs/formats.md describes the additions to it."""
