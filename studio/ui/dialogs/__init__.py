"""The dialogs that the menus and panels open."""
