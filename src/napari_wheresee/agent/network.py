"""The networks as they are trained. Images come in as optical density."""

from itertools import pairwise

import cv2
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from napari_wheresee.agent.config import CONTEXT_STRIDE, LIFT, AgentConfig
from napari_wheresee.agent.location import HEADS
from napari_wheresee.tissue.stains import UNMIX

LSTMState = tuple[Tensor, Tensor]
CoreState = tuple[LSTMState, LSTMState]


class Stem(nn.Module):
    """Separates the stains and lifts faint ones, keeping absolute darkness: it is the signal."""

    unmix: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("unmix", torch.tensor(UNMIX))
        self.filters = nn.Sequential(*_conv(3, width, 6, CONTEXT_STRIDE, 1), nn.ReLU(inplace=True))

    def forward(self, density: Tensor) -> Tensor:
        if density.device.type == "cpu" and not (density.requires_grad or self.unmix.requires_grad):
            # Twenty times as fast as torch, whose products are slow on three columns.
            rows = density.flatten(0, 1).numpy()
            stains = torch.from_numpy(cv2.transform(rows, self.unmix.numpy().T)).view(density.shape)
        else:
            stains = density @ self.unmix
        lifted = stains * stains.abs().add_(LIFT).rsqrt_()
        return self.filters(lifted.permute(0, 3, 1, 2))


class ResidualBlock(nn.Module):
    """Equation 3."""

    def __init__(self, before: int, after: int, stride: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            *_conv(before, after, 3, stride, 1),
            nn.ReLU(inplace=True),
            *_conv(after, after, 3, 1, 1),
        )
        same_shape = before == after and stride == 1
        self.skip = nn.Sequential(*([] if same_shape else _conv(before, after, 1, stride, 0)))

    def forward(self, maps: Tensor) -> Tensor:
        return torch.relu(self.body(maps) + self.skip(maps))


def _conv(before: int, after: int, size: int, stride: int, padding: int) -> list[nn.Module]:
    return [nn.Conv2d(before, after, size, stride, padding, bias=False), nn.BatchNorm2d(after)]


class GlimpseNetwork(nn.Module):
    """Reads each magnification separately, then joins them into one vector."""

    def __init__(self, config: AgentConfig) -> None:
        super().__init__()
        widths = config.glimpse_widths
        blocks = [ResidualBlock(before, after, 2) for before, after in pairwise(widths)]
        self.trunk = nn.Sequential(Stem(widths[0]), *blocks)
        self._side = config.glimpse_size // config.binning
        self.join = nn.Linear(len(config.reductions) * widths[-1], config.feature_size)

    def forward(self, glimpses: Tensor) -> Tensor:
        crops = glimpses.flatten(0, 1)
        # A stored training tile has binned them already.
        if crops.shape[1] > self._side:
            crops = F.avg_pool2d(crops.permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1)
        pooled = self.trunk(crops).mean(dim=(2, 3))
        return torch.relu(self.join(pooled.reshape(len(glimpses), -1)))


class Core(nn.Module):
    """Equations 1 and 2: two LSTM layers."""

    def __init__(self, config: AgentConfig) -> None:
        super().__init__()
        self.lower = nn.LSTMCell(config.feature_size, config.core_sizes[0])
        self.upper = nn.LSTMCell(*config.core_sizes)

    def start(self, batch: int) -> CoreState:
        lower, upper = (
            cell.weight_hh.new_zeros(batch, cell.hidden_size) for cell in (self.lower, self.upper)
        )
        return (lower, lower), (upper, upper)

    def forward(self, features: Tensor, state: CoreState) -> CoreState:
        lower = self.lower(features, state[0])
        return lower, self.upper(lower[0], state[1])


class Agent(nn.Module):
    def __init__(self, config: AgentConfig, classes: int) -> None:
        super().__init__()
        self.config = config
        width, hidden = config.context_width, config.core_sizes[1]
        self.glimpse = GlimpseNetwork(config)
        self.core = Core(config)
        self.context = nn.Sequential()
        if config.context and not config.location.startswith("random"):
            blocks = (ResidualBlock(width, width, 1) for _ in range(config.context_blocks))
            self.context.extend([Stem(width), *blocks])
        self.location = HEADS[config.location](config)
        self.score = nn.Linear(hidden, classes)
        self.off_target = nn.Linear(hidden, 1)
        self.baseline = nn.Linear(hidden, 1)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @property
    def device(self) -> torch.device:
        return self.score.weight.device
