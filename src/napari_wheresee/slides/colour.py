"""Converting stored samples to 8-bit sRGB, with glass where they are transparent."""

import io
import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from napari_wheresee.slides.source import GLASS, RGB, Level, RefusedError

GREYSCALE = "it is a greyscale image, and stains are told apart by colour"
FLUORESCENCE = "it is a fluorescence or multichannel image, not a brightfield one"

# Hot pixels lie above this percentile, and resampling lets floats overshoot white by this factor.
_BRIGHTEST, _OVERSHOOT = 99.9, 1.1
_SAMPLED_TILES, _SAMPLED_SIDE = 61, 128


def white_level(sample: NDArray[Any]) -> float:
    """Return the value that stands for white. Cameras put 10 to 14 bits in 16-bit samples."""
    if sample.dtype == np.uint8:
        return 255
    numbers = sample[np.isfinite(sample)].astype(float)
    brightest = float(np.percentile(numbers, _BRIGHTEST)) if numbers.size else 0
    if sample.dtype.kind in "fb" and brightest <= 1.5:
        return 1
    brightest /= _OVERSHOOT if sample.dtype.kind == "f" else 1
    depths = (8, 10, 12, 14, 16, 32)
    return next((2**bits - 1 for bits in depths if 0 < brightest < 2**bits), 2**16 - 1)


def sample_of(level: Level, samples: Callable[[int, int], NDArray[Any] | None]) -> NDArray[Any]:
    """Return pixels × channels from tiles spread over a level, skipping unreadable ones."""
    found = []
    for place in level.spread_tiles(_SAMPLED_TILES):
        with suppress(ValueError, RuntimeError):
            if (tile := samples(*place)) is not None:
                down, across = (math.ceil(side / _SAMPLED_SIDE) for side in tile.shape[:2])
                found.append(tile[::down, ::across].reshape(-1, tile.shape[2]).copy())
    return np.concatenate(found) if found else np.zeros((1, 3), np.uint16)


def white_level_of(level: Level, samples: Callable[[int, int], NDArray[Any] | None]) -> float:
    """Return a level's value for white, ignoring alpha, which is always at full range."""
    return white_level(sample_of(level, samples)[:, :3])


def to_rgb(samples: NDArray[Any], white: float = 255, alpha: bool = False) -> RGB:
    """Convert rows × columns (× channels) of any depth to RGB. Any `alpha` channel is last."""
    if samples.ndim == 2:
        samples = samples[..., None]
    if samples.dtype != np.uint8 or white != 255:
        scaled = np.nan_to_num(samples.astype(np.float32).clip(0, white)) * (255 / white)
        samples = np.rint(scaled).astype(np.uint8)
    colour = samples[..., :-1] if alpha else samples
    if colour.shape[2] == 1:
        colour = colour.repeat(3, axis=2)
    elif colour.shape[2] == 2:
        colour = np.pad(colour, ((0, 0), (0, 0), (0, 1)))
    colour = colour[..., :3]
    if alpha and samples[..., -1].min() < 255:
        opacity = samples[..., -1:] / np.float32(255)
        return np.rint(colour * opacity + GLASS * (1 - opacity)).astype(np.uint8)
    return colour


def not_brightfield(channels: int) -> str | None:
    return {1: GREYSCALE, 3: None}.get(channels, FLUORESCENCE)


def icc_converter(profile: bytes) -> Callable[[RGB], RGB] | None:
    """Return a conversion to sRGB, or None where the profile would change nothing."""
    try:
        embedded = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if embedded.profile.xcolor_space != "RGB ":
            return None
        # Without its one-pixel cache, a transform can be shared between threads.
        transform = ImageCms.buildTransform(
            embedded, ImageCms.createProfile("sRGB"), "RGB", "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except (OSError, ImageCms.PyCMSError) as error:
        raise RefusedError(
            "its colour profile is damaged; switch profiles off (--no-icc) to read it without"
        ) from error

    def convert(pixels: RGB) -> RGB:
        return np.asarray(transform.apply(Image.fromarray(pixels)))

    probe = (np.indices((6, 6, 6)).reshape(3, 1, -1).T * 51).astype(np.uint8)
    return convert if np.abs(convert(probe).astype(int) - probe).max() > 1 else None
