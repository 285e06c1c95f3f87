"""The post-filter: one branch hears all the bands together, and advises another that follows each bin through time."""

import torch
from torch import Tensor, nn

from audiosep.spatial.reverberation.post_filter import BANDS

from ..refiner.network import Conv, Residual

BAND_FEATURES = 5
BIN_FEATURES = 3
WIDE = 48  # channels of the first branch
NARROW = 16  # of the second


class PostFilter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.overview = nn.Sequential(
            Conv(BAND_FEATURES * len(BANDS), WIDE, (1, 1)), *(_in_time(WIDE, step) for step in (1, 2, 5, 14))
        )
        self.gist = Conv(WIDE, WIDE, (1, 1), gain=0.3)
        self.advice = Conv(WIDE, NARROW * len(BANDS), (1, 1), gain=0.3)
        self.entry = Conv(BIN_FEATURES + BAND_FEATURES, NARROW, (1, 3))
        self.detail = nn.Sequential(*(_in_time(NARROW, step) for step in (2, 6, 1)))
        self.exit = Conv(NARROW, 2, (1, 1), gain=0.1)

    def forward(self, of_bands: Tensor, of_bins: Tensor, band_of_bin: Tensor) -> tuple[Tensor, Tensor]:
        """The share of the prediction to take away and the gain, each (batch, bins, frames).

        Features are (batch, features, bands or bins, frames). Any bins may be given, with their bands.
        """
        bands = band_of_bin[0].long()
        overview = self.overview(of_bands.flatten(1, 2)[:, :, None]).relu()
        overview = overview + self.gist(nn.functional.avg_pool2d(overview, (1, 65), 1, (0, 32), False, False))
        advice = self.advice(overview.relu()).reshape(of_bands.shape[0], NARROW, len(BANDS), -1)
        hidden = self.entry(torch.cat([of_bins, of_bands.index_select(2, bands)], dim=1))
        hidden = self.detail(hidden + advice.index_select(2, bands))
        shares = torch.sigmoid(self.exit(hidden.relu()) + 1.5)
        return shares[:, 0], shares[:, 1]


def _in_time(channels: int, step: int) -> Residual:
    return Residual(channels, (1, 3), (1, step))
