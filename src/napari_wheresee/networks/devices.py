"""Where networks run."""

import os
import shutil
from typing import TYPE_CHECKING

from napari_wheresee.common.errors import WhereSeeError

if TYPE_CHECKING:
    import torch

_SETTING = "WHERESEE_DEVICE"


def choose_device(name: str | None = None, mps: bool = True) -> "torch.device":
    """Return the device named here or in WHERESEE_DEVICE, or else the fastest that is present.

    Without `mps`, the CPU stands in for Apple's GPU, which cannot pool to uneven sizes.
    """
    import torch

    name = name or os.environ.get(_SETTING)
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    usable = [*(each for each, there in present.items() if there), "cpu"]
    if name and name not in usable:
        raise WhereSeeError(f"There is no {name} device here; choose {' or '.join(usable)}.")
    torch.backends.cudnn.deterministic = True
    chosen = name or usable[0]
    return torch.device(chosen if mps or chosen != "mps" else "cpu")


def scoring_gpu() -> "torch.device | None":
    """Return a GPU or None, importing torch only if one is asked for or NVIDIA's driver exists."""
    name = os.environ.get(_SETTING)
    if name == "cpu" or not (name or shutil.which("nvidia-smi")):
        return None
    device = choose_device()
    return None if device.type == "cpu" else device
