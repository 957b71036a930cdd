"""What the window does, apart from its widgets: the document, files, jobs and assistants."""
