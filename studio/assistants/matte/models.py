"""The pretrained models: DINOv2 for the subject, and SAM for clicks. Importing this loads no torch."""

from studio.runtime.hub import HubModel

SAM = HubModel(
    "SAM 2.1 tiny", "facebook/sam2.1-hiera-tiny", 156, revision="de431c4043854a71d8101e17995dfe596bf101a5"
)
DINO = HubModel(
    "DINOv2 small", "facebook/dinov2-small", 88, revision="ed25f3a31f01632728cabb09d1542f84ab7b0056"
)
