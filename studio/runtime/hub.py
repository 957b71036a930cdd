"""Pretrained models from huggingface.co, downloaded once and used offline from then on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from studio.errors import Cancelled, InkdeskError
from studio.runtime.progress import Progress


@dataclass(frozen=True)
class HubModel:
    title: str
    repository: str
    megabytes: int
    files: tuple[str, ...] = ("config.json", "model.safetensors")

    def folder(self) -> Path | None:
        """Where the model lies, if all of it is on this machine. Never touches the network."""
        from huggingface_hub import try_to_load_from_cache

        found = [try_to_load_from_cache(self.repository, name) for name in self.files]
        return Path(str(found[0])).parent if all(isinstance(path, str) for path in found) else None

    def fetch(self, progress: Progress | None = None) -> Path:
        """The model's folder, for `from_pretrained`; downloads what is missing."""
        return self.folder() or self._download(progress or Progress())

    def _download(self, progress: Progress) -> Path:
        from huggingface_hub import hf_hub_download
        from tqdm import tqdm

        message = f"Downloading {self.title} ({self.megabytes} MB)"
        total, received = self.megabytes * 1e6, 0.0

        class Reporter(tqdm):
            def __init__(self, *args: Any, **options: Any) -> None:
                super().__init__(disable=True)

            def update(self, n: float | None = 1) -> None:
                nonlocal received
                received += n or 0
                progress.report(min(received / total, 1), message)

        progress.report(0, message)
        try:
            paths = [hf_hub_download(self.repository, name, tqdm_class=Reporter) for name in self.files]
        except Cancelled:
            raise
        except Exception as error:  # the hub, its HTTP client and its storage backend share no base class
            progress.check()
            raise InkdeskError(
                f"Could not download {self.title} ({self.megabytes} MB) from huggingface.co. "
                f"Check the connection and the free disk space. ({type(error).__name__})"
            ) from error
        return Path(paths[0]).parent
