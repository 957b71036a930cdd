"""Finetune an assistant on a folder of one's own work, and watch it learn."""

from PySide6.QtCore import QCoreApplication, QSize, Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QPlainTextEdit, QProgressBar, QVBoxLayout, QWidget

from studio.assistants.search.library.indexing import time_left
from studio.assistants.training import TASK_INFO
from studio.files.atomic import cause_of
from studio.ui.controllers.settings import Settings
from studio.ui.training.charts import Curve, SampleView
from studio.ui.training.form import TAUGHT, Form
from studio.ui.training.run import Entry, TrainingProcess
from studio.ui.widgets import basics
from studio.ui.widgets.basics import button, label, row


class TrainWindow(QWidget):
    """Closing it only hides it. A run ends with the application, and can be resumed."""

    ended = Signal(str)  # how a run turned out, in a sentence

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Train")
        self.run: TrainingProcess | None = None
        self.form = Form(Settings())
        self.start_button = button("Start", self._start, "play", primary=True)
        self.stop_button = button("Stop", self._stop, "stop", "Save the run, to resume it later")
        self.restart_button = button("Start over", self._start_over, tip="Discard the unfinished run")
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.status = label()
        self.problems = QPlainTextEdit(readOnly=True)
        self.loss = Curve("Training loss (should fall)", smoothing=8)
        self.score, self.sample = Curve("", dots=True), SampleView()
        self._lay_out()
        self.form.changed.connect(self._show_model)
        self.form.minutes.valueChanged.connect(self._redraw)
        self._show_model()
        if application := QCoreApplication.instance():
            application.aboutToQuit.connect(self.shut_down)

    def shut_down(self) -> None:
        if self.run:
            self.run.stop_and_wait()

    def _lay_out(self) -> None:
        buttons = row(self.start_button, self.restart_button, self.stop_button)
        side = basics.column(self.form, buttons, self.progress, self.status, None, spacing=6)
        side.setFixedWidth(320)
        self._charts = QWidget()
        results = QVBoxLayout(self._charts)
        results.setContentsMargins(0, 0, 0, 0)
        results.setSpacing(14)
        results.addWidget(row(self.score, self.loss, spacing=14), 2)
        results.addWidget(self.sample, 3)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(16, 16, 16, 16)
        layout.setSpacing(20)
        layout.addWidget(side)
        layout.addWidget(self._charts, 1)
        layout.addWidget(self.problems, 1)
        self.resize(QSize(1040, 620).boundedTo(self.screen().availableSize() - QSize(0, 32)))

    def _show_model(self, with_history: bool = True) -> None:
        """The chosen model's last run, finished or not."""
        model = self.form.model
        lesson = TASK_INFO[model.task]
        self.score.title.setText(f"{lesson.score} (should {'fall' if lesson.lower_is_better else 'rise'})")
        self.sample.title.setText(lesson.sample)
        self.loss.points.clear()
        self.score.points.clear()
        self.sample.show_file(None)
        self.progress.setValue(0)
        self._add_entries(model.log()[0] if with_history else [])
        self._show_problems("")
        self._show_idle()

    def _show_idle(self) -> None:
        unfinished, has_data = self.form.model.checkpoint.exists(), self.form.data_folder is not None
        self._show_controls()
        self.start_button.setText("Resume" if unfinished else "Start")
        self.start_button.setEnabled(has_data)
        if unfinished:
            self.status.setText(f"Stopped at {self.progress.value() / 1000:.0%}.")
        elif self.progress.value() == self.progress.maximum() and self.score.points:
            self.status.setText(self._outcome())
        else:
            self.status.setText("" if has_data else "Choose a folder to learn from.")

    def _show_controls(self) -> None:
        running = self.run is not None
        self.form.setEnabled(not running)
        self.start_button.setVisible(not running)
        self.restart_button.setVisible(not running and self.form.model.checkpoint.exists())
        self.stop_button.setVisible(running)
        self.stop_button.setEnabled(running)
        self.progress.setVisible(running)

    def _show_problems(self, text: str) -> None:
        self.problems.setPlainText(text.replace("\n  ", "\n\n"))
        self.problems.setVisible(bool(text))
        self._charts.setVisible(not text)

    def _start(self) -> None:
        model = self.form.model
        question = f"There is a model named “{model.name}” already."
        detail = "If this training turns out well, it takes that one's place."
        replaces = model.output.exists() and not model.checkpoint.exists()
        if not replaces or basics.ask(self, question, detail, "Replace"):
            self._launch()

    def _start_over(self) -> None:
        if basics.ask(self, "Discard the unfinished run?", "It can't be resumed afterwards.", "Discard"):
            self.form.model.checkpoint.unlink(missing_ok=True)
            self._show_model(with_history=False)

    def _launch(self, online: bool = False) -> None:
        model, folder = self.form.model, self.form.data_folder
        self._show_model(with_history=model.checkpoint.exists())
        if folder is None:  # gone since it was chosen
            return
        self.form.remember()
        try:
            self.run = TrainingProcess(self, model, folder, self.form.minutes.value(), online)
        except OSError as error:
            self._show_problems(f"Cannot write in {model.output.parent}: {cause_of(error)}.")
            return
        self.run.logged.connect(self._add_entries)
        self.run.printed.connect(self._show_output)
        self.run.ended.connect(self._end)
        self.status.setText("Checking your pictures…")
        self._show_controls()
        self.run.start()

    def _stop(self) -> None:
        if self.run:
            self.status.setText("Saving the run…")
            self.stop_button.setEnabled(False)
            self.run.stop()

    def _show_output(self, line: str) -> None:
        if line.startswith(("[", "Resuming")):  # progress, not a library's warning
            self.status.setText(line)

    def _add_entries(self, entries: list[Entry]) -> None:
        for entry in entries:
            if "losses" in entry:
                self.loss.add(entry["seconds"] / 60, sum(entry["losses"].values()))
            elif "metrics" in entry:
                self.score.add(entry["seconds"] / 60, entry["metrics"][entry["score"]])
        self._redraw()
        if any("metrics" in entry for entry in entries):
            self.sample.show_file(self.form.model.preview)
        if entries:
            self.progress.setValue(round(1000 * entries[-1]["fraction"]))
            if self.run and not self.run.stopping:
                left = time_left(60 * self.form.minutes.value() - entries[-1]["seconds"])
                self.status.setText(f"About {left} left. You can close this window and draw meanwhile.")

    def _redraw(self) -> None:
        for curve in (self.loss, self.score):
            curve.redraw(self.form.minutes.value())

    def _end(self, problem: str) -> None:
        assert self.run
        download = self.run.missing_model()
        self.run.deleteLater()
        self.run = None
        self._show_idle()
        if download:
            detail = "It is fetched once, from huggingface.co. Your pictures stay on this machine."
            if basics.ask(self, f"This training needs {download}.", detail, "Download"):
                self._launch(online=True)
            return
        if problem:
            self._show_problems(problem)
            self.status.setText("Training could not go on.")
        self.ended.emit(self.status.text())

    def _outcome(self) -> str:
        model, scores = self.form.model, [value for _, value in self.score.points]
        before, best = scores[0], min(scores) if TASK_INFO[model.task].lower_is_better else max(scores)
        if best == before:
            outcome = f"“{model.name}” stays as it was" if model.output.exists() else "no model was added"
            return (
                f"Nothing improved on the pictures kept aside for testing, so {outcome}. "
                "Try more pictures or more time."
            )
        return (
            f"“{model.name}” is ready in the {TAUGHT[model.task].title} panel's list of models. "
            f"On pictures kept aside for testing, its score went from {before:.3g} to {best:.3g} at best. "
            "With few pictures that can be luck, so compare the two by eye."
        )
