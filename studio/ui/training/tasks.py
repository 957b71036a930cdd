"""What the Train window tells its user about each model."""

from typing import NamedTuple


class Task(NamedTuple):
    title: str
    icon: str
    data: str
    score: str
    lower_is_better: bool = False


TASKS = {
    "lines": Task(
        "Lines",
        "auto-fix",
        "Your roughs with their inks: name.rough.png beside name.clean.png, two folders with matching names, "
        "or layered files with a rough and an ink layer. Clean drawings alone will do too.",
        "Match with your inks",
    ),
    "search": Task(
        "Search",
        "image-search-outline",
        "A folder for each subject, such as dog, that holds the folders sketches and photos.",
        "Right photos found",
    ),
    "matte": Task(
        "Cut-out",
        "content-cut",
        "Your cut-outs on transparent backgrounds, or the folders image and alpha with matching names.",
        "Error at the edges",
        lower_is_better=True,
    ),
    "cartoon": Task(
        "Cartoon",
        "palette-outline",
        "Artwork in one style, which becomes a new style in the Cartoon panel. "
        "A folder named photos inside it may hold the kind of photo that you will cartoonize.",
        "Distance from your art",
        lower_is_better=True,
    ),
}
