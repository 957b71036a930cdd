"""On files laid out as Krita 5.1 writes them."""

import io
import zipfile

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from studio.document import PASS_THROUGH, Group, InkLayer, Rect, flatten
from studio.document.paper import paper
from studio.errors import InkdeskError
from studio.files.drawings import open_drawing
from studio.files.pictures import open_image

RED = np.full((64, 64, 4), (0, 0, 255, 255), np.uint8)  # blue comes first


def tiles(*placed, count=None):
    """Each is x, y and 64 x 64 pixels. One that LZF can't shrink is stored as it is."""
    depth = placed[0][2][0, 0].nbytes if placed else 4
    content = (
        f"VERSION 2\nTILEWIDTH 64\nTILEHEIGHT 64\nPIXELSIZE {depth}\nDATA {count or len(placed)}\n".encode()
    )
    for x, y, pixels in placed:
        planes = pixels.view(np.uint8).reshape(-1, depth).T.tobytes()
        packed = imagecodecs.lzf_encode(planes, out=2 * len(planes))
        data = b"\1" + packed if len(packed) < len(planes) else b"\0" + pixels.tobytes()
        content += f"{x},{y},LZF,{len(data)}\n".encode() + data
    return content


def layer(name, inner="", kind="paintlayer", space="RGBA", **attributes):
    attributes |= {"name": name, "filename": name, "nodetype": kind, "colorspacename": space}
    listed = " ".join(f'{key}="{value}"' for key, value in attributes.items())
    return f"<layer {listed}>{inner}</layer>"


@pytest.fixture
def kra(tmp_path):
    def write(layers, entries, merged=None, extra=""):
        with zipfile.ZipFile(tmp_path / "a.kra", "w") as archive:
            archive.writestr("mimetype", "application/x-krita")
            archive.writestr(
                "maindoc.xml",
                '<DOC xmlns="http://www.calligra.org/DTD/krita"><IMAGE name="猫" width="200" height="100" '
                f'x-res="300" colorspacename="RGBA"><layers>{"".join(layers)}</layers>{extra}</IMAGE></DOC>',
            )
            for name, content in ({f"{it}.defaultpixel": bytes(4) for it in entries} | entries).items():
                archive.writestr(f"unnamed/layers/{name}", content)
            if merged:
                merged.save(content := io.BytesIO(), "PNG")
                archive.writestr("mergedimage.png", content.getvalue())
        return tmp_path / "a.kra"

    return write


def test_layers_keep_their_pixels_places_and_properties(kra):
    noise = np.random.default_rng(0).integers(1, 256, (64, 64, 4), np.uint8)
    inner = layer("shade", compositeop="dodge", channelflags="1110") + layer("base", channellockflags="1110")
    layers = [
        layer("moved", x=37, y=-5, opacity=51, selected="true", visible=0, locked=1),
        layer("group", f"<layers>{inner}</layers>", "grouplayer", passthrough=1),
        layer("paper"),
    ]
    entries = {"moved": tiles((-64, 0, RED), (64, 64, noise)), "paper.defaultpixel": b"\xff" * 4}
    opened = open_drawing(kra(layers, entries | dict.fromkeys(("shade", "base", "paper"), tiles())))
    sheet, group, moved = opened.document.layers
    assert not opened.losses and opened.document.dpi == 300 and paper(opened.document) is sheet
    assert isinstance(group, Group) and group.blend == PASS_THROUGH
    base, shade = group.children
    assert (base.alpha_lock, base.clipped, shade.clipped, shade.blend) == (True, False, True, "color-dodge")
    assert (moved.opacity, moved.visible, moved.locked, opened.document.active) == (0.2, False, True, moved)
    assert (moved.tiles.read(Rect(-27, -5, 64, 64)) == (255, 0, 0, 255)).all()
    assert np.array_equal(moved.tiles.read(Rect(101, 59, 64, 64)), noise[..., [2, 1, 0, 3]])


