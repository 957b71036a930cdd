"""The commands that add Inkdesk to the system and to other programs."""
