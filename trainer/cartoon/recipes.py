"""The cartoon recipes. Any value can be replaced with `--set NAME=VALUE`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    photos: str = ""  # a folder of inputs; by default FOLDER/photos, else the photo library
    style: str = "comic"  # the composed targets to pretrain on, or the shipped style to finetune
    paper: bool = False  # the published generator, pretrained on the photos themselves
    mediapipe: str = (
        ""  # the wheel of its version 0.10.21, whose face mesh places skin and features in targets
    )
    teacher: str = ""  # the weights of a version 1 style, whose colour takes the place of the composed flats
    cache: str = ""  # a folder that keeps the targets for the next run
    pictures: int = 1536  # of the art and of the photos, that are read at most
    tiles: int = 900  # pieces of photo, cut once and kept in memory
    batch: int = 6
    crop: int = 144
    rate: float = 2.5e-3
    joint_from: float = 0.78  # the share of the run spent pretraining
    joint_rate: float = 2e-4
    vgg_stages: int = 3
    segmented: int = 1  # pictures of a batch in the structure loss, which runs on the CPU
    segmented_side: int = 128
    ignore_cast: bool = True  # hide each crop's mean colour from the surface discriminator
    # Weights of the joint losses.
    surface: float = 0.01
    texture: float = 0.02
    structure: float = 0.1
    content: float = 0.6
    variation: float = 0.1
    # Finetuning only.
    patches: float = 1.5  # the weight of matching the art's VGG patches
    impression: float = 3.0  # the weight of nearing the art's mean DINOv2 vector
    colour: float = 4.0  # the weight of keeping broad colour
    palette: float = 0.8  # from 0, the photo's colours, to 1, the art's
    shape_size: float = 0  # 0 takes the one that brings the drawings nearest to the art


RECIPES = {
    "default": Recipe(),
    "paper": Recipe(
        paper=True,
        tiles=1536,
        batch=16,
        crop=256,
        rate=2e-4,
        joint_from=0.5,
        vgg_stages=4,
        segmented=16,
        segmented_side=256,
        ignore_cast=False,
        surface=0.1,
        texture=1.0,
        structure=2.0,
        content=2.0,
        variation=1.0,
    ),
    "finetune": Recipe(
        pictures=160, tiles=160, batch=2, crop=224, joint_from=0, joint_rate=2.5e-4, content=0.2
    ),
}