@pytest.mark.parametrize(("default", "shown"), [(b"\xff", [255, 90]), (b"\0", [0, 90])])
def test_a_transparency_mask(kra, default, shown):
    mask = '<masks><mask nodetype="transparencymask" filename="m" x="10" y="0"/></masks>'
    entries = {"m.pixelselection": tiles((0, 0, np.full((64, 64, 1), 90, np.uint8)))}
    entries |= {"a": tiles((0, 0, RED)), "m.pixelselection.defaultpixel": default}
    assert flatten(open_drawing(kra([layer("a", mask)], entries)).document)[5, 9:11, 3].tolist() == shown


LINEAR = imagecodecs.cms_profile(
    "rgb", whitepoint=(0.3127, 0.329, 1), primaries=(0.64, 0.33, 1, 0.3, 0.6, 1, 0.15, 0.06, 1), gamma=1.0
)


@pytest.mark.parametrize(
    ("space", "pixel", "profile"),
    [
        ("RGBA16", np.uint16([5, 100, 200, 128]) * 257, imagecodecs.cms_profile("srgb")),
        ("RGBA16", np.uint16([99, 8352, 37852, 32896]), LINEAR),
        ("RGBAF16", np.float16([0.5776, 0.1274, 0.00152, 0.502]), LINEAR),
        ("RGBAF32", np.float32([0.5776, 0.1274, 0.00152, 0.502]), LINEAR),
    ],
    ids=["16", "16 linear", "half", "float"],
)
def test_deep_colour_keeps_its_darks(kra, space, pixel, profile):
    entries = {"a": tiles((0, 0, np.tile(pixel, (64, 64, 1)))), "a.icc": profile}
    opened = open_drawing(kra([layer("a", space=space)], entries | {"a.defaultpixel": bytes(pixel.nbytes)}))
    assert flatten(opened.document)[3, 3].tolist() == [200, 100, 5, 128] and "8 bits" in opened.losses[0]


def test_a_vector_layer_becomes_ink(kra):
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="48pt" height="24pt" viewBox="0 0 48 24">'
        '<rect x="12" y="6" width="12" height="6"/></svg>'
    )
    [ink] = open_drawing(
        kra([layer("v", kind="shapelayer")], {"v.shapelayer/content.svg": svg})
    ).document.layers
    assert isinstance(ink, InkLayer) and ink.bounds == Rect(50, 25, 50, 25)


def test_what_changes_the_look_is_said_and_the_commands_see_kritas_picture(kra):
    layers = [layer("invert", kind="adjustmentlayer"), layer("a")]
    path = kra(layers, {"a": tiles((0, 0, RED))}, Image.new("RGB", (200, 100), "cyan"))
    opened = open_drawing(path)
    assert "“invert”" in opened.losses[0] and "look changes: 100%" in opened.losses[1]
    assert opened.flattened.getpixel((0, 0)) == open_image(path).getpixel((0, 0)) == (0, 255, 255)


def test_without_a_flattened_picture_the_layers_stand_in(kra):
    ground = '<ProjectionBackgroundColor ColorData="/wAA/w=="/>'
    image = open_image(kra([layer("a")], {"a": tiles((0, 0, RED))}, extra=ground))
    assert (image.getpixel((0, 0)), image.getpixel((99, 0))) == ((255, 0, 0), (0, 0, 255))


def test_a_damaged_layer_costs_only_itself_and_a_huge_one_is_refused(kra):
    good = tiles((0, 0, RED))
    opened = open_drawing(kra([layer("a"), layer("b")], {"a": good[:-9], "b": good}))
    assert [bool(it.tiles) for it in opened.document.layers] == [True, False] and "“a”" in opened.losses[0]
    with pytest.raises(InkdeskError, match="200 megapixels"):
        open_drawing(kra([layer("a")], {"a": tiles(count=10**6)}))
