"""Cut-out, against pymatting's closed form and foreground estimate, and against U2-Net's network."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from PIL import Image

import studio
from benchmarks import peers
from benchmarks.harness import Result, isolated, timed
from benchmarks.inputs import LARGEST, SIZES, photos
from benchmarks.routes import Job, Step, every_route
from studio.assistants.matte.models import DINO, SAM
from studio.imaging.sizes import scaled_size

U2NET_SIDE = 320  # pixels, as rembg runs it


class FindSubject(Job):
    def api(self) -> Callable[[], object]:
        return partial(studio.matte, studio.open_image(self.source))

    def command(self) -> Sequence[str | Path]:
        return "matte", self.source, "-o", self.source.with_name("cut-out.png")

    def window(self, window: Any) -> Iterator[Step]:
        yield "drop and preview", lambda: window.panel("matte").assistant.take(self.source)
        yield from self._apply(window)

    def peer(self) -> Sequence[str | Path]:
        return "matte", self.source, self.source.with_name("trimap.png")

    def _apply(self, window: Any) -> Iterator[Step]:
        yield "and apply", window.panel("matte").apply_button.click
        assert window.controller.document.active.tiles


class FromTrimap(FindSubject):
    def api(self) -> Callable[[], object]:
        return partial(
            studio.matte,
            studio.open_image(self.source),
            studio.open_image(self.source.with_name("trimap.png")),
        )

    def command(self) -> Sequence[str | Path]:
        return *super().command(), "--trimap", self.source.with_name("trimap.png")

    def window(self, window: Any) -> Iterator[Step]:
        from benchmarks.driving import finish

        finish(window, next(super().window(window))[1])
        with patch(
            "studio.ui.controllers.file_dialogs.choose_picture",
            return_value=self.source.with_name("trimap.png"),
        ):
            yield "load it and preview", window.panel("matte").load_button.click
        yield from self._apply(window)


def trimap_of(photo: Path) -> Path:
    return photo.parents[1] / "trimap" / f"{photo.stem}.png"


def whole_set(folder: Path) -> Iterator[Result]:
    ours, theirs = [], []
    for number, path in enumerate(sorted((folder / "image").iterdir())):
        call = partial(studio.matte, studio.open_image(path), studio.open_image(trimap_of(path)))
        ours.append(timed(call, number == 0, max_calls=1))
        theirs.append(timed(peers.matte(path, trimap_of(path)), number == 0, max_calls=1))
    yield Result(f"Mean of `{folder.name}` with trimaps, API", statistics.mean(ours), statistics.mean(theirs))


def against_u2net(folder: Path) -> Iterator[Result]:
    """The whole call with no trimap, against one float32 pass of rembg's network, in turns."""
    import torch

    from benchmarks.u2net import U2Net
    from studio.runtime.blocks import fold_batch_norm

    fold_batch_norm(network := U2Net().eval().requires_grad_(False))
    peer = partial(network, torch.rand(1, 3, U2NET_SIDE, U2NET_SIDE).to(memory_format=torch.channels_last))
    ours, theirs = [], []
    for number, path in enumerate(sorted((folder / "image").iterdir())):
        photo = studio.open_image(path)
        photo = photo.resize(scaled_size(photo.size[::-1], (500_000 / photo.width / photo.height) ** 0.5))
        ours.append(timed(partial(studio.matte, photo), number == 0, max_calls=1))
        theirs.append(timed(peer, number == 0, max_calls=1))
    name = f"Mean of `{folder.name}` alone at 0.5 MP, API, against U2-Net"
    yield Result(name, statistics.mean(ours), statistics.mean(theirs))


def corrections(photo: Path) -> Iterator[Result]:
    from benchmarks.driving import finish, opened_window
    from studio.ui.canvas.testing import Pen

    with opened_window() as window:
        panel: Any = window.panel("matte")
        finish(window, partial(panel.assistant.take, photo))
        pen, trimap = Pen(window.canvas), panel.session.trimap(panel.assistant.request)

        def to_preview(name: str, button: Any, value: int, reach: Sequence[int]) -> Result:
            """At eight places where the trimap has `value`."""
            finish(window, button.click)
            places, waits = np.argwhere(trimap == value)[:, ::-1], []
            for x, y in places[len(places) // 16 :: len(places) // 8].tolist():
                stroke = partial(pen.stroke, [(x + step, y + 0.6 * step) for step in reach])
                waits.append(finish(window, stroke, lambda: panel.preview.draft.state.trimap is not trimap))
                finish(window, window.controller.undo)
            seconds, stalls = np.transpose(waits)
            return Result(f"1.1 MP, window: {name} to preview", np.median(seconds), stall=stalls.max())

        yield to_preview("trimap stroke", panel.corrections.brushes.buttons["unknown"], 128, (-50, 50))
        yield to_preview("click on an object", panel.corrections.pickers.buttons["remove"], 255, (0,))


def run(data: Path, folder: Path) -> Iterator[Result]:
    SAM.fetch(), DINO.fetch()
    portrait = min((data / "matting" / "portraits-test" / "image").iterdir())
    for title, photo in photos(portrait, folder):
        Image.open(trimap_of(portrait)).resize(SIZES[title], Image.Resampling.NEAREST).save(
            folder / "trimap.png"
        )
        yield from every_route(FromTrimap(f"{title} and a trimap", photo, title != LARGEST))
        yield from every_route(FindSubject(f"{title} alone", photo, with_peer=False))
    for name in "studio-test", "portraits-test":
        yield from isolated(whole_set, data / "matting" / name)
        yield from isolated(against_u2net, data / "matting" / name)
    yield from isolated(corrections, portrait)
