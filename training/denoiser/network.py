"""The denoiser's network: convolutions across bands, around LSTMs that follow each region and the whole spectrum.

Tensors are (frames, signals, positions in frequency, channels). Only the LSTMs look through time, so a stream can run
it a frame at a time. For a stream, those that run backwards are silenced.
"""

import torch
from torch import Tensor, nn

from audiosep.denoising.analysis import BANDS
from audiosep.denoising.network import FRAME_MEMORY, REGION_MEMORY, REGIONS

from ..layers import Conv

FOLD = 4  # bands in a position of the finer level
FINE, COARSE, WHOLE = 48, 64, 192  # channels at each level
NARROWED = 32  # channels of a region, on the way to and from the whole


class AcrossBands(Conv):
    def __init__(self, inputs: int, outputs: int, size: int = 3, stride: int = 1, gain: float = 1) -> None:
        super().__init__(inputs, outputs, (1, size), (1, stride), gain=gain)

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


class ThroughTime(nn.Module):
    """A residual block on (frames, sequences, channels)."""

    def __init__(self, channels: int, memory: int, foresight: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(channels)
        self.forwards = nn.LSTM(channels, memory)
        self.backwards = nn.LSTM(channels, foresight)
        self.from_past = nn.Linear(memory, channels)
        self.from_future = nn.Linear(foresight, channels, bias=False)
        for lstm in (self.forwards, self.backwards):  # forget gates that start open learn long spans sooner
            lstm.bias_ih_l0.data.view(4, -1)[1] = torch.linspace(0, 3, lstm.hidden_size)

    def forward(self, x: Tensor, memory: Tensor, knows_future: Tensor) -> tuple[Tensor, Tensor]:
        normed = self.norm(x)
        past, states = self.forwards(normed, (memory[0].to(x.dtype), memory[1].to(x.dtype)))
        future, _ = self.backwards(normed.flip(0))
        return x + self.from_past(past) + self.from_future(future.flip(0) * knows_future), torch.stack(states)


class Denoiser(nn.Module):
    def __init__(self, cues: int, hints: int) -> None:
        super().__init__()
        self.stem = AcrossBands(cues, FINE, 2 * FOLD, FOLD)
        self.position = nn.Parameter(0.3 * torch.randn(BANDS // FOLD, FINE))
        self.hint = nn.Linear(hints, FINE)
        self.fine_down = AcrossBands(FINE, FINE, gain=0.5)
        self.to_coarse = AcrossBands(FINE, COARSE, 4, 2)
        self.regions = ThroughTime(COARSE, REGION_MEMORY, foresight=16)
        self.narrow = nn.Linear(COARSE, NARROWED)
        self.to_whole = nn.Linear(REGIONS * NARROWED, WHOLE)
        self.whole = ThroughTime(WHOLE, FRAME_MEMORY, foresight=64)
        self.dropout = nn.Dropout(0.05)
        self.from_whole = nn.Linear(WHOLE, REGIONS * NARROWED)
        self.widen = nn.Linear(NARROWED, COARSE)
        self.coarse_up = AcrossBands(COARSE, COARSE, gain=0.5)
        self.to_fine = nn.Linear(COARSE, 2 * FINE)
        self.fine_up = AcrossBands(FINE, FINE, gain=0.5)
        self.head = AcrossBands(FINE, 4 * FOLD, gain=0.05)
        self.guard = nn.Sequential(nn.Linear(WHOLE, 32), nn.ReLU(), nn.Linear(32, 1))

    def forward(self, cells: Tensor, hints: Tensor, region_memory: Tensor, frame_memory: Tensor) -> tuple[Tensor, ...]:
        """From cells (frames, signals, bands, cues) and hints (signals, hints), the `Odds` and the new memories."""
        signals = cells.shape[1]
        fine = self.stem(cells)
        fine = fine + (self.position + self.hint(hints)[:, None]).to(fine.dtype)
        fine = fine + self.fine_down(fine.relu())
        coarse = self.to_coarse(fine.relu())

        knows_future = hints[:, :1].to(coarse.dtype)
        by_region = knows_future.expand(-1, REGIONS).reshape(-1, 1)
        coarse, region_memory = self.regions(coarse.flatten(1, 2), region_memory, by_region)
        coarse = coarse.reshape(-1, signals, REGIONS, COARSE)
        whole = self.to_whole(self.narrow(coarse).relu().flatten(2))
        whole, frame_memory = self.whole(self.dropout(whole), frame_memory, knows_future)
        whole = whole.relu()

        coarse = coarse + self.widen(self.from_whole(whole).reshape(-1, signals, REGIONS, NARROWED))
        coarse = coarse + self.coarse_up(coarse.relu())
        fine = fine + self.to_fine(coarse.relu()).reshape(-1, signals, BANDS // FOLD, FINE)
        fine = fine + self.fine_up(fine.relu())

        # Each gain is the factorisation's mask, trusted more or less, and shifted.
        corrections = self.head(fine.relu()).float().reshape(-1, signals, BANDS, 4)
        wanted_shift, wanted_trust, unsteady_shift, unsteady_trust = corrections.unbind(3)
        wanted = wanted_shift + (1 + wanted_trust) * cells[..., 0]
        unsteady = 1 + unsteady_shift + (1 + unsteady_trust) * cells[..., 2]
        return wanted, unsteady, self.guard(whole).float(), region_memory, frame_memory
