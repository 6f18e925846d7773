"""The agent's networks. Images come in as optical density."""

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

    def __init__(self, width: int, stride: int = CONTEXT_STRIDE) -> None:
        super().__init__()
        self.register_buffer("unmix", torch.tensor(UNMIX))
        filters = _conv(3, width, stride + 2, stride, 1)
        self.filters = nn.Sequential(*filters, nn.ReLU(inplace=True))

    def forward(self, density: Tensor) -> Tensor:
        is_fixed = not (density.requires_grad or self.unmix.requires_grad)
        if density.device.type == "cpu" and is_fixed and not torch.onnx.is_in_onnx_export():
            # Twenty times as fast as torch, whose products are slow on three columns.
            rows = density.flatten(0, 1).numpy()
            unmixed = torch.from_numpy(cv2.transform(rows, self.unmix.numpy().T))
            stains = unmixed.view(density.shape).permute(0, 3, 1, 2)
        else:
            stains = F.conv2d(density.permute(0, 3, 1, 2), self.unmix.T[..., None, None])
        return self.filters(stains / (stains.abs() + LIFT).sqrt())


class ResidualBlock(nn.Module):
    """The residual block of the paper's equation 3."""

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
        pooled = F.adaptive_avg_pool2d(self.trunk(crops), 1)
        return torch.relu(self.join(pooled.reshape(-1, self.join.in_features)))


class DeepContext(nn.Module):
    """Starts at twice the map's resolution, where membranes still give a texture, and judges each
    cell beside the whole tile, since a focus is only darker than the rest."""

    def __init__(self, config: AgentConfig) -> None:
        super().__init__()
        width, wider = config.context_width, 2 * config.context_width
        self.stem = Stem(width, CONTEXT_STRIDE // 2)
        self.halve = nn.Sequential(*_conv(width, width, 3, 2, 1), nn.ReLU(inplace=True))
        self.fine = ResidualBlock(width, width, 1)
        self.down = ResidualBlock(width, wider, 2)
        self.whole = nn.Sequential(nn.Linear(2 * wider, wider), nn.ReLU(), nn.Linear(wider, wider))
        self.coarse = ResidualBlock(wider, wider, 1)
        self.up = nn.Conv2d(wider, width, 1)
        # `fine` is the first of them.
        self.blocks = nn.Sequential(*_blocks(width, config.context_blocks - 1))

    def forward(self, density: Tensor) -> Tensor:
        fine = self.fine(self.halve(self.stem(density)))
        coarse = self.down(fine)
        whole = self.whole(torch.cat([coarse.mean(dim=(2, 3)), coarse.amax(dim=(2, 3))], dim=1))
        coarse = self.coarse(coarse + whole[..., None, None])
        return self.blocks(fine + F.interpolate(self.up(coarse), scale_factor=2))


def _blocks(width: int, count: int) -> list[ResidualBlock]:
    return [ResidualBlock(width, width, 1) for _ in range(count)]


def _context_network(config: AgentConfig) -> nn.Module:
    if not config.sees_context:
        return nn.Sequential()
    if config.deep_context:
        return DeepContext(config)
    return nn.Sequential(
        Stem(config.context_width), *_blocks(config.context_width, config.context_blocks)
    )


class Core(nn.Module):
    """Two LSTM layers, as in the paper's equations 1 and 2."""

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
        hidden = config.core_sizes[1]
        self.glimpse = GlimpseNetwork(config)
        self.core = Core(config)
        self.context = _context_network(config)
        self.location = HEADS[config.location](config)
        self.score = nn.Linear(hidden, classes)
        self.off_target = nn.Linear(hidden, 1)
        self.baseline = nn.Linear(hidden, 1)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @property
    def reading(self) -> nn.ModuleDict:
        """The parts that turn glimpses into a score, wherever they were taken."""
        names = ("glimpse", "core", "score", "off_target")
        return nn.ModuleDict({name: self.get_submodule(name) for name in names})

    @property
    def device(self) -> torch.device:
        return self.score.weight.device
