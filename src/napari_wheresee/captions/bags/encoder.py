"""Patches become pooled features through a frozen pretrained network."""

import hashlib
import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from napari_wheresee.captions.bags import timm_models
from napari_wheresee.networks.devices import choose_device
from napari_wheresee.slides.source import RGB

# Four patches of 300 px: on a CPU more is no faster, and this bounds memory.
_BATCH_PIXELS = 4 * 300**2


class PatchEncoder:
    def __init__(self, folder: Path) -> None:
        self.folder, self._device = folder, choose_device(mps=False)
        network, notes = timm_models.build_encoder(folder)
        self._network = network.to(self._device, memory_format=torch.channels_last)
        self.feature_size = int(network.num_features)
        self._mean, self._std = (
            255 * torch.tensor(notes[name], device=self._device) for name in ("mean", "std")
        )
        self._fixed_size = notes["input_size"][1:] if notes.get("fixed_input_size") else None

    @cached_property
    def digest(self) -> str:
        """A hash of the encoder's files, which tells its features from any other's."""
        digest = hashlib.sha256()
        for name in timm_models.FILES:
            with (self.folder / name).open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()

    def encode(self, patches: Iterable[RGB], cells: int) -> Iterator[Tensor]:
        """Yield features a batch at a time, as patches × cells² × channels in half precision."""
        batch: list[RGB] = []
        for patch in patches:
            full = (len(batch) + 1) * patch[..., 0].size > _BATCH_PIXELS
            if batch and (full or patch.shape != batch[0].shape):
                yield self._encode_batch(batch, cells)
                batch = []
            batch.append(patch)
        if batch:
            yield self._encode_batch(batch, cells)

    @torch.no_grad()
    def _encode_batch(self, batch: list[RGB], cells: int) -> Tensor:
        pixels = torch.from_numpy(np.stack(batch)).to(self._device)
        images = ((pixels - self._mean) / self._std).permute(0, 3, 1, 2)
        if self._fixed_size:
            images = F.interpolate(images, self._fixed_size, mode="bilinear", antialias=True)
        maps = self._network.forward_features(images)
        if maps.ndim == 3:
            # A transformer's tokens, of which the first few belong to no place.
            side = math.isqrt(maps.shape[1])
            maps = maps[:, -(side**2) :].unflatten(1, (side, side)).permute(0, 3, 1, 2)
        elif getattr(self._network, "output_fmt", None) == "NHWC":
            maps = maps.permute(0, 3, 1, 2)
        pooled = F.adaptive_avg_pool2d(maps, cells).flatten(2).transpose(1, 2)
        return pooled.to("cpu", torch.float16).contiguous()
