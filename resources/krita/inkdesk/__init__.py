"""Inkdesk's plug-in. It runs in Krita's Python, which may be 3.8, and calls the `inkdesk` command."""

from krita import Krita

from .extension import InkdeskExtension

Krita.instance().addExtension(InkdeskExtension(Krita.instance()))
