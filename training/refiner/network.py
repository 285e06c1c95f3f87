"""The refiner: a small U-Net (Ronneberger et al. 2015) over bands and frames, shared by the groups.

Tensors are (batch × groups, channels, bands, frames) inside. The groups hear of each other only through their mean, so
there may be any number of them, in any order.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from audiosep.separation.refinement import BANDS, HINTS

from ..layers import Conv, Residual

FEATURES = 8
FOLD = 4  # bands in a position of the finest level
FINE, MIDDLE, COARSE, WHOLE = 32, 48, 96, 192  # channels at each level
COARSE_BANDS = BANDS // FOLD // 8


class Exchange(nn.Module):
    """Tells each group what the others hold."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv = Conv(channels, channels, (1, 1), gain=0.3)

    def forward(self, x: Tensor, groups: int) -> Tensor:
        by_group = x.permute(0, 2, 3, 1).unflatten(0, (-1, groups))
        message = self.conv(by_group.relu().mean(dim=1).permute(0, 3, 1, 2))
        return (by_group + message.permute(0, 2, 3, 1)[:, None]).flatten(0, 1).permute(0, 3, 1, 2)


class Refiner(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = Conv(FEATURES, FINE, (FOLD, 3), stride=(FOLD, 1))
        self.fine_down = Residual(FINE)
        self.to_middle = Conv(FINE, MIDDLE, (2, 2), stride=(2, 2))
        self.position = nn.Parameter(0.2 * torch.randn(1, MIDDLE, BANDS // FOLD // 2, 1))
        self.hint = nn.Linear(HINTS, MIDDLE)
        self.middle_down = Residual(MIDDLE)
        self.to_coarse = Conv(MIDDLE, COARSE, (4, 2), stride=(4, 2))
        self.coarse_down = Residual(COARSE)
        self.to_whole = Conv(COARSE, WHOLE, (COARSE_BANDS, 1), stride=(COARSE_BANDS, 1))
        self.whole_near = Residual(WHOLE, (1, 3))
        self.whole_exchange = Exchange(WHOLE)
        self.whole_far = Residual(WHOLE, (1, 3), dilation=(1, 2))
        self.from_whole = Conv(WHOLE, COARSE_BANDS * COARSE, (1, 1), gain=0.3)
        self.coarse_exchange = Exchange(COARSE)
        self.coarse_up = Residual(COARSE)
        self.from_coarse = Conv(COARSE, MIDDLE, (1, 1), gain=0.5)
        self.middle_exchange = Exchange(MIDDLE)
        self.middle_up = Residual(MIDDLE)
        self.from_middle = Conv(MIDDLE, FINE, (1, 1), gain=0.5)
        self.fine_up = Residual(FINE)
        self.head = Conv(FINE, 2 * FOLD, (1, 3), gain=0.01)

    def forward(self, power: Tensor, modelled: Tensor, stereo_cues: Tensor, masks: Tensor, hints: Tensor) -> Tensor:
        """Shapes are as in `Refinement`, with a batch axis in front."""
        groups = masks.shape[1]
        log_masks = torch.log(masks + 0.003)
        features = _features(power[:, None], modelled[:, None], stereo_cues, masks, log_masks)

        fine = self.fine_down(self.stem(features))
        middle = self.to_middle(fine.relu())
        middle = middle + self.position.to(middle.dtype) + self.hint(hints).flatten(0, 1)[..., None, None]
        middle = self.middle_down(middle)
        coarse = self.coarse_down(self.to_coarse(middle.relu()))
        # Across all the bands at once, it can follow a pitch or an attack.
        whole = self.whole_far(self.whole_exchange(self.whole_near(self.to_whole(coarse.relu())), groups))
        coarse = coarse + _unfolded(self.from_whole(whole.relu()), COARSE_BANDS, COARSE)
        coarse = self.coarse_up(self.coarse_exchange(coarse, groups))
        middle = middle + functional.interpolate(self.from_coarse(coarse.relu()), scale_factor=(4, 2))
        middle = self.middle_up(self.middle_exchange(middle, groups))
        fine = self.fine_up(fine + functional.interpolate(self.from_middle(middle.relu()), scale_factor=(2, 2)))

        corrections = self.head(fine.relu()).float().unflatten(1, (2, FOLD)).transpose(2, 3).flatten(2, 3)
        offset, trust = (correction.reshape(masks.shape) for correction in corrections.unbind(1))
        log_odds = log_masks * (1 + trust / 3) + offset
        odds = (log_odds - log_odds.amax(dim=1, keepdim=True)).exp()  # ONNX Runtime's softmax is slow on this axis
        return odds / odds.sum(dim=1, keepdim=True)


def _features(power: Tensor, modelled: Tensor, stereo_cues: Tensor, masks: Tensor, log_masks: Tensor) -> Tensor:
    levels = torch.log(power + 1e-5)
    misfit = (levels - torch.log(modelled + 1e-5)).clamp(-5, 5)
    loudness = (masks * power.sqrt()).sqrt()
    balance = stereo_cues[:, :1]
    width = stereo_cues[:, 1:]
    weights = loudness * masks
    weights = weights / (weights.sum(dim=(2, 3), keepdim=True) + 1e-6)
    own_balance, own_width = ((cue * weights).sum(dim=(2, 3), keepdim=True) for cue in (balance, width))
    features = [
        (levels / 4 + 1).expand_as(masks),
        (misfit / 1.5).expand_as(masks),
        (3 * width).expand_as(masks),
        2 * masks - 1,
        log_masks / 2 + 1,
        loudness.clamp(max=5),
        3 * (balance - own_balance).abs(),
        3 * (width - own_width).abs(),
    ]
    return torch.stack(features, dim=2).flatten(0, 1).contiguous(memory_format=torch.channels_last)


def _unfolded(x: Tensor, bands: int, channels: int) -> Tensor:
    """From (groups, bands × channels, 1, frames)."""
    return x.squeeze(2).unflatten(1, (bands, channels)).transpose(1, 2)
