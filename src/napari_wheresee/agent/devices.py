"""Where networks run."""

import os

import torch

from napari_wheresee.errors import WhereSeeError


def choose_device(name: str | None = None, mps: bool = True) -> torch.device:
    """The one named here or in WHERESEE_DEVICE, or else the fastest that is present.

    Without `mps`, the CPU stands in for Apple's GPU, which cannot pool to uneven sizes.
    """
    name = name or os.environ.get("WHERESEE_DEVICE")
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    usable = [*(each for each, there in present.items() if there), "cpu"]
    if name and name not in usable:
        raise WhereSeeError(f"There is no {name} device here; choose {' or '.join(usable)}.")
    torch.backends.cudnn.deterministic = True
    chosen = name or usable[0]
    return torch.device(chosen if mps or chosen != "mps" else "cpu")
