"""What a run was started with. Only a run of the same identity may resume its checkpoint."""

import hashlib
from pathlib import Path
from typing import Any

from studio.assistants.search.library.scan import scan
from studio.errors import InkdeskError
from trainer.task import Task


def run_identity(task: Task) -> dict[str, Any]:
    """The command's arguments, and a digest of the folder's pictures. It is saved in the checkpoint."""
    setup = task.setup
    command = {
        "task": task.name,
        "folder": str(setup.folder.resolve()),
        "mode": setup.mode,
        "recipe": setup.recipe,
        "settings": setup.settings,
        "weights": setup.weights and str(setup.weights.resolve()),
    }
    return {"identity": command, "pictures": _pictures_digest(setup.folder)}


def check_resumable(identity: dict[str, Any], saved: dict[str, Any], run_folder: Path) -> None:
    if saved["identity"] != identity["identity"]:
        raise InkdeskError(
            f"{run_folder} holds an unfinished run with other data or settings. "
            "Choose another output, or delete that folder."
        )
    if saved["pictures"] != identity["pictures"]:  # its scores and held-out files would not carry over
        raise InkdeskError(
            f"The pictures in {identity['identity']['folder']} have changed since this run was stopped. "
            f"Put them back to resume it, or start over by deleting {run_folder}."
        )


def _pictures_digest(folder: Path) -> str:
    """A digest of the pictures' names and sizes, leaving out the sample pictures of runs."""
    files = ((Path(path), size) for path, (size, _) in scan([str(folder)]).files.items())
    rows = sorted(
        (path.relative_to(folder).parts, size) for path, size in files if path.parent.suffix != ".run"
    )
    return hashlib.sha256(ascii(rows).encode()).hexdigest()
