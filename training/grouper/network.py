"""The grouper: attention over a passage's components (Vaswani et al. 2017), steered by how each pair compares."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from audiosep.separation.grouping.grouper import KINDS, MOST_COUNTED

WIDTH = 128
LAYERS = 4
HEADS = 4
PAIR_WIDTH = 16
STEERING = 8  # how strongly pairs steer attention at the start
POINT_SIZE = 24
IDENTITY_SIZE = 24


class Outputs(NamedTuple):
    """As in `Judgement`, with a batch axis in front."""

    points: Tensor
    weights: Tensor
    affinities: Tensor
    kinds: Tensor
    identities: Tensor
    counts: Tensor


class Grouper(nn.Module):
    def __init__(self, single_features: int, paired_features: int) -> None:
        super().__init__()
        self.embed = _two_layers(single_features + MOST_COUNTED + 1, 2 * WIDTH, WIDTH)
        self.compare = _two_layers(paired_features, PAIR_WIDTH, LAYERS * HEADS)
        self.compare[-1].weight.data *= STEERING
        self.blocks = nn.ModuleList(Block() for _ in range(LAYERS))
        self.norm = nn.LayerNorm(WIDTH)
        self.head = nn.Linear(WIDTH, POINT_SIZE + 1 + len(KINDS) + IDENTITY_SIZE)
        self.counter = _two_layers(2 * WIDTH, WIDTH, MOST_COUNTED)
        self.affinity = nn.Parameter(torch.tensor([6.0, -3.0]))  # its slope and offset

    def forward(self, single: Tensor, paired: Tensor, energies: Tensor, count: Tensor) -> Outputs:
        """Shapes are (batch, components, features), (batch, components, components, features), (batch, components)
        and (batch, counts). Components with no energy are padding."""
        x = self.embed(torch.cat([single, count[:, None].expand(-1, single.shape[1], -1)], dim=2)).float()
        loudness = torch.log(energies + 1e-20) / 2
        biases = self.compare(paired).permute(0, 3, 1, 2).contiguous()
        biases += loudness[:, None, None].to(biases.dtype)
        for block, bias in zip(self.blocks, biases.split(HEADS, dim=1), strict=True):
            x = block(x, bias)
        x = self.norm(x)

        points, salience, kinds, identities = self.head(x).float().split([POINT_SIZE, 1, len(KINDS), IDENTITY_SIZE], 2)
        points = functional.normalize(points, dim=2)
        weights = (salience[..., 0] + loudness).softmax(dim=1)
        slope, offset = self.affinity.unbind()
        pooling = torch.stack([weights.detach(), (loudness / 2).softmax(dim=1)], dim=1)
        return Outputs(
            points=points,
            weights=weights,
            affinities=slope * (points @ points.transpose(1, 2)).float() + offset,
            kinds=kinds.softmax(dim=2),
            identities=identities,
            counts=self.counter((pooling @ x).flatten(1)).float().softmax(dim=1),
        )


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.digest = nn.Sequential(nn.LayerNorm(WIDTH), _two_layers(WIDTH, 2 * WIDTH, WIDTH))

    def forward(self, x: Tensor, bias: Tensor) -> Tensor:
        batch, components, _ = x.shape
        queries, keys, values = self.project(x).view(batch, components, 3, HEADS, -1).permute(2, 0, 3, 1, 4).unbind()
        scores = queries * (HEADS / WIDTH) ** 0.5 @ keys.transpose(2, 3)
        attention = (scores + bias).softmax(dim=3)
        x = x + self.merge((attention @ values).transpose(1, 2).flatten(2))
        return x + self.digest(x)


def _two_layers(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))
