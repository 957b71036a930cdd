"""Which dab each region belongs to: a graph network that steers a random walker (Grady 2006).

From each region a walker crosses borders, the more readily the less they look like borders between colours,
until it meets a dab or gives up. The likeliest dabs are then weighed against each other, and against none.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse
from scipy.sparse.linalg import splu
from torch import Tensor, nn

from studio.assistants.flats.graph import (
    EDGE_FEATURES,
    LOG_AREA,
    LOG_DEPTH,
    LOG_LENGTH,
    LOGIT,
    NODE_FEATURES,
    PROBABILITY,
    Graph,
)

CANDIDATES = 6  # dabs that are weighed for each region
PAIR_FEATURES, PAGE_FEATURES = 7, 3
USUAL_DABS = 30
TINY = 1e-12
STEEPEST = 14  # logit: the walker's odds stay within this of even
# The usual values and spreads of the first features, which the graph leaves unscaled.
NODE_SCALE = (-7, -5, -1.5), (2, 1, 1)
EDGE_SCALE = (0, 0.5, 1, -3.5), (3, 0.4, 1, 1.5)


class Choice(NamedTuple):
    dabs: Tensor  # N x C: the candidates for each region
    logits: Tensor  # N x (C + 1); the last is for no dab
    arrivals: Tensor  # N x K: the probability that the walker ends at each dab


class _Walk(torch.autograd.Function):
    """Solves (I - T) X = B for the sparse steps T, with the gradient for T."""

    @staticmethod
    def forward(context: Any, steps: Tensor, ends: Tensor, targets: Tensor) -> Tensor:
        count = len(targets)
        moves = sparse.csc_array((steps.detach().numpy(), tuple(ends.numpy())), (count, count))
        context.factors = splu(sparse.eye_array(count, format="csc") - moves, "MMD_AT_PLUS_A")
        arrivals = torch.from_numpy(context.factors.solve(targets.numpy()))
        context.save_for_backward(ends, arrivals)
        return arrivals

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        (start, end), arrivals = context.saved_tensors
        adjoint = torch.from_numpy(context.factors.solve(gradients[0].numpy(), "T"))
        return (adjoint[start] * arrivals[end]).sum(1), None, None


def _mlp(inputs: int, hidden: int, outputs: int, silent: bool = False) -> nn.Sequential:
    """If `silent`, it starts by giving 0."""
    last = nn.Linear(hidden, outputs)
    if silent:
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), last)


def _pooled(values: Tensor, groups: Tensor, count: int, weights: Tensor) -> Tensor:
    """The weighted mean of the rows in each group."""
    sums = values.new_zeros(count, values.shape[1]).index_add(0, groups, values * weights[:, None])
    return sums / weights.new_full((count,), TINY).index_add(0, groups, weights)[:, None]


def _scaled(features: Tensor, scale: tuple[tuple[float, ...], ...]) -> Tensor:
    means, spreads = torch.tensor(scale)
    return torch.cat([(features[:, : len(means)] - means) / spreads, features[:, len(means) :]], 1)


def _progress(seeds: Tensor, area: Tensor, pages: Tensor) -> Tensor:
    """N x PAGE_FEATURES: how far the dabbing of each region's page has got."""
    count, is_dabbed = int(pages.max()) + 1, (seeds >= 0).float()[:, None]
    dabs = seeds.new_zeros(count).scatter_reduce(0, pages, seeds + 1, "amax")[:, None]
    shares = _pooled(is_dabbed, pages, count, area), _pooled(is_dabbed, pages, count, area**0).sqrt()
    return torch.cat([*shares, (dabs / USUAL_DABS).tanh()], 1)[pages]


