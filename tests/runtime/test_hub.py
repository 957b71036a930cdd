"""Downloads through the real clients, from a local server that speaks plain HTTP and Xet."""

import json
import random
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from studio.errors import Cancelled, InkdeskError
from studio.runtime.hub import HubModel
from studio.runtime.progress import Progress

CHUNK, CHUNKS, HASH = 100_000, 300, "ab" * 32
CONTENT = random.Random(0).randbytes(CHUNK) * CHUNKS
# Xet's storage format: each chunk has a version, its stored size, a compression scheme and its size.
XORB = (2 * (b"\0" + CHUNK.to_bytes(3, "little")) + CONTENT[:CHUNK]) * CHUNKS
# Its stated size is twice the true one, so that a bar which counts double is not hidden by its end.
MODEL = HubModel("A model", "someone/model", 2 * len(CONTENT) // 10**6, ("model.safetensors",))


class Hub(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, length, headers=()):
        self.send_response(status)
        for name, value in {"Content-Length": length, **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def do_HEAD(self):
        headers = {"X-Repo-Commit": "c" * 40, "ETag": HASH}
        if self.server.xet:
            headers |= {"X-Xet-Hash": HASH, "X-Xet-Refresh-Route": f"{self.server.url}/token"}
        self.answer(200 if "someone" in self.path else 404, len(CONTENT), headers)

    def do_GET(self):
        url, chunks = self.server.url, {"start": 0, "end": CHUNKS}
        if self.path == "/token":
            expiry = int(time.time()) + 3600
            self.answer(
                200, 0, {"X-Xet-Cas-Url": url, "X-Xet-Access-Token": "t", "X-Xet-Token-Expiration": expiry}
            )
        elif self.path.startswith("/v1/reconstructions"):
            if not self.headers.get("Range", "bytes=0-").startswith("bytes=0-"):
                return self.answer(416, 0)
            source = {"range": chunks, "url": f"{url}/xorb", "url_range": {"start": 0, "end": len(XORB) - 1}}
            terms = [{"hash": HASH, "unpacked_length": len(CONTENT), "range": chunks}]
            body = json.dumps({"offset_into_first_range": 0, "terms": terms, "fetch_info": {HASH: [source]}})
            self.answer(200, len(body))
            self.wfile.write(body.encode())
        elif self.path == "/xorb" or ("/resolve/" in self.path and not self.server.xet):
            self.send_slowly(XORB if self.server.xet else CONTENT)
        else:
            self.answer(404, 0)

    def send_slowly(self, body):
        """Stalls half way, until the test lets it go on."""
        self.answer(200, len(body))
        with suppress(OSError):
            self.wfile.write(body[: len(body) // 2])
            self.server.go_on.wait(60)
            self.wfile.write(body[len(body) // 2 :])
            self.server.sent_all = True
        self.server.ended.set()


@pytest.fixture(params=["http", "xet"])
def hub(request, tmp_path, monkeypatch, default_hub_client):
    if request.param == "xet":
        pytest.importorskip("hf_xet")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.url, server.xet = f"http://127.0.0.1:{server.server_port}", request.param == "xet"
        server.go_on, server.ended, server.sent_all = threading.Event(), threading.Event(), False
        settings = {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path), "HF_HUB_DISABLE_TELEMETRY": "1"}
        for name, value in (settings | {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield server
        server.go_on.set()
        server.shutdown()


def test_each_byte_counts_once(hub):
    fractions = []
    hub.go_on.set()
    folder = MODEL.fetch(Progress(lambda fraction, _: fractions.append(fraction)))
    assert folder == MODEL.folder() and (folder / "model.safetensors").read_bytes() == CONTENT
    assert fractions == sorted(fractions) and fractions[-1] == pytest.approx(0.5, abs=0.01)


def test_stop_ends_a_stalled_transfer_and_leaves_nothing(hub, tmp_path):
    progress = Progress(lambda fraction, _: fraction and progress.cancel())
    with pytest.raises(Cancelled):
        MODEL.fetch(progress)
    hub.go_on.set()
    assert hub.ended.wait(30) and not hub.sent_all
    assert MODEL.folder() is None and not list(tmp_path.rglob("*.incomplete"))


def test_a_failed_download_leaves_a_message_and_no_model(hub):
    model = HubModel("A model", "nobody/nothing", 12)
    with pytest.raises(InkdeskError, match=r"Could not download A model \(12 MB\)"):
        model.fetch()
    assert model.folder() is None
