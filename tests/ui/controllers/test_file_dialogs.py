from pathlib import Path

import pytest
from PIL import Image
from PySide6.QtWidgets import QFileDialog


@pytest.mark.parametrize("scan", ["scan.png", "scan.jpg"])
def test_the_scan_is_not_offered_as_an_exports_name(window, answers, settle, monkeypatch, tmp_path, scan):
    Image.new("RGB", (40, 30), "grey").save(tmp_path / scan)
    window.file_controller.open(tmp_path / scan)
    settle()
    offered = []

    def accept(_parent, _title, start, _filters):
        offered.append(Path(start).name)
        return start, ""

    monkeypatch.setattr(QFileDialog, "getSaveFileName", accept)
    window.commands["save"].trigger()
    settle()
    window.file_controller.open(tmp_path / "scan.ora")  # which does not know what it was made from
    for _ in range(2):
        settle()
        window.commands["export"].trigger()
    settle()
    assert offered == ["scan.ora", "scan-2.png", "scan-3.png"]
