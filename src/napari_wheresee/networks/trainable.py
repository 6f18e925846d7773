"""Stored weights in a torch module, for training and for a GPU."""

from typing import TypeVar

import torch
from torch import nn

from napari_wheresee.networks.weights import Arrays, MisfitError

Module = TypeVar("Module", bound=nn.Module)


def with_weights(network: Module, arrays: Arrays) -> Module:
    """Load the weights into the network, and return it frozen."""
    try:
        network.load_state_dict({name: torch.tensor(each) for name, each in arrays.items()})
    except RuntimeError as error:
        raise MisfitError(str(error)) from error
    return network.eval().requires_grad_(False)
