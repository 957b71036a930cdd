import shutil

import numpy as np
from PIL import Image
from skimage import data

import studio
from studio.assistants.cartoon.settings import STYLES
from studio.document import flatten
from studio.files.drawings import open_drawing
from studio.runtime.weights import finetuned_folder

PHOTO = np.ascontiguousarray(data.astronaut()[:300, 60:400])


def test_the_command_knows_the_users_styles_and_carries_on_past_a_bad_file(inkdesk, tmp_path):
    finetuned_folder("cartoon").mkdir(parents=True)
    shutil.copy(STYLES["painted"], finetuned_folder("cartoon") / "mine.safetensors")
    Image.fromarray(PHOTO).save(tmp_path / "good.png", dpi=(300, 300))
    (tmp_path / "bad.jpg").write_text("not a picture")
    status, _, errors = inkdesk("cartoon", tmp_path, "-o", tmp_path / "out", "--style", "mine")
    assert status == 1
    assert "bad.jpg" in errors
    with Image.open(tmp_path / "out" / "good.png") as result:
        assert np.array_equal(result, studio.cartoonize(PHOTO, "painted"))
        assert round(result.info["dpi"][0]) == 300


def test_a_layered_output_adds_up_to_the_flat_one_and_an_unknown_ending_is_refused_first(inkdesk, tmp_path):
    Image.fromarray(PHOTO[::3, ::3]).save(photo := tmp_path / "photo.png", dpi=(150, 150))
    for name in "flat.png", "layers.ora":
        assert inkdesk("cartoon", photo, "-o", tmp_path / name)[0] == 0
    document = open_drawing(tmp_path / "layers.ora").document
    [group] = document.layers
    assert [layer.name for layer in group.children] == ["Flats", "Shadows", "Ink"]
    assert round(document.dpi) == 150
    assert np.abs(flatten(document)[..., :3].astype(int) - Image.open(tmp_path / "flat.png")).max() <= 2
    status, _, said = inkdesk("cartoon", photo, "-o", tmp_path / "x.gif")
    assert status == 1 and said.startswith("error:")
