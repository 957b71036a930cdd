import torch

from studio.assistants.search.edges import edge_layers, soft_edges


def test_edge_layers_go_from_strong_to_faint():
    rgb = torch.full((1, 3, 128, 128), 0.5)
    for column, step in (32, 0.5), (64, -0.15), (96, 0.03):
        rgb[..., column:] += step
    layers = edge_layers(soft_edges(rgb))[0, :, 64]
    seen = [[bool(layer[column - 1 : column + 1].any()) for column in (32, 64, 96)] for layer in layers]
    assert seen == [[True, False, False], [True, True, False], [True, True, True]]
