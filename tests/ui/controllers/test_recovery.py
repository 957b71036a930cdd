"""Crashes, in the real window, with saves, autosaves and Apply held in mid-flight."""

import errno
import os
import random
import threading

import pytest
from PySide6.QtWidgets import QApplication

from studio.assistants.results import applied_at
from studio.assistants.session import Source
from studio.document import Document, PaintLayer
from studio.files import autosave
from studio.files.drawings import open_drawing, save_drawing
from studio.ui.canvas.testing import Pen
from studio.ui.controllers import files


def contents(document):
    """A stroke by its height, and a result by its id."""
    strokes = {round(stroke.points[0, 1]) for layer in document.walk() for stroke in layer.strokes}
    return strokes | {layer.id for layer in document.layers if applied_at(document, layer.id)}


class Artist:
    """Works in a window, and keeps account of what must be in its files."""

    def __init__(self, new_window, answers, settle, monkeypatch, path):
        self._new_window, self._answers, self._settle, self._patch = new_window, answers, settle, monkeypatch
        self.path, self.height, self.dead = path, 0, False
        self.disk, self.network = threading.Event(), threading.Event()  # jobs wait until these are set
        self.written = None  # the snapshot that last reached the disk, by a save or an autosave
        self.missing = set()  # from a file, though done before its save was asked for
        monkeypatch.setattr(os, "fsync", self._flush)
        for module, name in [(files, "write"), (autosave, "write_ora")]:
            monkeypatch.setattr(module, name, self._noted(getattr(module, name)))
        self._start(lambda: self.window.file_controller.start(Document.blank(200, 200)))

    def draw(self):
        active = self.window.controller.document.active
        if not (isinstance(active, PaintLayer) and active.visible):
            self.window.commands["new_layer"].trigger()
            self.steps.append("layer")
        self.height += 4
        self.steps.append(self.height)
        self.window.commands["ink"].trigger()
        Pen(self.window.canvas).stroke([(20, self.height), (100, self.height), (180, self.height)])

    def apply(self):
        active = self.window.controller.document.active
        if active.visible and active.strokes and not self.window.controller.edits.busy:
            self.lines.take(Source((active.id,)))
            self.let_apply_finish()
            self.steps.append(step := [])
            self.lines.apply(then=lambda layer_id: self._applied(step, layer_id))
            assert self.lines.is_applying

    def undo(self):
        self.steps[-1:] = []
        self.window.controller.undo()

    def save(self):
        self._answers.path, self._answers.choice = self.path, None
        asked = list(self.steps)

        def check():
            due = [step for step in asked if any(step is it for it in self.steps)]  # not undone since
            self.missing |= self._edits(due) - contents(open_drawing(self.path).document)

        self.window.file_controller.save(check)

    def autosave(self):
        self.window.recovery.autosave()

    def let_disk_finish(self):
        self._finish(self.disk, self.window.file_controller.writing)

    def let_apply_finish(self):
        self._finish(self.network, self.window.controller.edits)

    def finish(self):
        self.disk.set(), self.network.set()
        self._settle(self.window)
        self.disk.clear(), self.network.clear()

    def crash(self):
        """Then recovers what is offered, or else opens the file."""
        old, states, self.dead = self.window, self.states, True
        old.controller.jobs.close()
        self.disk.set()
        old.controller.jobs.join()
        old.recovery._store.close()
        old._may_close, self.dead = True, False
        newest = max((n for n, it in enumerate(states) if it is self.written), default=0)

        def recover():
            self._answers.choice = "Recover"
            self.window.recovery.offer()
            self._settle(self.window)
            if not self.window.file_controller.modified and self.path.exists():
                self.window.file_controller.open(self.path)
            elif not self.window.file_controller.modified:
                self.window.file_controller.start(Document.blank(200, 200))

        self._start(recover)
        assert self.window.controller.document in states[newest:]

    @property
    def expected(self):
        return self._edits(self.steps)

    def _edits(self, steps):
        """A step is a stroke's height, "layer", or for Apply a list that gets its result's id."""
        return self.before | {it if isinstance(it, int) else sum(it) for it in steps if it != "layer"}

    def _start(self, begin):
        self.window = self._new_window()
        self.disk.set()
        begin()
        self.lines = self.window.panel("lines").assistant
        self.finish()
        self.states, self.steps, self.before = (
            [self.window.controller.document],
            [],
            contents(self.window.controller.document),
        )
        self.window.controller.changed.connect(lambda change, states=self.states: states.append(change.new))
        real = self.lines.session.result

        def held(request, last, progress):
            while not self.network.wait(0.002):
                progress.check()
            return real(request, last, progress)

        self._patch.setattr(self.lines.session, "result", held)

    def _applied(self, step, layer_id):
        step.append(layer_id)
        self.steps = [*(it for it in self.steps if it is not step), step]

    def _finish(self, gate, queue):
        gate.set()
        while queue.busy:
            QApplication.processEvents()
        gate.clear()

    def _flush(self, _):
        if threading.current_thread() is not threading.main_thread():
            assert self.disk.wait(60)
            if self.dead:
                raise OSError(errno.EIO, "The process is gone")

    def _noted(self, write):
        def noted(document, *arguments, **options):
            write(document, *arguments, **options)
            self.written = document

        return noted


@pytest.fixture
def artist(new_window, answers, settle, monkeypatch, tmp_path):
    artist = Artist(new_window, answers, settle, monkeypatch, tmp_path / "work.ora")
    yield artist
    artist.disk.set(), artist.network.set()


STEPS = ["draw", "apply", "undo", "save", "autosave", "let_disk_finish", "let_apply_finish", "crash"]
WEIGHTS = [6, 2, 1, 3, 3, 5, 1, 2]


@pytest.mark.parametrize("seed", range(4))
def test_any_order_of_work_ends_in_a_file_with_every_finished_edit(artist, seed):
    steps = random.Random(seed).choices(STEPS, WEIGHTS, k=40)
    print(steps)
    for step in steps:
        getattr(artist, step)()
        QApplication.processEvents()
    artist.save()
    artist.finish()
    opened = open_drawing(artist.path)
    assert opened.document == artist.window.controller.document and not opened.losses
    assert contents(opened.document) == artist.expected and not artist.missing


def test_recovery_is_never_older_than_the_saved_file(artist):
    for step in ["draw", "autosave", "let_disk_finish", "draw", "save", "draw", "let_disk_finish", "crash"]:
        getattr(artist, step)()
    assert {4, 8} <= contents(artist.window.controller.document)


def test_a_recovered_drawing_still_spares_the_file_that_it_came_from(artist, answers, tmp_path):
    save_drawing(Document.blank(200, 200), source := tmp_path / "theirs.psd")
    original = source.read_bytes()
    artist.window.file_controller.open(source)
    artist.finish()
    artist.window.controller.settings.set("recent", [])
    for step in ["draw", "autosave", "let_disk_finish", "crash"]:
        getattr(artist, step)()
    answers.path, answers.choice = source, "Export"
    artist.window.commands["export_layers"].trigger()
    artist.finish()
    assert "Choose another name" in answers.asked[-1] and source.read_bytes() == original


def test_export_and_then_quit_wait_for_apply(artist, answers, tmp_path):
    artist.draw()
    artist.apply()
    answers.path, answers.choice = tmp_path / "out.psd", "Export"
    for command in ("export_layers", "quit"):
        artist.window.commands[command].trigger()
    assert not answers.asked
    artist.finish()
    assert len(open_drawing(answers.path).document.layers) == 3
    assert answers.asked[-1].startswith("Save the changes")