class Grouper(nn.Module):
    """It runs on the CPU, in float32."""

    def __init__(self, embedding: int, hidden: int, rounds: int) -> None:
        super().__init__()
        self.node = _mlp(NODE_FEATURES + embedding + 1, hidden, hidden)
        self.edge = _mlp(EDGE_FEATURES, hidden, hidden)
        self.ends = nn.ModuleList(nn.Linear(hidden, 2 * hidden) for _ in range(rounds))
        self.messages = nn.ModuleList(nn.Linear(hidden, hidden) for _ in range(rounds))
        self.updates = nn.ModuleList(_mlp(3 * hidden, hidden, hidden) for _ in range(rounds))
        self.norm = nn.LayerNorm(hidden)
        self.crossing = _mlp(hidden, hidden, 1, silent=True)
        self.giving_up = _mlp(hidden + PAGE_FEATURES, hidden, 1, silent=True)
        self.pair = _mlp(2 * hidden + PAIR_FEATURES, hidden, 1, silent=True)
        self.none = _mlp(hidden + PAGE_FEATURES + 1, hidden, 1, silent=True)

    def forward(self, graph: Graph, dab_of: np.ndarray, page_of: np.ndarray | None = None) -> Choice:
        """`dab_of` gives each region's dab, or -1. Each page has some, counted from 0."""
        nodes, places, embeddings, ends, edges = map(torch.from_numpy, graph)
        seeds = torch.from_numpy(dab_of).long()
        pages = torch.zeros_like(seeds) if page_of is None else torch.from_numpy(page_of)
        is_dabbed, area, count = seeds >= 0, nodes[:, LOG_AREA].exp(), int(seeds.max()) + 1
        described = torch.cat([_scaled(nodes, NODE_SCALE), embeddings, 2.0 * is_dabbed[:, None]], 1)
        state, crossing = self._pass_messages(self.node(described), ends, edges)
        in_context = torch.cat([state, _progress(seeds, area, pages)], 1)

        start = ends[0]
        odds = (crossing + edges[:, LOG_LENGTH] - edges[:, LOGIT]).clamp(-STEEPEST, STEEPEST).double().exp()
        quitting = (self.giving_up(in_context)[:, 0] - STEEPEST / 2).clamp(-STEEPEST, STEEPEST).double().exp()
        steps = odds / quitting.index_add(0, start, odds)[start] * ~is_dabbed[start]
        arrivals = _Walk.apply(steps, ends, (seeds[:, None] == torch.arange(count)).double()).clamp(min=0)

        likeliest, dabs = arrivals.topk(min(CANDIDATES, count))
        owners, candidates = (pages * count + seeds)[is_dabbed], pages[:, None] * count + dabs

        def of_dabs(values: Tensor) -> Tensor:
            means = _pooled(values[is_dabbed], owners, (int(pages.max()) + 1) * count, area[is_dabbed])
            return means.index_select(0, candidates.ravel()).unflatten(0, dabs.shape)

        larger, apart, unlike = (each[:, None] - of_dabs(each) for each in (nodes, places, embeddings))
        logits = (likeliest + TINY).log().float()
        features = [
            logits / 4,
            likeliest.float(),
            larger[..., LOG_AREA] / 3,
            larger[..., LOG_DEPTH],
            (3 * larger[..., LOG_DEPTH]).tanh(),
            (apart.norm(dim=2) + 0.01).log() + 2,
            unlike.norm(dim=2) - 1,
        ]
        pairs = [state[:, None].expand(-1, dabs.shape[1], -1), of_dabs(state), torch.stack(features, 2)]
        logits = logits + self.pair(torch.cat(pairs, 2))[..., 0]
        lost = (1 - arrivals.sum(1, keepdim=True)).clamp(min=TINY).log().float()
        none = lost + self.none(torch.cat([in_context, lost / 4], 1))
        return Choice(dabs, torch.cat([logits, none], 1), arrivals)

    def _pass_messages(self, state: Tensor, ends: Tensor, edges: Tensor) -> tuple[Tensor, Tensor]:
        """Each region's state, and a logit for crossing each edge."""
        start, end = ends
        link, length = self.edge(_scaled(edges, EDGE_SCALE)), edges[:, LOG_LENGTH].exp()
        likeness = length * (1.02 - edges[:, PROBABILITY]) ** 2
        for project, message, update in zip(self.ends, self.messages, self.updates, strict=True):
            mine, theirs = project(self.norm(state)).chunk(2, 1)
            sent = (mine.index_select(0, start) + theirs.index_select(0, end) + message(link)).relu()
            link = link + sent / 2
            heard = [_pooled(sent, start, len(state), weights) for weights in (length, likeness)]
            state = state + update(torch.cat([self.norm(state), *heard], 1))
        return self.norm(state), self.crossing(link)[:, 0]


def group(
    grouper: Grouper, graph: Graph, dab_of: np.ndarray, colour_of: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each region's likeliest dab, and the probability that it belongs to none.

    Dabs with one number in `colour_of` pool their probabilities.
    """
    used, numbers = np.unique(np.append(-1, dab_of), return_inverse=True)
    with torch.inference_mode():
        choice = grouper(graph, numbers[1:] - 1)
    dabs, probability = used[1:][choice.dabs.numpy()], choice.logits.double().softmax(1).numpy()
    colours = colour_of[dabs]
    pooled = ((colours[:, :, None] == colours[:, None]) * probability[:, None, :-1]).sum(2)
    best = np.take_along_axis(dabs, pooled.argmax(1)[:, None], 1)[:, 0]
    return np.where(dab_of >= 0, dab_of, best), probability[:, -1] * (dab_of < 0)
