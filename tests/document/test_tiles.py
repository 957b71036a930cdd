import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from studio.document import Rect, Tiles

places = st.integers(-300, 300)
sides = st.integers(1, 300)


def noise(width, height):
    return np.random.default_rng(width).integers(1, 256, (height, width, 4), np.uint8)


@given(places, places, sides, sides, places, places)
def test_pixels_come_back_from_wherever_they_were_put_or_moved(x, y, width, height, dx, dy):
    pixels, rect = noise(width, height), Rect(x, y, width, height)
    tiles = Tiles.from_array(pixels, x, y)
    assert tiles.bounds == rect
    assert np.array_equal(tiles.read(rect), pixels)
    assert tiles.moved(dx, dy) == Tiles.from_array(pixels, x + dx, y + dy)


def test_an_edit_shares_every_other_tile_and_leaves_the_old_snapshot_alone():
    pixels = noise(400, 400)
    old = Tiles.from_array(pixels)
    new = old.written(noise(5, 5), 130, 260)
    assert new.differing(old) == {(1, 2)}
    assert np.array_equal(old.read(Rect(0, 0, 400, 400)), pixels)
    assert not any(tile.flags.writeable for tile in new.grid.values())


def test_clear_areas_take_no_tiles_and_flat_ones_share_one():
    assert not Tiles.from_array(np.zeros((300, 300, 4), np.uint8))
    white = Tiles.from_array(np.full((512, 512, 3), 255, np.uint8))
    assert len({id(tile) for tile in white.grid.values()}) == 1
    assert white == Tiles.filled(Rect(0, 0, 512, 512), (255, 255, 255, 255))
