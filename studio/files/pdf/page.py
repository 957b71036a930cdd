"""A one-page PDF in sRGB, put together from lossless pictures, curves and transparency groups."""

from itertools import accumulate

import numpy as np
from PIL import Image
from zlib_ng import zlib_ng as zlib

from studio.document.ink import Ink, Shape
from studio.files.beziers import fitted_items
from studio.files.pdf import POINTS_PER_INCH
from studio.files.png import encode_png, pixel_data
from studio.files.srgb import srgb_profile

_CATALOGUE, _PAGES, _PAGE, _RESOURCES = range(1, 5)  # the numbers of the objects that are written last
_LONGEST_SIDE = 14_400  # units; a longer page needs larger ones


def encode_pdf(image: Image.Image, dpi: tuple[float, float] | None = None) -> bytes:
    """Of a 1-bit, grey or RGB image, at its print size."""
    page = Page(image.size)
    return page.finished(page.picture(image), dpi or (POINTS_PER_INCH, POINTS_PER_INCH))


class Page:
    """Its methods give operators that paint, in pixels from the top left corner."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._size = size
        self._bodies = [b""] * _RESOURCES
        self._forms: list[int] = []
        self._states: dict[str, str] = {}  # graphics states, to their names
        self._srgb = f"[/ICCBased {self._stream('/N 3/Alternate/DeviceRGB', srgb_profile())} 0 R]"

    def picture(self, image: Image.Image) -> str:
        """It covers the page."""
        self._forms.append(number := self._image(image))
        return "q {0} 0 0 -{1} 0 {1} cm /X{2} Do Q\n".format(*self._size, number)

    def curves(self, ink: Ink) -> str:
        """A line is the filled shape that it covers, since a PDF's stroke has one width."""
        rows = ["/sRGB cs"]
        for item, curves in fitted_items(ink, outline=True):
            colour = " ".join(f"{level / 255:.4f}" for level in item.color)
            fill = "f*" if isinstance(item, Shape) and not item.nonzero else "f"
            state = self._state(f"/ca {item.opacity:.3f}")
            rows.append(f"{state} {colour} sc {''.join(map(_path, curves))}{fill}")
        return "\n".join([*rows, ""])

    def group(self, operators: str, blend: str, opacity: float, mask: Image.Image | None) -> str:
        """The operators painted by themselves, and then laid on the page as a layer is."""
        state = f"/BM/{blend}/ca {opacity:.3f}"
        if mask:
            levels = self._form(self.picture(mask), "/DeviceGray")
            state += f"/SMask<</S/Luminosity/G {levels} 0 R>>"
        return f"q {self._state(state)} /X{self._form(operators, self._srgb)} Do Q\n"

    def finished(self, operators: str, dpi: tuple[float, float]) -> bytes:
        points = [side * POINTS_PER_INCH / dots for side, dots in zip(self._size, dpi, strict=True)]
        unit = max(max(points) / _LONGEST_SIDE, 1)
        width, height = (side / unit for side in points)
        to_pixels = f"{width / self._size[0]:.9f} 0 0 {-height / self._size[1]:.9f} 0 {height:.5f} cm\n"
        contents = self._stream("", (to_pixels + operators).encode())
        forms = "".join(f"/X{number} {number} 0 R" for number in self._forms)
        states = "".join(f"/{name}<<{state}>>" for state, name in self._states.items())
        group = f"/Group<</S/Transparency/I true/CS{self._srgb}>>" if self._states else ""
        last = (
            f"<</Type/Catalog/Pages {_PAGES} 0 R>>",
            f"<</Type/Pages/Kids[{_PAGE} 0 R]/Count 1>>",
            f"<</Type/Page/Parent {_PAGES} 0 R/MediaBox[0 0 {width:.3f} {height:.3f}]/UserUnit {unit:.5f}"
            f"/Contents {contents} 0 R/Resources {_RESOURCES} 0 R{group}>>",
            f"<</ColorSpace<</sRGB{self._srgb}>>/XObject<<{forms}>>/ExtGState<<{states}>>>>",
        )
        self._bodies[:_RESOURCES] = map(str.encode, last)
        parts = [b"%PDF-1.6\n%\xff\xff\xff\xff\n"]
        parts += (b"%d 0 obj\n%b\nendobj\n" % it for it in enumerate(self._bodies, 1))
        count, (*offsets, end) = len(parts), accumulate(map(len, parts))
        parts += [b"xref\n0 %d\n0000000000 65535 f \n" % count, *(b"%010d 00000 n \n" % it for it in offsets)]
        trailer = f"trailer<</Size {count}/Root {_CATALOGUE} 0 R>>\nstartxref\n{end}\n%%EOF\n"
        return b"".join([*parts, trailer.encode()])

    def _image(self, image: Image.Image) -> int:
        entries = "/Subtype/Image/Width {}/Height {}".format(*image.size)
        if image.mode == "RGBA":
            entries += f"/SMask {self._image(image.getchannel('A'))} 0 R"
            image = image.convert("RGB")
        depth = f"/BitsPerComponent {1 if image.mode == '1' else 8}"
        entries += f"{depth}/ColorSpace{self._srgb if image.mode == 'RGB' else '/DeviceGray'}"
        # A PDF can hold a PNG's filtered rows as they are.
        entries += f"/DecodeParms<</Predictor 15/Colors {len(image.mode)}/Columns {image.width}{depth}>>"
        return self._packed_stream(entries, pixel_data(encode_png(image)))

    def _form(self, operators: str, colours: str) -> int:
        entries = "/Subtype/Form/BBox[0 0 {} {}]".format(*self._size)
        entries += f"/Resources {_RESOURCES} 0 R/Group<</S/Transparency/I true/CS{colours}>>"
        self._forms.append(self._stream(entries, operators.encode()))
        return self._forms[-1]

    def _state(self, entries: str) -> str:
        return f"/{self._states.setdefault(entries, f'G{len(self._states)}')} gs"

    def _stream(self, entries: str, content: bytes) -> int:
        return self._packed_stream(entries, zlib.compress(content))

    def _packed_stream(self, entries: str, packed: bytes) -> int:
        head = f"<<{entries}/Filter/FlateDecode/Length {len(packed)}>>stream\n"
        self._bodies.append(head.encode() + packed + b"\nendstream")
        return len(self._bodies)


def _path(curve: np.ndarray) -> str:
    start, *rest = (f"{point.real:.2f} {point.imag:.2f} " for point in curve.tolist())
    return f"{start}m {''.join(''.join(rest[at : at + 3]) + 'c ' for at in range(0, len(rest), 3))}h "
