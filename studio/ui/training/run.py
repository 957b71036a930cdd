"""Starts `inkdesk-train finetune`, stops it, and follows the files that it writes."""

import json
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QProcess, QProcessEnvironment, Signal

import studio
from studio.assistants.training import STOPPED, RunFiles
from studio.runtime.weights import SUFFIX, finetuned_folder

Entry = dict[str, Any]

_NOT_DOWNLOADED = re.compile(r"Could not download (.+ \(\d+ MB\)) from")
_NICENESS = 10
_STOP_TIMEOUT_MS = 5000


class FinetunedModel(RunFiles):
    """A finetuned model, and the files of its run."""

    def __init__(self, task: str, name: str) -> None:
        super().__init__(finetuned_folder(task).absolute() / f"{name}{SUFFIX}")
        self.task, self.name = task, name

    def log(self, start: int = 0) -> tuple[list[Entry], int]:
        """The entries from byte `start` on, and the byte after the last whole one."""
        try:
            with self.log_file.open("rb") as file:
                file.seek(start)
                lines = [line for line in file if line.endswith(b"\n")]
        except OSError:
            return [], start
        entries = []
        for line in lines:
            with suppress(ValueError):  # cut short by a kill or a full disk
                entries.append(json.loads(line))
        return entries, start + sum(map(len, lines))


class TrainingProcess(QObject):
    logged = Signal(list)  # new entries of the log
    printed = Signal(str)  # any other line of output
    ended = Signal(str)  # why it failed; empty if it finished or was stopped

    def __init__(
        self, parent: QObject, model: FinetunedModel, folder: Path, minutes: float, online: bool
    ) -> None:
        super().__init__(parent)
        self._online = online
        self.model, self.stopping = model, False
        self._training = False
        self._lines: list[str] = []
        if not model.checkpoint.exists():
            model.log_file.unlink(missing_ok=True)
        self._log_offset = model.log()[1]

        environment = QProcessEnvironment.systemEnvironment()
        environment.insert("PYTHONIOENCODING", "utf-8")
        if not online:
            environment.insert("HF_HUB_OFFLINE", "1")
        self._process = process = QProcess(self)
        process.setProcessEnvironment(environment)
        process.setWorkingDirectory(str(Path(studio.__file__).parents[1]))  # `trainer` lies beside `studio`
        process.setProcessChannelMode(QProcess.ProcessChannelMode.MergedChannels)
        process.setProgram(sys.executable)
        arguments = [model.task, folder.absolute(), "--minutes", minutes, "-o", model.output]
        process.setArguments(["-m", "trainer", "finetune", *map(str, arguments)])
        process.started.connect(self._lower_priority)
        process.readyRead.connect(self._read_output)
        process.finished.connect(self._finish)
        process.errorOccurred.connect(self._fail_to_start)

    def start(self) -> None:
        self._process.start()

    def missing_model(self) -> str | None:
        """The pretrained model, with its size, for lack of which a run that was kept offline ended."""
        found = _NOT_DOWNLOADED.search("\n".join(self._lines))
        return found[1] if found and not self._online else None

    def stop(self) -> None:
        """Ask it to save and end. Before the first step there is nothing to save, and no one listening."""
        self.stopping = True
        with suppress(OSError):
            if self._training:
                self.model.stop_file.touch()
                return
        self._process.kill()

    def stop_and_wait(self) -> None:
        self.stop()
        if not self._process.waitForFinished(_STOP_TIMEOUT_MS):
            self._process.kill()  # it resumes from its last checkpoint
            self._process.waitForFinished()

    def _lower_priority(self) -> None:
        """The pen shares the cores with it."""
        if sys.platform != "win32":
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self._process.processId(), _NICENESS)

    def _read_output(self) -> None:
        """The trainer prints a line after each entry that it logs, so nothing needs polling."""
        while self._process.canReadLine():
            line = bytes(self._process.readLine().data()).decode(errors="replace").rstrip()
            if line and "] step " not in line[:16]:
                self._lines.append(line)
                self.printed.emit(line)
        entries, self._log_offset = self.model.log(self._log_offset)
        if entries:
            self._training = True
            self.logged.emit(entries)

    def _finish(self, code: int, status: QProcess.ExitStatus) -> None:
        self._read_output()
        killed = status == QProcess.ExitStatus.CrashExit
        if self.stopping if killed else code in (0, STOPPED):
            self.ended.emit("")
        elif killed:
            self.ended.emit("The system ended the training, perhaps for lack of memory.")
        else:
            _, marker, message = ("\n" + "\n".join(self._lines)).rpartition("\nerror: ")
            self.ended.emit(message if marker else f"Training failed. {''.join(self._lines[-1:])}")

    def _fail_to_start(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart:
            self.ended.emit(f"Training could not start: {self._process.errorString()}")
