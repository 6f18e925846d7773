"""OME-Zarr 0.4 and 0.5, alone or in bioformats2raw's layout."""

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from napari_wheresee.slides import colour, pixel_size
from napari_wheresee.slides.arrays import array_source
from napari_wheresee.slides.source import (
    GLASS,
    RGB,
    Format,
    Level,
    PixelSize,
    RefusedError,
    Source,
    names_side_picture,
)

if TYPE_CHECKING:
    import zarr

MARKERS = ("zarr.json", ".zgroup", ".zattrs")

_AXES_BEFORE_0_4 = "tczyx"


def is_zarr(folder: Path) -> bool:
    return any((folder / marker).exists() for marker in MARKERS)


def open_ome_zarr(path: Path) -> Source:
    import zarr  # slow to import

    root = zarr.open_group(path, mode="r")
    groups = [root] if "multiscales" in _ome(root) else [group for _, group in root.groups()]
    images = [
        (group, image)
        for group in groups
        for image in _ome(group).get("multiscales", [])[:1]
        if not names_side_picture(image.get("name") or "")
    ]
    if not images:
        raise RefusedError("it is a Zarr folder without an OME slide image")
    group, image = max(images, key=lambda found: math.prod(_arrays(*found)[0].shape))
    arrays = _arrays(group, image)
    axes = [
        {"name": axis} if isinstance(axis, str) else axis
        for axis in image.get("axes", _AXES_BEFORE_0_4)
    ]
    letters = "".join("c" if a.get("type") == "channel" else a["name"][0].lower() for a in axes)
    channels = _ome(group).get("omero", {}).get("channels", [])
    alpha = len(channels) == 4 and str(channels[3].get("label")).lower() in ("a", "alpha")
    source = array_source(arrays, letters, alpha)
    by_width = {array.shape[letters.index("x")]: array for array in arrays}
    return replace(
        source,
        levels=[
            _sparse(level, by_width.get(level.width), letters, path) for level in source.levels
        ],
        pixel_size=_pixel_size(image, axes, letters),
        not_brightfield=source.not_brightfield or _fluorescence(channels),
    )


def _ome(group: "zarr.Group") -> dict[str, Any]:
    attributes: dict[str, Any] = dict(group.attrs)
    return attributes.get("ome", attributes)


def _arrays(group: "zarr.Group", image: dict[str, Any]) -> list[Any]:
    arrays: list[Any] = [group[dataset["path"]] for dataset in image["datasets"]]
    if any("pickle" in repr(array.metadata).lower() for array in arrays):
        raise RefusedError("its pixels are stored as pickles, which are not safe to load")
    return arrays


def _pixel_size(image: dict[str, Any], axes: list[Any], letters: str) -> PixelSize | None:
    scales = [
        step["scale"]
        for owner in (image["datasets"][0], image)
        for step in owner.get("coordinateTransformations", [])
        if "scale" in step
    ]
    x, y = (
        pixel_size.in_microns(math.prod(scale[index] for scale in scales), axes[index].get("unit"))
        for index in map(letters.index, "xy")
    )
    return pixel_size.believable(x, y) if scales else None


def _fluorescence(channels: list[dict[str, Any]]) -> str | None:
    """Brightfield channels are shown as red, green and blue in that order, or all alike."""
    colours = [str(channel.get("color")).upper() for channel in channels[:3]]
    as_rgb = len(set(colours)) <= 1 or colours == ["FF0000", "00FF00", "0000FF"]
    return None if as_rgb else colour.FLUORESCENCE


def _sparse(level: Level, array: Any, letters: str, root: Path) -> Level:
    """zarr fills chunks that were never written with zeros, which would be black tissue."""
    if array is None:
        return level

    def decode(column: int, row: int) -> RGB | None:
        pixels = level.decode(column, row)
        if pixels is None or array.fill_value or pixels[..., 0].all():
            return pixels
        if not root.exists():
            raise OSError("the folder has gone since it was opened")
        # Sharded arrays do not show which chunks are absent, so go by what an absent one reads as.
        width, height = (array.chunks[letters.index(axis)] for axis in "xy")
        pixels = pixels.copy()
        for top in range(0, pixels.shape[0], height):
            for left in range(0, pixels.shape[1], width):
                chunk = pixels[top : top + height, left : left + width]
                if not chunk.any():
                    chunk[:] = GLASS
        return pixels

    return replace(level, decode=decode)


FORMAT = Format((".zarr",), lambda path, head: not head and is_zarr(path), open_ome_zarr)
