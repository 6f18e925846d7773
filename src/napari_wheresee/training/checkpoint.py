"""A run's state on disk, so that a killed run carries on where it was."""

from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load, save
from torch import nn

from napari_wheresee.common.errors import WhereSeeError, cause_of
from napari_wheresee.common.files import replacing


class Checkpoint:
    """A saved state of the training that `run` identifies. That of another is never resumed."""

    def __init__(self, path: Path, run: str) -> None:
        self.path, self._run = path, run

    def save(self, networks: nn.Module, optimiser: torch.optim.Optimizer, step: int) -> None:
        tensors = {f"weights/{key}": value for key, value in networks.state_dict().items()}
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{index}/{key}": value for key, value in state.items()}
        tensors = {key: value.cpu().contiguous() for key, value in tensors.items()}
        with replacing(self.path) as scratch:
            scratch.write_bytes(save(tensors, {"run": self._run, "step": str(step)}))

    def check(self) -> int:
        """Return the number of steps already taken, or raise if the file cannot be resumed."""
        if not self.path.exists():
            return 0
        try:
            with safe_open(self.path, "pt") as file:
                facts = file.metadata() or {}
        except (OSError, SafetensorError) as error:
            raise WhereSeeError(f"Cannot resume from {self.path}: {cause_of(error)}.") from error
        if facts.get("run") != self._run:
            raise WhereSeeError(
                f"Cannot resume from {self.path}: it is of other labels or settings; "
                "delete it or choose another --out."
            )
        return int(facts["step"])

    def restore(self, networks: nn.Module, optimiser: torch.optim.Optimizer) -> int:
        if not (step := self.check()):
            return 0
        groups: dict[str, dict[str, torch.Tensor]] = {}
        for name, tensor in load(self.path.read_bytes()).items():
            group, _, key = name.partition("/")
            groups.setdefault(group, {})[key] = tensor.clone()
        networks.load_state_dict(groups.pop("weights"))
        state = {int(index): values for index, values in groups.items()}
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        return step
