"""The photo index: folder scans, SQLite, thumbnails."""
