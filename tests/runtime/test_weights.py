import numpy as np
import pytest
from safetensors.torch import load_file, save_file

import studio
from studio.errors import InkdeskError
from studio.runtime.weights import shipped

PAGE = np.full((32, 32), 255, np.uint8)


def test_unusable_weights_are_named_with_the_cause(tmp_path):
    cut, newer = tmp_path / "cut.safetensors", tmp_path / "newer.safetensors"
    cut.write_bytes(shipped("lines").read_bytes()[:100_000])
    save_file(load_file(shipped("lines")), newer, {"format": "99", "task": "lines", "config": "{}"})
    for path, cause in [
        (cut, "not a readable"),
        (tmp_path / "absent", "not a readable"),
        (newer, "newer Inkdesk"),
        (shipped("matte"), "for matte, not for lines"),
    ]:
        with pytest.raises(InkdeskError, match=f"{path.name}.*{cause}"):
            studio.clean(PAGE, weights=path)
