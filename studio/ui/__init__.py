"""The window. The only package that knows Qt; `studio.ui.app.startup.run` opens it."""
