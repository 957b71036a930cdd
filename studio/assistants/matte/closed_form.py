"""Closed-form matting (Levin, Lischinski and Weiss 2008), batched, over the unknown pixels only."""

import torch
from torch import Tensor
from torch.nn import functional as F

EPSILON = 3e-6  # the regulariser of each window's colour covariance
DAMPING = 1e-3  # a slight pull towards the initial alpha keeps flat pictures and one-sided trimaps solvable


def closed_form(
    image: Tensor,
    initial: Tensor,
    unknown: Tensor,
    iterations: int,
    damping: float = DAMPING,
    epsilon: float = EPSILON,
) -> Tensor:
    """Alpha from `initial` (B, 1, H, W), solved where `unknown` is true, for `image` (B, 3, H, W) in 0..1.

    A fixed number of preconditioned conjugate-gradient steps, so the time is bounded on any picture.
    """
    height, width = image.shape[2:]
    alpha = F.pad(initial, (2, 2, 2, 2), mode="replicate").flatten()
    at = F.pad(unknown, (2, 2, 2, 2)).flatten().nonzero()[:, 0].int()
    if not len(at):
        return initial
    steps = torch.arange(-2, 3, device=image.device, dtype=torch.int32)
    around = at + (steps[:, None] * (width + 4) + steps)[..., None]  # 5, 5, N
    rows = _laplacian_rows(F.pad(image - 0.5, (2, 2, 2, 2), mode="replicate"), around, epsilon).flatten(0, 1)
    around = around.flatten()
    residual = -alpha.index_select(0, around).view_as(rows).mul_(rows).sum(0)
    rows[12] += damping

    # Known neighbours all point at one extra slot, which stays zero.
    slot = torch.full_like(alpha, len(at), dtype=torch.int32)
    slot[at] = torch.arange(len(at), device=at.device, dtype=torch.int32)
    around = slot.index_select(0, around)
    slots = residual.new_zeros(len(at) + 1)
    direction, change, scaling = slots[:-1], torch.zeros_like(residual), 1 / rows[12].clamp_min(0.1)
    previous = residual.new_ones(())
    for _ in range(iterations):
        scaled = residual * scaling
        energy = scaled @ residual + 1e-20
        direction.mul_(energy / previous).add_(scaled)
        product = slots.index_select(0, around).view_as(rows).mul_(rows).sum(0)
        step = energy / (direction @ product).clamp_min(1e-12)
        change.addcmul_(step, direction)
        residual.addcmul_(step, product, value=-1)
        previous = energy
    alpha[at] += change
    return alpha.view(-1, 1, height + 4, width + 4)[:, :, 2:-2, 2:-2].clamp(0, 1)


def _laplacian_rows(image: Tensor, around: Tensor, epsilon: float) -> Tensor:
    """Each unknown pixel's row of the matting Laplacian, as 5 x 5 x N weights on its neighbours."""
    planes = image.transpose(0, 1).flatten(1)
    colours = torch.stack([plane.index_select(0, around.flatten()) for plane in planes]).view(
        3, *around.shape
    )
    rows = torch.zeros_like(colours[0])
    for y in range(3):
        for x in range(3):
            window = colours[:, y : y + 3, x : x + 3].flatten(1, 2)
            window = window - window.mean(1, keepdim=True)
            r, g, b = window
            rr, rg, rb, gg, gb, bb = (
                (p * q).sum(0) for p, q in ((r, r), (r, g), (r, b), (g, g), (g, b), (b, b))
            )
            # Cholesky by hand: stable in float32 for grey pictures, whose covariance has rank one.
            rr = rr + 9 * epsilon
            g_r, b_r = rg / rr, rb / rr
            gg = (gg - g_r * rg).clamp_min(0) + 9 * epsilon
            gb = gb - g_r * rb
            b_g = gb / gg
            bb = (bb - b_r * rb - b_g * gb).clamp_min(0) + 9 * epsilon
            g = torch.addcmul(g, g_r, r, value=-1)
            b = torch.addcmul(b, b_r, r, value=-1).addcmul_(b_g, g, value=-1)
            own = (2 - y) * 3 + 2 - x
            affinity = (r * (r[own] / rr)).addcmul_(g, g[own] / gg).addcmul_(b, b[own] / bb).add_(1 / 9)
            rows[y : y + 3, x : x + 3] -= affinity.view(3, 3, -1)
    rows[2, 2] -= rows.sum((0, 1))
    return rows
