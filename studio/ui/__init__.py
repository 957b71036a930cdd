"""The window. The only package that knows Qt; `studio.ui.app.run` opens it."""
