"""The list of assistants. Tabs, menus, Send To, the commands, the API and the trainer are built from it.

Code is named as "module:attribute" and imported on first use, so that this loads no numpy, torch or Qt.
"""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field

from studio.assistants.cartoon.settings import LINE_ART, RANGES, StyleChoice
from studio.assistants.matte.models import DINO
from studio.assistants.parameters import Choice, Colour, Model, Number, Parameter
from studio.assistants.search.models import DEFAULT_BALANCE
from studio.runtime.hub import HubModel


@dataclass(frozen=True)
class Assistant:
    name: str  # of its folders, of its data on a layer, and of its task in the trainer
    title: str
    icon: str  # in Material Design Icons
    purpose: str
    _: KW_ONLY
    session: str
    panel: str = "studio.ui.panels.photo:PhotoPanel"  # a photo's thumbnail, and a control a parameter
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    models: tuple[HubModel, ...] = ()  # to download before a batch
    commands: tuple[str, ...] = ()  # each function is the `inkdesk` command of its name
    api: tuple[str, ...] = ()  # each is `studio.<its name>`
    trainer: str | None = None


ASSISTANTS: dict[str, Assistant] = {}


def register(assistant: Assistant) -> None:
    """Adds an assistant. Windows and commands that start afterwards have it."""
    ASSISTANTS[assistant.name] = assistant


def _standard_model(task: str) -> Model:
    tip = "Assistants > Train makes a model from your own pictures"
    return Model(task, "Model", tip, task=task, shipped={task: "Standard"}, advanced=True)


register(
    Assistant(
        "lines",
        "Lines",
        "auto-fix",
        "Turn a rough into clean ink",
        session="studio.assistants.lines.session:LinesSession",
        panel="studio.ui.panels.lines.panel:LinesPanel",
        parameters={
            "strength": Number(0.5, "Strength", "Low is faithful; high merges more strokes into one"),
            "width": Number(
                1.0, "Width", "100% is the weight of the rough's own lines", limits=(0.3, 4), curve=2
            ),
            "even": Parameter(False, "Even width", "Otherwise lines swell and thin as the rough does"),
            "colour": Colour([0, 0, 0], "Ink colour"),
            "rough_opacity": Number(
                0.4, "Rough opacity", "How strongly the rough shows under the live ink", saved=False
            ),
            "outline": Parameter(
                False,
                "SVG as filled outlines",
                "Otherwise SVG has centre lines with a width, which are easier to edit",
                advanced=True,
                saved=False,
            ),
            "model": _standard_model("lines"),
        },
        commands=("studio.assistants.lines.command:clean",),
        api=("studio.assistants.lines.api:clean", "studio.assistants.lines.vectorize:trace"),
        trainer="trainer.lines.task:TASK",
    )
)
register(
    Assistant(
        "search",
        "Search",
        "image-search-outline",
        "Find photos like your drawing",
        session="studio.assistants.search.session:SearchSession",
        panel="studio.ui.panels.search.panel:SearchPanel",
        parameters={
            "words": Parameter(""),
            "balance": Number(
                DEFAULT_BALANCE,
                "Same shape  ↔  same subject",
                "At 0 the photos' shape alone counts, at 100 their subject alone",
            ),
            "mirror": Parameter(True, "Mirrored too", "Flips the photos that face the other way"),
            "marks": Parameter({}, saved=False),  # photos' paths, in order: True for like, False for unlike
            "example": Parameter(None, saved=False),  # a photo to search by: its path, and if flipped
            "photo": Parameter(None, saved=False),  # the path of the chosen result
            "flipped": Parameter(False, saved=False),  # whether that is a mirrored match
            "model": _standard_model("search"),
        },
        commands=("studio.assistants.search.command:index", "studio.assistants.search.command:search"),
        api=("studio.assistants.search.api:Library",),
        trainer="trainer.search.task:TASK",
    )
)
register(
    Assistant(
        "matte",
        "Cut-out",
        "content-cut",
        "Lift a subject off its background",
        session="studio.assistants.matte.session:MatteSession",
        panel="studio.ui.panels.matte.panel:MattePanel",
        parameters={
            "view": Choice(
                "checker",
                options={
                    "checker": ("Checker", "On a checkerboard"),
                    "black": ("Black", "On black"),
                    "white": ("White", "On white"),
                    "alpha": ("Alpha", "The matte alone"),
                },
                saved=False,
            ),
            "overlay": Parameter(
                False, "Trimap", "Blue is dropped, yellow is worked out, the rest is kept", saved=False
            ),
            "ghost": Parameter(False, "Faded photo", "Shows what was removed", saved=False),
            "model": _standard_model("matte"),
        },
        models=(DINO,),
        commands=("studio.assistants.matte.command:matte",),
        api=("studio.assistants.matte.api:matte",),
        trainer="trainer.matte.task:TASK",
    )
)
register(
    Assistant(
        "cartoon",
        "Cartoon",
        "palette-outline",
        "Turn a photo into a cartoon",
        session="studio.assistants.cartoon.session:CartoonSession",
        panel="studio.ui.panels.cartoon.panel:CartoonPanel",
        parameters={
            "style": StyleChoice(
                "cartoon-comic",
                "Style",
                "Assistants > Train makes a style from your own pictures",
                task="cartoon",
                shipped={"cartoon-comic": "Comic", "cartoon-painted": "Painted", LINE_ART: "Line art"},
            ),
            "tone": Choice(
                "none",
                "Tone",
                options={
                    "none": ("None", "Lines and spot blacks on a clear ground"),
                    "grey": ("Grey", "Shaded with grey"),
                    "screentone": ("Screentone", "Shaded with dots, for print"),
                },
            ),
            "strength": Number(1.0, "Strength", "How much of the photo the cartoon replaces"),
            "shape_size": Number(
                1.0, "Shape size", "Larger shapes leave out more detail", limits=RANGES["shape_size"]
            ),
            "ink": Number(1.0, "Ink", "100% is as the style draws it", limits=RANGES["ink"]),
            "sharpness": Number(0.0, "Sharpness", "How closely the colour follows the photo's fine edges"),
            "separate": Parameter(True, "Apply as separate layers"),
            "view": Choice(
                "cartoon",
                "What the cartoon is made of",
                options={
                    "cartoon": ("Result", "The cartoon, as it will be applied"),
                    "surface": ("Surface", "Its smooth surfaces, without fine detail"),
                    "structure": ("Structure", "Its flat regions"),
                    "texture": ("Texture", "Its lines and grain, without colour"),
                },
                advanced=True,
                saved=False,
            ),
        },
        commands=("studio.assistants.cartoon.command:cartoon",),
        api=("studio.assistants.cartoon.api:cartoonize",),
        trainer="trainer.cartoon.task:TASK",
    )
)
register(
    Assistant(
        "flats",
        "Flats",
        "format-color-fill",
        "Turn ink into flat colour",
        session="studio.assistants.flats.session:FlatsSession",
        panel="studio.ui.panels.flats.panel:FlatsPanel",
        parameters={
            "spread": Parameter(
                False, "Fill everything from the dabs", "Otherwise a part without a dab keeps its own colour"
            ),
            "separate": Parameter(False, "A layer for each colour", "Apply makes a group of them"),
            "model": _standard_model("flats"),
        },
        commands=("studio.assistants.flats.command:flat",),
        api=("studio.assistants.flats.api:flat",),
        trainer="trainer.flats.task:TASK",
    )
)
