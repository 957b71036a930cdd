"""Where Inkdesk's own files and the user's data live."""

import os
from pathlib import Path

from platformdirs import user_data_path

APPLICATION_ID = "org.inkdesk.Inkdesk"  # on Windows' taskbar, and of the macOS bundle
_PACKAGE = Path(__file__).parent
# A wheel carries both folders inside the package; a checkout keeps them beside it.
_BUNDLE = _PACKAGE if (_PACKAGE / "weights").is_dir() else _PACKAGE.parent
WEIGHTS = _BUNDLE / "weights"
RESOURCES = _BUNDLE / "resources"


def data_folder() -> Path:
    """The folder for autosaves, settings, the photo library and finetuned weights. May not exist yet."""
    return Path(os.environ.get("INKDESK_HOME") or user_data_path("inkdesk", appauthor=False))
