"""Starts the application."""

from pathlib import Path


def run(files: list[Path]) -> int:
    from PySide6.QtWidgets import QApplication

    from studio.ui.window import Window

    app = QApplication(["inkdesk"])
    window = Window()
    window.show()
    window.panel("lines")
    return app.exec()
