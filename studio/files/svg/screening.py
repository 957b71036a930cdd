"""Reads an SVG's XML within limits, and takes out all that is not a plain shape.

Only what is left reaches svgelements, so no script, picture or other file is ever looked at.
"""

import re
from statistics import fmean
from typing import IO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from svgelements import Color, Length

from studio.errors import InkdeskError
from studio.files.importing import Losses

MAX_BYTES = 128 << 20
MAX_ELEMENTS = 250_000  # with every copy that <use> makes
MAX_DEPTH = 100

_NAMESPACE = "{http://www.w3.org/2000/svg}"
_HREFS = "href", "{http://www.w3.org/1999/xlink}href"
_KEPT = {
    "svg",
    "g",
    "defs",
    "use",
    "style",
    "path",
    "line",
    "polyline",
    "polygon",
    "rect",
    "circle",
    "ellipse",
}
_AS_GROUP = {"a", "switch", "symbol"}
_LEFT_OUT = {
    "text": "Text is left out; turn it into paths first.",
    "flowRoot": "Text is left out; turn it into paths first.",
    "image": "Pictures inside the SVG are left out.",
    **dict.fromkeys(["script", "animate", "animateTransform", "set"], "Scripts and animation are left out."),
}


def screened(file: IO[bytes], losses: Losses) -> Element:
    """The root element, with tags that have no namespace."""
    content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InkdeskError(f"it is over the limit of {MAX_BYTES >> 20} MB for an SVG")
    if content.count(b"<") > 4 * MAX_ELEMENTS:
        raise _too_many()
    try:
        root = ElementTree.fromstring(content.lstrip())  # expat loads no entity, and bounds their growth
    except ElementTree.ParseError as error:
        raise InkdeskError(f"the SVG is damaged or incomplete ({error})") from error
    if root.tag.removeprefix(_NAMESPACE) != "svg":
        raise InkdeskError("it is XML, but not an SVG drawing")
    root.tag = "svg"
    colors = _gradient_colors(root)
    _prune(root, losses, 0)
    named = {element.get("id"): element for element in root.iter()}
    if max(_copies(root, named, {}, losses, 0)) > MAX_ELEMENTS:
        raise _too_many()
    _flatten_paints(root, colors, losses)
    return root


def _too_many() -> InkdeskError:
    return InkdeskError(f"it is over the limit of {MAX_ELEMENTS:,} elements for an SVG")


def _prune(parent: Element, losses: Losses, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise InkdeskError(f"its groups are nested over {MAX_DEPTH} deep")
    kept = []
    for child in parent:
        tag = child.tag.removeprefix(_NAMESPACE)
        if tag in _LEFT_OUT:
            losses.add(_LEFT_OUT[tag])
        elif tag in _KEPT | _AS_GROUP:
            child.tag = "g" if tag in _AS_GROUP else tag
            _prune(child, losses, depth + 1)
            if tag == "symbol":  # shows only where it is used
                child.tag = "svg" if "viewBox" in child.attrib and "width" in child.attrib else "g"
                (holder := Element("defs")).append(child)
                child = holder
            kept.append(child)
    parent[:] = sorted(kept, key=lambda it: it.tag not in ("style", "defs"))  # styles reach only what follows


def _copies(
    element: Element,
    named: dict[str | None, Element],
    known: dict[Element, tuple[int, int]],
    losses: Losses,
    depth: int,
) -> tuple[int, int]:
    """With each <use> filled in: how many elements one holds, and how many its path data counts as."""
    if depth > MAX_DEPTH:
        raise InkdeskError("it has a <use> that contains itself, or is nested too deep")
    if element not in known:
        inner = list(element)
        if element.tag == "use":
            target = next(filter(None, [element.attrib.pop(name, "") for name in _HREFS]), "#")
            if not target.startswith("#"):
                losses.add("Parts that lie in other files are left out.")
            elif target[1:] in named:
                element.set("href", target)
                inner.append(named[target[1:]])
        counts = [_copies(child, named, known, losses, depth + 1) for child in inner]
        data = len(element.get("d") or element.get("points") or "") * MAX_ELEMENTS // MAX_BYTES
        known[element] = 1 + sum(it[0] for it in counts), data + sum(it[1] for it in counts)
    return known[element]


def _gradient_colors(root: Element) -> dict[str, str]:
    """The mean of each gradient's stops, by id. Inkscape keeps the stops in a second gradient."""
    gradients = {it.get("id", ""): it for it in root.iter() if it.tag.endswith("Gradient")}
    own = {}
    for name, gradient in gradients.items():
        stops = []
        for stop in gradient.findall("{*}stop"):
            values = stop.attrib | dict(re.findall(r"([\w-]{1,20})\s*:\s*([^;]+)", stop.get("style", "")))
            color = Color(values.get("stop-color", "black").strip())
            opacity = Length(values.get("stop-opacity", 1)).value(relative_length=1)
            stops.append([color.red or 0, color.green or 0, color.blue or 0, 255 * min(max(opacity, 0), 1)])
        if stops:
            own[name] = "#" + bytes(round(fmean(channel)) for channel in zip(*stops, strict=True)).hex()
    links = {name: it.get(_HREFS[0], it.get(_HREFS[1], ""))[1:] for name, it in gradients.items()}
    return {name: own[link] for name, link in links.items() if link in own} | own


def _flatten_paints(root: Element, colors: dict[str, str], losses: Losses) -> None:
    def flat(match: re.Match[str]) -> str:
        losses.add("Gradients and patterns become one flat colour.")
        return match[1] + colors.get(match[2], "gray")

    paint = re.compile(r"""(^|(?:fill|stroke)\s*:\s*)url\(["']?#?([^)"']{0,200})["']?\)[^;}]*""")
    for element in root.iter():
        for name in ("fill", "stroke", "style"):
            if "url(" in element.get(name, ""):
                element.set(name, paint.sub(flat, element.attrib[name]))
        element.text = paint.sub(flat, element.text or "") if element.tag == "style" else None
