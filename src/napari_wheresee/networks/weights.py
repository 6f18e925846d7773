"""A network's weights, as a safetensors file and never a pickle."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from napari_wheresee.common.errors import WhereSeeError, cause_of
from napari_wheresee.common.files import replacing

Floats = NDArray[np.float32]
# Weights, by the names that torch gives them.
Arrays = Mapping[str, NDArray[Any]]
Network = TypeVar("Network")


class MisfitError(Exception):
    """The weights are not those of the network that is being built."""


def read_network(path: Path, build: Callable[[Arrays], Network], config_file: str) -> Network:
    try:
        arrays = load(path.read_bytes())
    except (OSError, SafetensorError, KeyError) as error:
        raise WhereSeeError(f"Cannot read {path}: {cause_of(error)}.") from error
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise WhereSeeError(f"Cannot use {path}: some of its weights are not numbers.")
    try:
        return build(arrays)
    except MisfitError as error:
        raise WhereSeeError(f"Cannot use {path}: it does not fit {config_file}.") from error


def write_weights(arrays: Arrays, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(save(dict(arrays)))


def arrays_of(network: Any) -> Arrays:
    """Return a copy of a torch module's weights."""
    return {name: each.cpu().numpy().copy() for name, each in network.state_dict().items()}
