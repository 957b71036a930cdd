"""Pictures and drawings on disk: a table of formats, atomic writing, autosave."""

from studio.files.formats import FORMATS

LAYERED_SUFFIXES = frozenset(suffix for it in FORMATS if it.read_drawing for suffix in it.suffixes)
