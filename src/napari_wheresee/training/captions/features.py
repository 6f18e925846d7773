"""Each bag's features, encoded once and kept on disk."""

import hashlib
import logging
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from napari_wheresee.captions.bags.config import Patching
from napari_wheresee.captions.bags.encoder import PatchEncoder
from napari_wheresee.captions.bags.patches import read_files
from napari_wheresee.common.errors import WhereSeeError, cause_of
from napari_wheresee.common.files import cache_folder, replacing
from napari_wheresee.slides.remembered import recall_mpp
from napari_wheresee.slides.source import RGB
from napari_wheresee.training.captions.reports import Bag

_log = logging.getLogger(__name__)

# Part of each file's name, so that a file of another version is never opened.
_FORMAT_VERSION = 1
_HUE_DEGREES, _SATURATION, _BRIGHTNESS = 15, 0.25, 0.12


def augment(patch: RGB, rng: np.random.Generator) -> RGB:
    """Return the patch with the paper's random hue, saturation, brightness and flips."""
    hsv = cv2.cvtColor(patch.astype(np.float32) / 255, cv2.COLOR_RGB2HSV)
    hue, saturation, brightness = rng.uniform(-1, 1, 3) * (_HUE_DEGREES, _SATURATION, _BRIGHTNESS)
    hsv[..., 0] = (hsv[..., 0] + hue) % 360
    hsv[..., 1:] = (hsv[..., 1:] * (1 + saturation, 1 + brightness)).clip(0, 1)
    down, across = rng.choice([-1, 1], 2)
    return np.rint(255 * cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)[::down, ::across]).astype(np.uint8)


def view_of(patches: Iterable[RGB], bag: Bag, view: int) -> Iterable[RGB]:
    """Return the patches as they are for view 0, and augmented for any other view."""
    rng = np.random.default_rng([view, *bag.id.encode()])
    return (augment(patch, rng) for patch in patches) if view else patches


class FeatureCache:
    def __init__(
        self, encoder: PatchEncoder, patching: Patching, mpp: float | None, folder: Path | None
    ) -> None:
        self._encoder, self._patching, self._mpp = encoder, patching, mpp
        self._folder = folder or cache_folder() / "caption-features"
        self._paths: dict[tuple[Bag, int], Path] = {}

    def __call__(self, bag: Bag, view: int = 0) -> Tensor:
        """Return the features of a view of the bag, as patches × cells × channels."""
        if (bag, view) not in self._paths:
            self._paths[bag, view] = self._path_for(bag, view)
        path = self._paths[bag, view]
        try:
            return load(path.read_bytes())["features"]
        except (OSError, SafetensorError, KeyError) as error:
            if not isinstance(error, FileNotFoundError):
                _log.warning(
                    "Encoding %s again: cannot read %s (%s).", bag.id, path, cause_of(error)
                )
        patches = view_of(read_files(bag.files, self._patching, self._mpp), bag, view)
        features = torch.cat(list(self._encoder.encode(patches, self._patching.cells)))
        with replacing(path) as scratch:
            version = {"format_version": str(_FORMAT_VERSION)}
            scratch.write_bytes(save({"features": features}, version))
        return features

    def _path_for(self, bag: Bag, view: int) -> Path:
        try:
            stats = [(file.name, file.stat()) for file in bag.files]
            mpp = self._mpp or [recall_mpp(file) for file in bag.files]
        except OSError as error:
            raise WhereSeeError(f"Cannot read {error.filename}: {cause_of(error)}.") from error
        files = [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats]
        facts = (_FORMAT_VERSION, self._encoder.digest, self._patching, mpp, bag.id, view)
        digest = hashlib.sha256(repr((facts, files)).encode()).hexdigest()
        return self._folder / f"{digest[:32]}.safetensors"
