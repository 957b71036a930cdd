"""Pretrained models from huggingface.co, downloaded once and used offline from then on.

A download runs in a process of its own. The hub's client has no way to stop a Xet transfer but to end that.
"""

import sys
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from studio.errors import InkdeskError
from studio.runtime.hub_part import download_tensors
from studio.runtime.progress import Progress
from studio.runtime.worker import Worker, serve

POLL_SECONDS = 0.1
WEIGHTS_FILE = "model.safetensors"


@dataclass(frozen=True)
class HubModel:
    title: str
    repository: str
    megabytes: int
    files: tuple[str, ...] = ("config.json", WEIGHTS_FILE)
    revision: str = "main"  # a commit's hash pins the model
    part: str = ""  # if given, only the tensors whose names start with it are downloaded

    def folder(self) -> Path | None:
        """Where the model lies, if all of it is on this machine. Never touches the network."""
        from huggingface_hub import try_to_load_from_cache

        found = [try_to_load_from_cache(self.repository, name, revision=self.revision) for name in self.files]
        if all(isinstance(path, str) for path in found):
            return Path(str(found[0])).parent
        has_part = self.part and all((self._part_folder / name).is_file() for name in self.files)
        return self._part_folder if has_part else None

    @property
    def _part_folder(self) -> Path:
        """Among the hub's assets, since its cache of models may hold whole files only."""
        from huggingface_hub.constants import HF_ASSETS_CACHE

        return Path(HF_ASSETS_CACHE, "inkdesk", self.repository.replace("/", "--"), self.revision, self.part)

    def fetch(self, progress: Progress | None = None) -> Path:
        """The model's folder; downloads what is missing."""
        return self.folder() or self._download(progress or Progress())

    def _download(self, progress: Progress) -> Path:
        from huggingface_hub.constants import HF_HUB_CACHE

        name = f"{self.title} ({self.megabytes} MB)"
        failure = (
            f"Could not download {name} from huggingface.co. Check the connection and the free disk space."
        )
        blobs = Path(HF_HUB_CACHE, f"models--{self.repository.replace('/', '--')}", "blobs")
        written = self._part_folder if self.part else blobs
        earlier, outcome = set(written.rglob("*.incomplete")), None
        arguments = HF_HUB_CACHE, self.repository, self.revision, self.part, str(written), *self.files
        progress.report(0, f"Downloading {name}")
        try:
            with closing(Worker(__name__, failure, *arguments)) as worker:
                while outcome is None:
                    time.sleep(POLL_SECONDS)
                    received, outcome = worker.ask()
                    progress.report(min(received / (self.megabytes * 1e6), 1), f"Downloading {name}")
        finally:
            # An ended process leaves its partial file, which the client would neither resume nor delete.
            for partial in () if isinstance(outcome, Path) else set(written.rglob("*.incomplete")) - earlier:
                with suppress(OSError):
                    partial.unlink()
        if isinstance(outcome, str):
            raise InkdeskError(f"{failure} ({outcome})")
        return outcome


def _serve_download(cache: str, repository: str, revision: str, part: str, folder: str, *files: str) -> None:
    """Answers each request with the bytes received, and the folder, an error's name or None."""
    import os
    from concurrent.futures import ThreadPoolExecutor

    from huggingface_hub import hf_hub_download, hf_hub_url
    from tqdm import tqdm

    bars: dict[str, list[tqdm]] = {name: [] for name in files}

    def download(name: str) -> Path:
        class Bar(tqdm):
            def __init__(self, *arguments: Any, **options: Any) -> None:
                super().__init__(*arguments, **options | {"disable": False})
                bars[name].append(self)

        if part and name == WEIGHTS_FILE:
            url = hf_hub_url(repository, name, revision=revision)
            download_tensors(url, part, Path(folder, name), Bar().update)
            return Path(folder, name)
        place: dict[str, Any] = {"local_dir": folder} if part else {"cache_dir": cache}
        return Path(hf_hub_download(repository, name, revision=revision, tqdm_class=Bar, **place))

    def status() -> tuple[int, Path | str | None]:
        done = job.done()
        # Xet counts a file on two bars: as it arrives, and as it is written.
        received = sum(max((bar.n for bar in each), default=0) for each in bars.values())
        if not done:
            return received, None
        return received, type(job.exception()).__name__ if job.exception() else job.result()[0].parent

    job = ThreadPoolExecutor(1).submit(lambda: [download(name) for name in files])
    serve(status)
    os._exit(0)  # the parent is gone; a plain exit would wait for the download


if __name__ == "__main__":
    _serve_download(*sys.argv[1:])
