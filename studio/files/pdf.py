"""A picture as a one-page PDF. Pillow's writer would store it as a JPEG, which blurs line art."""

import zlib
from itertools import accumulate

from PIL import Image

_POINTS_PER_INCH = 72


def encode_pdf(image: Image.Image, dpi: tuple[float, float] | None = None) -> bytes:
    """Of a grey or RGB image, losslessly, at its print size."""
    width, height = (
        side * _POINTS_PER_INCH / dots
        for side, dots in zip(image.size, dpi or (_POINTS_PER_INCH,) * 2, strict=True)
    )
    page, pixels = b"%.3f 0 0 %.3f 0 0 cm /I Do" % (width, height), zlib.compress(image.tobytes(), 1)
    bodies = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 %.3f %.3f]/Contents 4 0 R" % (width, height)
        + b"/Resources<</XObject<</I 5 0 R>>>>>>",
        b"<</Length %d>>stream\n%b\nendstream" % (len(page), page),
        b"<</Subtype/Image/Width %d/Height %d/BitsPerComponent 8/Filter/FlateDecode" % image.size
        + b"/ColorSpace/Device%b" % (b"Gray" if image.mode == "L" else b"RGB")
        + b"/Length %d>>stream\n%b\nendstream" % (len(pixels), pixels),
    ]
    parts = [
        b"%PDF-1.4\n%\xff\xff\xff\xff\n",
        *(b"%d 0 obj\n%b\nendobj\n" % it for it in enumerate(bodies, 1)),
    ]
    *offsets, end = accumulate(map(len, parts))
    parts += [b"xref\n0 6\n0000000000 65535 f \n", *(b"%010d 00000 n \n" % it for it in offsets)]
    return b"".join([*parts, b"trailer<</Size 6/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % end])
