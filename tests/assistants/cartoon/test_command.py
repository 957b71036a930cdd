import shutil

import numpy as np
from PIL import Image
from skimage import data

import studio
from studio.assistants.cartoon.settings import STYLES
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
