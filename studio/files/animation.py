"""A drawing's replay as an animated GIF, WebP or PNG."""

import io
from pathlib import Path

from PIL import Image

from studio.document import Document
from studio.document.replay import replay_frames
from studio.files.atomic import write_atomically
from studio.files.srgb import srgb_profile
from studio.runtime.progress import Progress

ANIMATIONS = {".gif": "GIF", ".webp": "WebP", ".png": "PNG"}

_MAX_SIDE = 720  # pixels
_MAX_FRAMES = 200
_FRAME_MS = 60
_HOLD_MS = 2500  # on the finished drawing
_REPLAY_SHARE = 0.8  # of the time; encoding takes the rest


def save_replay(document: Document, path: Path, progress: Progress) -> None:
    """Writes the replay atomically, in the format that the ending names."""
    frames = []
    for done, pixels in replay_frames(document, _MAX_SIDE, _MAX_FRAMES, 1000 / _FRAME_MS):
        progress.report(_REPLAY_SHARE * done, "Replaying the strokes")
        frame = Image.fromarray(pixels).convert("RGB")
        is_gif = path.suffix.lower() == ".gif"
        frames.append(frame.quantize(method=Image.Quantize.MAXCOVERAGE) if is_gif else frame)
    progress.report(_REPLAY_SHARE, "Writing the animation")
    durations = [_FRAME_MS] * (len(frames) - 1) + [_HOLD_MS]
    encoded, kind = io.BytesIO(), ANIMATIONS[path.suffix.lower()]
    frames[0].save(
        encoded,
        kind,
        save_all=True,
        append_images=frames[1:],
        duration=durations,
        loop=0,
        icc_profile=srgb_profile(),
    )
    progress.check()
    write_atomically(path, encoded.getvalue())
