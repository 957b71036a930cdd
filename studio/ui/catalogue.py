"""The four assistants, by name. Their modules are imported only once the window is up."""

from typing import NamedTuple


class Assistant(NamedTuple):
    key: str
    title: str
    icon: str
    purpose: str
    panel: str  # its class, in `module`

    @property
    def module(self) -> str:
        return f"studio.ui.panels.{self.key}"


ASSISTANTS = (
    Assistant("lines", "Lines", "auto-fix", "Turn a rough into clean ink", "LinesPanel"),
    Assistant("search", "Search", "image-search-outline", "Find photos like your drawing", "SearchPanel"),
    Assistant("matte", "Cut-out", "content-cut", "Lift a subject off its background", "CutoutPanel"),
    Assistant("cartoon", "Cartoon", "palette-outline", "Turn a photo into a cartoon", "CartoonPanel"),
)
