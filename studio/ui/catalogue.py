"""The four assistants, by name. Each panel's module is imported when its tab is first shown."""

from typing import NamedTuple


class Assistant(NamedTuple):
    key: str  # its module in `studio.ui.panels`
    title: str
    icon: str
    purpose: str
    panel: str  # its class there


ASSISTANTS = (
    Assistant("lines", "Lines", "auto-fix", "Turn a rough into clean ink", "LinesPanel"),
    Assistant("search", "Search", "image-search-outline", "Find photos like your drawing", "SearchPanel"),
    Assistant("cutout", "Cut-out", "content-cut", "Lift a subject off its background", "CutoutPanel"),
    Assistant("cartoon", "Cartoon", "palette-outline", "Turn a photo into a cartoon", "CartoonPanel"),
)
