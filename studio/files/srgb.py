"""Any Pillow image to the one form the rest of Inkdesk sees: upright, sRGB, 8 bits."""

import io
import struct
from functools import cache, lru_cache

import numpy as np
from PIL import ExifTags, Image, ImageCms

from studio.files.bands import bands

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
MAX_DPI = 65536
_SRGB_TOLERANCE = 2  # levels that a profile may move a colour, and still count as sRGB
_PROFILE_DATE_AT, _PROFILE_DATE = 24, struct.pack(">6H", 2025, 1, 1, 0, 0, 0)
_PROFILE_MODES = {"GRAY": "L", "RGB ": "RGB", "CMYK": "CMYK"}


def to_srgb8(image: Image.Image) -> Image.Image:
    """An upright 8-bit sRGB image: RGBA if any pixel is see-through, else RGB.

    Of the metadata only `info["dpi"]` is kept, so a second call changes nothing. The argument is
    left as it was, and its pixels may be shared with the result.
    """
    image.load()  # TIFF turns itself upright here and drops its tag
    orientation, dpi = _orientation(image), dpi_of(image)
    result = _colour_managed(_eight_bit(image), image.info.get("icc_profile"))
    if orientation in _UPRIGHT:
        result = result.transpose(_UPRIGHT[orientation])
    if result is image:
        result = image._new(image.im)  # a plain Image without a copy of the pixels
        result.readonly = 1  # Pillow copies them before the first edit
    result.info = {"dpi": dpi[::-1] if orientation in (5, 6, 7, 8) else dpi} if dpi else {}
    return result


def dpi_of(image: Image.Image) -> tuple[float, float] | None:
    """Dots per inch across and down, if the image states a believable figure."""
    try:
        across, down = (float(value) for value in image.info["dpi"])
    except (KeyError, TypeError, ValueError):
        return None
    if not (1 < across < MAX_DPI and 1 < down < MAX_DPI):  # TIFF says 1 for "unknown"
        return None
    # PNG counts whole dots per metre, which turns 300 into 299.9994.
    across, down = (round(v) if abs(v - round(v)) < 0.02 else v for v in (across, down))
    return float(across), float(down)


@cache
def srgb_profile() -> bytes:
    """The ICC profile that tags an export. Its date is fixed, so that equal pictures give equal files."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile[:_PROFILE_DATE_AT] + _PROFILE_DATE + profile[_PROFILE_DATE_AT + len(_PROFILE_DATE) :]


def is_opaque(image: Image.Image) -> bool:
    """Of an image with an alpha band."""
    return all(image.crop(box).getchannel("A").getextrema()[0] == 255 for box in bands(image))


def is_srgb(profile: bytes | None) -> bool:
    """Whether `to_srgb8` leaves the colours of a picture with this ICC profile as they are."""
    return not profile or _transform_to_srgb(profile) is None


def on_white(image: Image.Image) -> Image.Image:
    """The RGB picture that an image shows when it lies on white paper."""
    if not image.has_transparency_data:
        return image if image.mode == "RGB" else image.convert("RGB")
    layer = image if image.mode == "RGBA" else image.convert("RGBA")
    paper = Image.new("RGB", image.size, "white")
    paper.paste(layer, mask=layer)
    paper.info = {"dpi": dpi} if (dpi := dpi_of(image)) else {}
    return paper


def _orientation(image: Image.Image) -> int:
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # editors mangle EXIF in endless ways, and the pixels are still good
        return 1


def _eight_bit(image: Image.Image) -> Image.Image:
    """The image in mode L, LA, RGB, RGBA or CMYK, with an alpha band only if it is used."""
    if image.mode in ("I", "F") or image.mode.startswith("I;"):
        image = _scaled_down(image)
    grey = image.mode in ("1", "L", "LA", "La")
    if image.has_transparency_data:
        image = _in_mode(image, "LA" if grey else "RGBA")
        if not is_opaque(image):
            return image
    return image if image.mode == "CMYK" else _in_mode(image, "L" if grey else "RGB")


def _scaled_down(image: Image.Image) -> Image.Image:
    """Deep grey as 8 bits. Pillow's own `convert` would clip it to white."""
    values = np.asarray(image)
    tiff_tags = getattr(image, "tag_v2", {})
    if image.mode.startswith("I;"):
        white = 4095 if tiff_tags.get(ExifTags.Base.BitsPerSample) == (12,) else 65535
    else:  # these two modes state no range
        values = np.nan_to_num(values)
        ranges = (1, 255, 65535) if image.mode == "F" else (255, 65535)
        # Float pictures overshoot their white a little after sharpening or resampling.
        slack = 2 if image.mode == "F" else 1
        peak = values.max()
        white = next((top for top in ranges if peak <= top * slack), 2**31 - 1)
    levels = np.multiply(values, 255 / white, dtype=np.float32)
    grey = np.rint(levels.clip(0, 255, out=levels), out=levels).astype(np.uint8)
    if tiff_tags.get(ExifTags.Base.PhotometricInterpretation) == 0:  # scanners' "white is zero"
        grey = 255 - grey
    if "transparency" in image.info:
        alpha = (values != image.info["transparency"]) * np.uint8(255)
        return Image.fromarray(np.dstack([grey, alpha]))
    return Image.fromarray(grey)


def _colour_managed(image: Image.Image, profile: bytes | None) -> Image.Image:
    clear = image.mode in ("LA", "RGBA")
    transform = _transform_to_srgb(profile) if isinstance(profile, bytes) else None
    if transform is None or not _profile_fits(transform.input_mode, image):
        return _in_mode(image, "RGBA" if clear else "RGB")
    result = transform.apply(_in_mode(image, transform.input_mode))
    if clear:
        result.putalpha(image.getchannel("A"))
    return result


def _profile_fits(profile_mode: str, image: Image.Image) -> bool:
    """Converters often leave the old profile on a picture whose mode they changed."""
    if profile_mode == "L" and image.mode in ("RGB", "RGBA"):  # 16-bit grey with alpha opens so
        pixels = np.asarray(image)
        return bool((pixels[..., 1:3] == pixels[..., :1]).all())
    return (profile_mode == "CMYK") == (image.mode == "CMYK")


@lru_cache(maxsize=16)
def _transform_to_srgb(profile: bytes) -> ImageCms.ImageCmsTransform | None:
    """None for a damaged profile, and for the many profiles that are sRGB by another name."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        mode = _PROFILE_MODES[source.profile.xcolor_space]
        transform = ImageCms.buildTransform(
            source,
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            ImageCms.Intent.RELATIVE_COLORIMETRIC,
            flags=ImageCms.Flags.BLACKPOINTCOMPENSATION,
        )
    except (OSError, KeyError, ImageCms.PyCMSError):
        return None
    if mode == "RGB":
        cube = (np.indices((6, 6, 6)).reshape(3, 6, 36).T * 51).astype(np.uint8)
        moved = np.asarray(transform.apply(Image.fromarray(cube)), np.int16) - cube
        if np.abs(moved).max() <= _SRGB_TOLERANCE:
            return None
    return transform


def _in_mode(image: Image.Image, mode: str) -> Image.Image:
    return image if image.mode == mode else image.convert(mode)
