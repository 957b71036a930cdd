"""Between Krita's layers, in any colour space, and the 8-bit sRGB pictures that Inkdesk takes and gives."""

from __future__ import annotations

from krita import Document, Krita, Node

from .qt import QtCore, QtGui

SRGB = ("RGBA", "U8", "sRGB-elle-V2-srgbtrc.icc")
BGRA = QtGui.QImage.Format.Format_ARGB32  # the order of that space's bytes
METRES_PER_INCH = 0.0254


def read(document: Document, node: Node, area: QtCore.QRect) -> QtGui.QImage:
    """A layer or a group as it looks by itself, with its masks."""
    data = _converted(node.projectionPixelData(*area.getRect()), area, _space_of(node), SRGB)
    image = QtGui.QImage(bytes(data), area.width(), area.height(), BGRA).copy()
    image.setDotsPerMeterX(round(document.xRes() / METRES_PER_INCH))
    image.setDotsPerMeterY(round(document.yRes() / METRES_PER_INCH))
    return image


def new_layer(document: Document, name: str, image: QtGui.QImage, area: QtCore.QRect) -> Node:
    """A paint layer in the document's colour space, not yet among its layers."""
    layer = document.createNode(name, "paintlayer")
    data = QtCore.QByteArray(_bytes_of(image.convertToFormat(BGRA)))
    layer.setPixelData(_converted(data, area, SRGB, _space_of(layer)), *area.getRect())
    return layer


def is_mostly_opaque(image: QtGui.QImage) -> bool:
    """As a scan is, and lines on a clear layer are not."""
    alpha = _bytes_of(image)[3::4]
    return alpha.count(255) > len(alpha) / 2


def _bytes_of(image: QtGui.QImage) -> bytes:
    return image.constBits().asstring(image.sizeInBytes())


def _space_of(node: Node) -> tuple[str, str, str]:
    return node.colorModel(), node.colorDepth(), node.colorProfile()


def _converted(
    data: QtCore.QByteArray, area: QtCore.QRect, source: tuple, target: tuple
) -> QtCore.QByteArray:
    """In a document of its own, since a conversion in the user's would enter its undo history."""
    if source == target:
        return data
    whole = 0, 0, area.width(), area.height()
    scratch = Krita.instance().createDocument(*whole[2:], "Inkdesk", *source, 72.0)
    try:
        scratch.setBatchmode(True)
        layer = scratch.createNode("Pixels", "paintlayer")
        layer.setPixelData(data, *whole)
        scratch.rootNode().addChildNode(layer, None)
        scratch.setColorSpace(*target)
        scratch.waitForDone()
        return layer.pixelData(*whole)
    finally:
        scratch.setModified(False)
        scratch.close()
