"""Pictures and drawings on disk: reading, atomic writing, autosave."""
