"""Small controls that the window and the assistants share."""
