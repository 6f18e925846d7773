"""From the trained cell finder to the one that scores, whose maps and weights are bytes."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from napari_wheresee.cells.inputs import INPUT_STEPS
from napari_wheresee.cells.network import CellNetwork
from napari_wheresee.networks.integers import LARGEST_WEIGHT, Layer, as_floats

from bundled_training.cells.networks import FloatNetwork, in_blocks

# Maps that are added must share their steps. Each group names the layers that write such maps,
# and those that read them.
_GROUPS = (
    (("at4.0", "at4.1", "up4"), ("at4.1", "at8.0", "for_nuclei")),
    (("at8.0", "at8.1", "up8"), ("at8.1", "at16.0", "up4", "for_tumour")),
    (
        ("at16.0", "at16.1", "at16.2", "at32.0", "at32.1", "at32.2"),
        ("at16.1", "at16.2", "at32.0", "at32.1", "at32.2", "up8"),
    ),
    (("for_nuclei",), ("nuclei",)),
    (("for_tumour",), ("tumour",)),
)
# Of a channel's values, the share that may be cut off at 255.
_CUT_OFF = 1e-5
# The most places from which a layer is fitted, and how far its weights are held to their own.
_PLACES, _DAMPING = 200_000, 1e-3


@torch.no_grad()
def quantise(trained: FloatNetwork, stains: Tensor) -> CellNetwork:
    """Each layer in turn is fitted to give the trained one's sums on `stains`, from the rounded
    maps that it will really get."""
    network, inputs = CellNetwork().eval(), dict[str, Tensor]()
    hooks = [
        trained.get_submodule(name).register_forward_pre_hook(
            lambda _, given, name=name: inputs.update({name: given[0]})
        )
        for name in ("at4.0", *(name for _, readers in _GROUPS for name in readers))
    ]
    trained.eval()(stains)
    for hook in hooks:
        hook.remove()
    read, written = {"at4.0": torch.tensor([1 / INPUT_STEPS])}, dict[str, Tensor]()
    for writers, readers in _GROUPS:
        steps = torch.stack([_highest(inputs[name]) for name in readers]).amax(dim=0) / 255
        read |= dict.fromkeys(readers, steps)
        written |= dict.fromkeys(writers, steps)

    def fit(name: str, layer: Layer, maps: Tensor) -> None:
        parts: list[Any] = [*trained.get_submodule(name).children()]
        fused = fuse_conv_bn_eval(parts[0], parts[1])
        sums = fused(inputs[name]) / _by_channel(written[name])
        start = fused.weight * _by_channel(read[name]) / written[name][:, None, None, None]
        _fit(layer, as_floats(maps), sums, start)

    hooks = [
        network.get_submodule(name).register_forward_pre_hook(
            lambda layer, given, name=name: fit(name, layer, given[0])
        )
        for name in written
    ]
    network(in_bytes(stains))
    for hook in hooks:
        hook.remove()
    for name in ("nuclei", "tumour"):
        own: nn.Module = network.get_submodule(name)
        own.load_state_dict(trained.get_submodule(name).state_dict())
        own.get_parameter("weight").mul_(_by_channel(read[name]))
    network.reducing8.copy_(trained.reducing8 * _by_channel(read["for_tumour"]))
    network.reducing16.copy_(trained.reducing16 * _by_channel(read["at32.0"]))
    return network


def in_bytes(stains: Tensor) -> Tensor:
    """As `finder_input` gives them."""
    return ((in_blocks(stains) + 1) * INPUT_STEPS).round().clamp(0, 255).byte()


def _by_channel(values: Tensor) -> Tensor:
    return values[:, None, None]


def _highest(maps: Tensor) -> Tensor:
    values = maps.transpose(0, 1).flatten(1)
    return values.topk(1 + int(_CUT_OFF * values.shape[1])).values[:, -1].clamp(min=1e-3)


def _fit(layer: Layer, maps: Tensor, sums: Tensor, start: Tensor) -> None:
    """Least squares near `start`, and then rounding that passes each error on to later weights."""
    share = min(1, _PLACES / sums[:, 0].numel())
    kept = torch.linspace(0, sums[0, 0].numel() - 1, round(share * sums[0, 0].numel())).long()
    size = layer.weight.shape[-1]
    given = torch.cat(
        [F.unfold(each, size, 1, layer.padding, layer.stride).T[kept] for each in maps]
    )
    wanted = sums.flatten(2)[..., kept].transpose(1, 2).flatten(0, 1)
    mean, start = given.mean(dim=0), start.flatten(1)
    given -= mean
    spread = (given.T @ given).double()
    spread += _DAMPING * spread.diag().mean() * torch.eye(len(spread))
    left = (given.T @ (wanted - given @ start.T)).double()
    weights = start + torch.linalg.solve(spread, left).T
    scale = weights.abs().amax(dim=1).clamp(min=1e-4) / LARGEST_WEIGHT
    weights = _rounded(weights / scale[:, None], spread)
    layer.weight.copy_(weights.view_as(layer.weight))
    layer.scale.copy_(scale)
    layer.bias.copy_((wanted.mean(dim=0) / scale - weights @ mean.double()).round())


def _rounded(weights: Tensor, spread: Tensor) -> Tensor:
    """The method of Frantar et al., GPTQ (2022)."""
    passing = torch.linalg.cholesky(torch.linalg.inv(spread), upper=True)
    for at in range(weights.shape[1]):
        whole = weights[:, at].round().clamp(-LARGEST_WEIGHT, LARGEST_WEIGHT)
        weights[:, at:] -= torch.outer((weights[:, at] - whole) / passing[at, at], passing[at, at:])
    return weights.round()
