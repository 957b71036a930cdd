"""A part of a model's file, from a local server that serves byte ranges."""

import threading
from http.server import ThreadingHTTPServer

import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import load_file, save

from studio.errors import InkdeskError
from studio.runtime.hub import HubModel
from tests.runtime.test_hub import HASH, Hub

TENSORS = {
    name: np.arange(size, dtype="f4") for name, size in {"a.x": 9000, "b.x": 50, "b.y": 7, "c": 3}.items()
}
FILES = {"model.safetensors": save(TENSORS, {"format": "pt"}), "words.json": b"{}"}
MODEL = HubModel("A tower", "someone/model", 1, tuple(FILES), part="b.")


class RangeHub(Hub):
    def do_HEAD(self):
        self.answer(200, len(FILES[self.path.rpartition("/")[2]]), {"X-Repo-Commit": "c" * 40, "ETag": HASH})

    def do_GET(self):
        body, status = FILES[self.path.rpartition("/")[2]], 200
        if "Range" in self.headers and self.server.fault != "no ranges":
            start, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            body, status = body[start : last + 1], 206
        self.answer(status, len(body))
        is_cut = self.server.fault == "cut short" and body.endswith(TENSORS["b.y"].tobytes())
        self.server.sent += self.wfile.write(body[:-4] if is_cut else body)


@pytest.fixture
def hub(tmp_path, monkeypatch, default_hub_client):
    with ThreadingHTTPServer(("127.0.0.1", 0), RangeHub) as server:
        server.fault, server.sent = "", 0
        settings = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path)}
        for name, value in (settings | {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield server
        server.shutdown()


def test_only_the_part_is_downloaded(hub):
    assert MODEL.folder() is None
    folder = MODEL.fetch()
    found = load_file(folder / "model.safetensors")
    assert sorted(found) == ["b.x", "b.y"] and all((found[name] == TENSORS[name]).all() for name in found)
    assert folder == MODEL.folder() and (folder / "words.json").read_bytes() == b"{}"
    assert hub.sent < 1000


def test_a_whole_model_on_hand_serves_for_its_part(hub):
    whole = HubModel("A model", "someone/model", 1, ("model.safetensors",)).fetch()
    assert HubModel("A tower", "someone/model", 1, ("model.safetensors",), part="b.").folder() == whole


@pytest.mark.parametrize("fault", ["cut short", "no ranges"])
def test_a_bad_transfer_leaves_a_message_and_no_file(hub, tmp_path, fault):
    hub.fault = fault
    with pytest.raises(InkdeskError, match="Could not download A tower"):
        MODEL.fetch()
    assert MODEL.folder() is None and not list(tmp_path.rglob("*.incomplete"))
