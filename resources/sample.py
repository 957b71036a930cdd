"""Draws the sample rough: `python resources/sample.py` writes sample.ora and sample.png beside it.

Each line below is gone over several times, the way a hand searches for it: long and light at
first, then shorter and darker.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import svgelements
from PIL import Image
from scipy.ndimage import gaussian_filter1d

from studio.document import Brush, Document, Stroke, flatten
from studio.document.brush import paint_stroke
from studio.document.strokes import arc_lengths
from studio.files.drawings import save_drawing

SCALE = 2  # the paths are laid out on 800 x 600
OUTLINES = """
M270 178 C258 198 242 216 218 230 L246 238 L230 256 C262 288 320 306 368 306
M470 180 C480 200 496 218 520 232 L492 240 L508 258 C476 290 416 306 368 306
M270 178 C255 135 255 90 272 52 C305 68 330 95 345 122
M394 122 C412 92 440 68 474 56 C488 95 485 140 470 180
M345 122 C360 118 378 118 394 122
M299 292 C284 305 284 322 294 332 C340 354 402 354 446 332 C456 322 454 305 439 293
M300 333 C268 375 250 430 256 480 C258 498 263 511 272 521
M444 331 C472 368 488 420 486 470 C485 494 479 510 469 521
M483 540 C580 550 660 495 668 400 C672 340 645 290 600 256 C606 300 585 330 560 358 C535 388 530 430 483 453
M316 432 C317 465 322 495 326 520 C308 528 310 548 330 548 L352 548 C366 548 369 538 369 524 L369 462
M369 524 C369 540 373 548 386 548 L410 548 C430 548 432 528 414 520 C418 500 420 480 421 462
M398 347 C402 372 400 394 394 416 L438 422 C444 394 442 365 434 338
M120 476 L126 532 C128 545 140 548 160 548 C180 548 192 545 194 532 L200 476
"""
DETAILS = """
M286 152 C278 128 278 104 284 82 C301 95 313 110 321 130
M419 132 C430 112 444 97 460 86 C465 108 463 132 454 154
M256 203 C296 168 346 196 356 250
M484 205 C444 170 392 196 382 250
M322 347 C324 374 335 392 346 404 L353 390 L368 418 L383 390
M565 353 L589 376 L601 350 L624 378 L638 352 L667 380
M318 545 L272 547 C248 546 250 522 272 520 C284 519 296 521 306 526
M422 545 L468 547 C492 546 490 522 468 520 C456 519 444 521 434 526
M120 476 C120 461 200 461 200 476 C200 491 120 491 120 476
M121 490 C88 482 88 530 125 526
M148 446 C132 426 162 412 148 388
M174 442 C160 424 188 406 176 376
M46 549 L96 549
M566 160 C556 120 590 96 632 98 C636 136 608 168 566 160
M552 174 C570 154 588 138 610 120
M160 190 C172 160 150 138 116 140 C112 172 130 194 160 190
M172 204 C162 190 150 176 134 160
M610 549 L720 549
M540 512 C575 502 602 480 616 450
"""
ACCENTS = """
M290 236 C298 219 318 219 327 237
M411 237 C420 219 440 219 448 237
M356 254 C360 247 378 247 382 254 C382 262 374 267 369 267 C364 267 356 262 356 254
M348 277 C355 286 366 283 369 268
M390 277 C383 286 372 283 369 268
M401 372 L440 374
M399 395 L441 399
M402 418 L399 436
M416 420 L414 438
M430 422 L429 440
M336 534 L336 547
M402 534 L402 547
M160 532 C136 516 148 498 160 510 C172 498 184 516 160 532
"""
# Paths, then for each pass over them: stroke length, stray in pixels, and pressure.
PASSES = (
    (OUTLINES, ((380, 7.5, 0.35), (240, 6.5, 0.45))),
    (DETAILS, ((220, 5.0, 0.42),)),
    (OUTLINES, ((170, 5.5, 0.6), (120, 4.5, 0.7), (150, 3.0, 0.9))),
    (DETAILS, ((130, 4.0, 0.6), (110, 2.8, 0.8))),
    (ACCENTS, ((140, 3.2, 0.55), (120, 2.6, 0.7), (140, 1.6, 0.95))),
)


def trace(path: str) -> np.ndarray:
    """Points one pixel apart."""
    segments = [segment for segment in svgelements.Path(path) if not isinstance(segment, svgelements.Move)]
    points = np.vstack([segment.npoint(np.linspace(0, 1, 100)) for segment in segments]) * SCALE
    arc = arc_lengths(points)
    return np.column_stack([np.interp(np.arange(arc[-1]), arc, axis) for axis in points.T])


def search_for(
    line: np.ndarray, length: float, stray: float, random: np.random.Generator
) -> Iterator[np.ndarray]:
    """Overlapping strokes along a line, each a little off it and a little too long."""
    first, stray = 0, stray * min(0.45 + len(line) / 700, 1)  # small things are drawn with more care
    while first < len(line) - 8:
        last = first + round(length * random.uniform(0.7, 1.3))
        piece = gaussian_filter1d(line[first:last], 1 + stray / 2, axis=0, mode="nearest")
        t = np.linspace(0, 1, max(len(piece) // 5, 8))
        t = 0.5 * t + 0.5 * t * t * (3 - 2 * t)  # slow at both ends
        points = piece[(t * (len(piece) - 1)).astype(int)]
        offsets = random.normal(0, 1, (3, 2)).clip(-1.3, 1.3) * [[1.1], [0.7], [1.3]] * stray
        points += np.vander(t, 3) @ np.polyfit([0, 0.5, 1], offsets, 2)
        flick = points[-1] - points[-3]
        yield np.vstack([points, points[-1] + flick / np.hypot(*flick) * random.uniform(0.5, 2.5) * stray])
        first = last if last >= len(line) else last - round(length * random.uniform(0.15, 0.35))


def strokes() -> Iterator[Stroke]:
    random, clock = np.random.default_rng(3), 0.5
    for paths, passes in PASSES:
        for path in paths.strip().splitlines():
            for length, stray, pressure in passes:
                for points in search_for(trace(path), length, stray, random):
                    t = np.linspace(0, 1, len(points))
                    force = pressure * random.uniform(0.8, 1.2) * np.sin(np.pi * (0.1 + 0.84 * t)) ** 0.5
                    times = clock + 0.01 * np.arange(len(points))
                    clock = times[-1] + random.uniform(0.08, 0.3)
                    tilt = np.full((len(points), 2), (22, 14))
                    samples = np.column_stack([points, force.clip(0, 1), tilt, times]).round(3)
                    yield Stroke(Brush("pencil", 3.2, (36, 36, 46)), samples)


def main() -> None:
    document = Document.blank(800 * SCALE, 600 * SCALE)
    drawn, tiles = tuple(strokes()), document.active.tiles
    for stroke in drawn:
        tiles = paint_stroke(tiles, stroke, document.rect)
    document = document.with_layer(document.active.id, name="Rough", tiles=tiles, strokes=drawn)
    save_drawing(document, Path(__file__).with_suffix(".ora"))
    picture = Image.fromarray(flatten(document)).convert("L")
    picture.resize((560, 420), Image.Resampling.LANCZOS).save(
        Path(__file__).with_suffix(".png"), optimize=True
    )


if __name__ == "__main__":
    main()
