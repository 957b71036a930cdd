"""Runs an `inkdesk` command behind a dialog with its progress and Stop."""

from __future__ import annotations

import json
import re
from pathlib import Path

from .qt import QtCore, QtWidgets

PROGRESS_LINE = re.compile(r"\[ *(\d+)%\] (.*)")


class Failure(Exception):
    """Its message is for the user."""


def run(parent: QtWidgets.QWidget, title: str, arguments: list[str]) -> bool:
    """False if the user stopped it. The dialog is modal, so the drawing stays as it is meanwhile."""
    launch = json.loads(Path(__file__).with_name("launch.json").read_text(encoding="utf-8"))
    dialog = _dialog(parent, title)
    process, lines = _process(dialog, launch["folder"]), []

    def read_output() -> None:
        while process.canReadLine():
            lines.append(bytes(process.readLine()).decode(errors="replace").rstrip())
            if found := PROGRESS_LINE.fullmatch(lines[-1]):
                percent = int(found[1])
                dialog.setLabelText(found[2] if percent else f"{title}: working…")
                dialog.setMaximum(100 if percent else 0)  # 0 is a busy bar
                dialog.setValue(percent)

    process.readyRead.connect(read_output)
    process.finished.connect(lambda *_: dialog.accept())
    dialog.canceled.connect(dialog.reject)
    try:
        # -E: Krita's own PYTHONPATH and PYTHONHOME are for another Python.
        process.start(launch["python"], ["-E", "-X", "utf8", "-m", "studio", *arguments])
        if not process.waitForStarted():
            raise Failure(f"Inkdesk is no longer at {launch['python']}. Run “inkdesk krita” again.")
        if not dialog.exec():
            process.kill()
            process.waitForFinished()
            return False
        if process.exitStatus() == QtCore.QProcess.ExitStatus.CrashExit:
            raise Failure("The system ended Inkdesk, perhaps for lack of memory.")
        if process.exitCode():
            _, marker, message = "\n".join(["", *lines]).rpartition("\nerror: ")
            raise Failure(message if marker else f"Inkdesk failed. {''.join(lines[-1:])}")
        return True
    finally:
        dialog.reset()  # or it would show itself after a failed start
        dialog.deleteLater()


def _dialog(parent: QtWidgets.QWidget, title: str) -> QtWidgets.QProgressDialog:
    dialog = QtWidgets.QProgressDialog(f"{title}: starting…", "Stop", 0, 0, parent)
    dialog.setWindowTitle("Inkdesk")
    dialog.setMinimumWidth(360)
    dialog.setAutoReset(False)  # a download's 100% is not the end
    return dialog


def _process(parent: QtCore.QObject, folder: str) -> QtCore.QProcess:
    environment = QtCore.QProcessEnvironment.systemEnvironment()
    if environment.contains("APPIMAGE"):  # whose libraries are for Krita alone
        environment.remove("LD_LIBRARY_PATH")
    environment.remove("PYTHONHOME")  # Inkdesk's worker processes would heed it
    process = QtCore.QProcess(parent)
    process.setProcessEnvironment(environment)
    process.setWorkingDirectory(folder)
    process.setProcessChannelMode(QtCore.QProcess.ProcessChannelMode.MergedChannels)
    return process
