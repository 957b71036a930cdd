"""Pictures and drawings on disk: reading, atomic writing, autosave."""

LAYERED_SUFFIXES = frozenset({".ora", ".psd", ".psb", ".kra"})
