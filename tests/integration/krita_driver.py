"""A second plug-in, which uses Inkdesk's from inside Krita and writes down what happened."""

import json
import os
import traceback
from pathlib import Path

from krita import Krita
from PyQt5.QtCore import QByteArray, QProcess, QTimer
from PyQt5.QtGui import QImage
from PyQt5.QtWidgets import QApplication, QMessageBox, QProgressDialog, QPushButton

FOLDER = Path(os.environ["DRIVER_FOLDER"])
SRGB = ("RGBA", "U8", "sRGB-elle-V2-srgbtrc.icc")
krita, report = Krita.instance(), {}


def drawing(*layers, space=SRGB):
    """Each layer is a name, a picture's file and its corner. The last is the active one."""
    document = krita.createDocument(320, 240, "Test", *SRGB, 300.0)
    document.setBatchmode(True)
    for name, file, corner in layers:
        image = QImage(str(FOLDER / file)).convertToFormat(QImage.Format_ARGB32)
        node = document.createNode(name, "paintlayer")
        data = QByteArray(image.constBits().asstring(image.sizeInBytes()))
        node.setPixelData(data, *corner, image.width(), image.height())
        document.rootNode().addChildNode(node, None)
    if space != SRGB:
        document.setColorSpace(*space)
    krita.activeWindow().addView(document)
    yield
    document.setActiveNode(node)
    yield
    return document


def use(case, command, document, stop=False):
    seen = report[case] = {"messages": [], "progress": False}

    def watch():
        dialog = QApplication.activeModalWidget()
        if isinstance(dialog, QMessageBox):
            seen["messages"].append(dialog.text())
            dialog.accept()
        elif isinstance(dialog, QProgressDialog):
            seen["progress"] = True
            if stop:
                seen["stopped"] = dialog.findChild(QProcess).processId()
                dialog.findChild(QPushButton).click()

    timer = QTimer(interval=200, timeout=watch)
    timer.start()
    krita.action(f"inkdesk_{command}").trigger()
    timer.stop()
    yield
    if document:
        document.waitForDone()
        seen["layers"] = [[it.name(), it.visible(), it.blendingMode()] for it in document.topLevelNodes()[1:]]
        document.projection(0, 0, 320, 240).save(str(FOLDER / f"{case}.out.png"))


def script():
    while not krita.activeWindow():
        yield
    scripts = krita.action("inkdesk")
    report["menu"] = [action.text().replace("&", "") for action in scripts.menu().actions()]
    yield from use("no drawing", "clean", None)
    document = yield from drawing(("Rough", "rough.png", (0, 0)))
    yield from use("stop", "clean", document, stop=True)
    yield from use("clean", "clean", document)
    krita.action("edit_undo").trigger()
    yield
    report["undone"] = [it.name() for it in document.topLevelNodes()[1:]]
    document = yield from drawing(("Hints", "hints.png", (0, 0)), ("Lines", "lines.png", (0, 0)))
    yield from use("flat", "flat", document)
    linear = ("RGBA", "U16", "sRGB-elle-V2-g10.icc")
    document = yield from drawing(("Photo", "photo.png", (100, 40)), space=linear)
    yield from use("cartoon", "cartoon", document)
    document = yield from drawing(("Photo", "photo.png", (100, 40)))
    yield from use("matte", "matte", document)
    document = yield from drawing(("<b>猫", "empty.png", (0, 0)))
    yield from use("empty", "cartoon", document)


def step(steps):
    try:
        next(steps)
        return QTimer.singleShot(500, lambda: step(steps))
    except StopIteration:
        pass
    except Exception:
        report["error"] = traceback.format_exc()
    (FOLDER / "report.json").write_text(json.dumps(report))
    os._exit(0)


QTimer.singleShot(0, lambda: step(script()))
