"""What the Train window and `inkdesk-train` both know: each model's data, and the files of a run."""

from pathlib import Path
from typing import NamedTuple

STOPPED = 130  # the exit status of a run that can be resumed


class TaskInfo(NamedTuple):
    data: str
    score: str
    lower_is_better: bool
    sample: str  # what the run's sample picture shows


TASK_INFO = {
    "lines": TaskInfo(
        "Your roughs with their inks: name.rough.png beside name.clean.png, two folders with matching names, "
        "or layered files with a rough and an ink layer. Clean drawings alone will do too.",
        "Match with your inks",
        False,
        "A rough, the model's lines, and yours",
    ),
    "flats": TaskInfo(
        "Your inks with their flats: name.line.png beside name.flat.png, which has no lines and no shading.",
        "Paper in a wrong colour",
        True,
        "Borders in red and folds in blue, and your flats",
    ),
    "search": TaskInfo(
        "A folder for each subject, such as dog, that holds the folders sketches and photos.",
        "Right photos found",
        False,
        "Sketches, each beside the photos that it finds",
    ),
    "matte": TaskInfo(
        "Your cut-outs on transparent backgrounds, or the folders image and alpha with matching names.",
        "Error at the edges",
        True,
        "Photos, their trimaps, the model's edges, and yours",
    ),
    "cartoon": TaskInfo(
        "Artwork in one style, which becomes a new style in the Cartoon panel. "
        "A folder named photos inside it may hold the kind of photo that you will cartoonize.",
        "Distance from your art",
        True,
        "Photos, and under them their cartoons",
    ),
}


class RunFiles:
    """`<output>.run/`, beside the weights that a run writes.

    The log has one JSON object a line. All have `step`, `seconds` and `fraction`, and then one of
    `losses`, `metrics` (with `score`, the name of the one that counts) or `summary`.
    """

    def __init__(self, output: Path) -> None:
        self.output = output
        self.path = output.with_suffix(".run")
        self.checkpoint = self.path / "checkpoint.safetensors"  # exists while a run is unfinished
        self.last = self.path / "last.safetensors"
        self.log_file = self.path / "log.jsonl"
        self.preview = self.path / "preview.png"
        self.stop_file = self.path / "stop"  # asks the run to save and end
