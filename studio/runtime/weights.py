"""Finding and describing weight files, without loading torch.

A weight file is safetensors whose metadata holds `format`, `task` and `config`: the JSON keyword
arguments that build its network.
"""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from studio.errors import InkdeskError
from studio.paths import WEIGHTS, data_folder

FORMAT = 1
SUFFIX = ".safetensors"


def shipped(name: str) -> Path:
    return WEIGHTS / f"{name}{SUFFIX}"


def finetuned_folder(task: str) -> Path:
    return data_folder() / "models" / task


def finetuned(task: str) -> list[Path]:
    """The user's own models for a task, by name."""
    return sorted(finetuned_folder(task).glob(f"*{SUFFIX}"))


def metadata(task: str, config: dict[str, Any]) -> dict[str, str]:
    return {"format": str(FORMAT), "task": task, "config": json.dumps(config)}


def read_config(path: Path, task: str) -> dict[str, Any]:
    """The arguments that build the file's network, once the file is known to suit `task`."""
    try:
        with safe_open(path, "numpy") as file:
            found = file.metadata() or {}
    except (OSError, SafetensorError) as error:
        raise InkdeskError(f"{path}: not a readable weights file ({error})") from error
    if "task" not in found or "config" not in found:
        raise InkdeskError(f"{path}: these weights were not made by inkdesk-train")
    if found["task"] != task:
        raise InkdeskError(f"{path}: these weights are for {found['task']}, not for {task}")
    if int(found["format"]) > FORMAT:
        raise InkdeskError(f"{path}: these weights need a newer Inkdesk")
    return json.loads(found["config"])
