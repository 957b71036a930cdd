from pkgutil import resolve_name

import numpy as np
import pytest
from PIL import Image

import studio
from studio.assistants.registry import ASSISTANTS
from tests.assistants.toy import darken


@pytest.mark.parametrize("entry", ASSISTANTS.values(), ids=ASSISTANTS)
def test_an_entry_names_real_code_and_accepts_its_own_defaults(entry):
    for home in (entry.session, entry.panel, entry.trainer, *entry.commands, *entry.api):
        assert callable(resolve_name(home))
    for parameter in entry.parameters.values():
        assert parameter.accepts(parameter.default) and not parameter.accepts({"from": "a later release"})


def test_a_registered_assistant_is_a_command_and_a_function(toy, inkdesk, tmp_path):
    Image.new("RGB", (4, 4), (200, 100, 0)).save(tmp_path / "in.png")
    assert "Darken a picture" in inkdesk("--help")[1]
    assert inkdesk("shade", tmp_path / "in.png", tmp_path / "out.png")[0] == 0
    assert (np.asarray(Image.open(tmp_path / "out.png")) == (100, 50, 0, 255)).all()
    assert studio.darken is darken and {"darken", "clean", "open_image"} <= set(studio.__all__)
