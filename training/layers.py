"""Layers that the networks share."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Conv(nn.Module):
    """Its weight is kept as a matrix, which is what Muon takes."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        size: tuple[int, int] = (3, 3),
        stride: tuple[int, int] = (1, 1),
        dilation: tuple[int, int] = (1, 1),
        gain: float = 1,
    ) -> None:
        super().__init__()
        count = size[0] * size[1] * inputs
        self.weight = nn.Parameter(gain * torch.randn(outputs, count) / count**0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.shape = (outputs, *size, inputs)
        self.stride = stride
        self.dilation = dilation
        self.padding = tuple((s - step) * d // 2 for s, step, d in zip(size, stride, dilation, strict=True))

    def forward(self, x: Tensor) -> Tensor:
        weight = self.weight.view(self.shape).permute(0, 3, 1, 2)
        return functional.conv2d(x, weight, self.bias, self.stride, self.padding, self.dilation)


class Residual(nn.Module):
    def __init__(self, channels: int, size: tuple[int, int] = (3, 3), dilation: tuple[int, int] = (1, 1)) -> None:
        super().__init__()
        self.conv = Conv(channels, channels, size, dilation=dilation, gain=0.5)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.conv(x.relu())
