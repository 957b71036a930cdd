"""The pretrained models that find a subject. Importing this loads no torch."""

from studio.runtime.hub import HubModel

SAM = HubModel("SAM 2.1 tiny", "facebook/sam2.1-hiera-tiny", 156)
DINO = HubModel("DINOv2 small", "facebook/dinov2-small", 88)
