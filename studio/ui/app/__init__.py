"""Start-up, the main window, and its menus and actions."""
