"""OME-Zarr 0.4 to 0.6, alone or in bioformats2raw's layout."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from napari_wheresee.common.errors import cause_of
from napari_wheresee.slides import pixel_size
from napari_wheresee.slides.arrays import array_source
from napari_wheresee.slides.channels import Channel, as_declared
from napari_wheresee.slides.scenes import Scene, Scenes
from napari_wheresee.slides.source import (
    GLASS,
    RGB,
    Format,
    Level,
    PixelSize,
    RefusedError,
    Source,
    check_planes,
    names_side_picture,
    scene_number,
)

if TYPE_CHECKING:
    import zarr

MARKERS = ("zarr.json", ".zgroup", ".zattrs")

_AXES_BEFORE_0_4 = "tczyx"
# A plate keeps its images in wells, in rows.
_DEEPEST = 3


def is_zarr(folder: Path) -> bool:
    return any((folder / marker).exists() for marker in MARKERS)


def has_equal_series(path: Path | None, source: Source) -> bool:
    """Whether this is the main image of a Zarr, and another is of the same size."""
    sizes, main = [each[1:] for each in source.scenes.listed], source.scenes.main
    return bool(path and is_zarr(path) and main and sizes.count(sizes[main - 1]) > 1)


class _Image(NamedTuple):
    group: "zarr.Group"
    # Its entry under "multiscales".
    about: dict[str, Any]
    arrays: list[Any]
    axes: list[dict[str, Any]]
    time: int = 0

    @property
    def letters(self) -> str:
        return "".join(
            "c" if a.get("type") == "channel" else a["name"][0].lower() for a in self.axes
        )

    def length(self, letter: str) -> int:
        return (
            int(self.arrays[0].shape[self.letters.index(letter)]) if letter in self.letters else 1
        )


def open_ome_zarr(path: Path, scene: int | None) -> Source:
    with _refuse_bad_metadata():
        images = _images(path)
        scenes = _scenes(images)
        image = images[scene_number(scenes, scene) - 1]
        letters, omero = image.letters, _ome(image.group).get("omero", {}).get("channels", [])
        channels = [Channel(str(c.get("label") or ""), str(c.get("color") or "")) for c in omero]
        is_named = any(each.name.lower() in ("a", "alpha") for each in channels[3:])
        alpha = (is_named or None) if image.length("c") == 4 else False
        source = array_source(image.arrays, letters, alpha, image.time)
        by_width = {array.shape[letters.index("x")]: array for array in image.arrays}
        levels = [
            _fill_gaps(each, by_width.get(each.width), letters, path) for each in source.levels
        ]
        source = replace(source, levels=levels, pixel_size=_pixel_size(image), scenes=scenes)
        return as_declared(source, channels, False)


def scenes_in(path: Path) -> Scenes:
    with _refuse_bad_metadata():
        return _scenes(_images(path))


@contextmanager
def _refuse_bad_metadata() -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise RefusedError(
            f"its Zarr metadata is damaged or unknown ({cause_of(error)})"
        ) from error


def _scenes(images: list[_Image]) -> Scenes:
    listed = (Scene(str(i.about.get("name") or ""), i.length("x"), i.length("y")) for i in images)
    sizes = [math.prod(image.arrays[0].shape) for image in images]
    return Scenes(tuple(listed), 1 + sizes.index(max(sizes)))


def _images(path: Path) -> list[_Image]:
    import zarr  # slow to import

    images = []
    for group in _image_groups(zarr.open_group(path, mode="r"), _DEEPEST):
        about = _ome(group)["multiscales"][0]
        if not names_side_picture(about.get("name") or ""):
            image = _Image(group, about, _arrays(group, about), _axes(about))
            if any(len(each.shape) != len(image.axes) for each in image.arrays) or not (
                {"x", "y"} <= set(image.letters) and len(set(image.letters)) == len(image.axes)
            ):
                raise RefusedError("its axes do not fit its pixels")
            check_planes(math.prod(map(image.length, "tz")))
            images += [image._replace(time=time) for time in range(image.length("t"))]
    if not images:
        raise RefusedError("it is a Zarr folder without an OME slide image")
    return images


def _image_groups(group: "zarr.Group", depth: int) -> Iterator["zarr.Group"]:
    """Yield the groups that hold an image, with 2 sorted before 10. zarr's order is arbitrary."""
    if _ome(group).get("multiscales"):
        yield group
    elif depth:
        for name, below in sorted(group.groups(), key=lambda each: (len(each[0]), each[0])):
            yield from _image_groups(below, depth - 1) if name != "labels" else ()


def _axes(about: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the axes: from version 0.6, those of the system that the first level maps to."""
    axes = about.get("axes", _AXES_BEFORE_0_4)
    if systems := about.get("coordinateSystems"):
        output = about["datasets"][0]["coordinateTransformations"][0].get("output")
        name = output.get("name") if isinstance(output, dict) else output
        axes = next((each for each in systems if each["name"] == name), systems[0])["axes"]
    return [{"name": axis} if isinstance(axis, str) else axis for axis in axes]


def _ome(group: "zarr.Group") -> dict[str, Any]:
    attributes: dict[str, Any] = dict(group.attrs)
    return attributes.get("ome", attributes)


def _arrays(group: "zarr.Group", image: dict[str, Any]) -> list[Any]:
    arrays: list[Any] = [group[dataset["path"]] for dataset in image["datasets"]]
    if any("pickle" in repr(array.metadata).lower() for array in arrays):
        raise RefusedError("its pixels are stored as pickles, which are not safe to load")
    return arrays


def _pixel_size(image: _Image) -> PixelSize | None:
    # From version 0.6 the image's own steps lead to other systems, and not to its size.
    owners = [image.about["datasets"][0], *[image.about] * ("coordinateSystems" not in image.about)]
    steps = [step for owner in owners for step in owner.get("coordinateTransformations", [])]
    scales = [
        each["scale"]
        for step in steps
        for each in step.get("transformations", [step])
        if "scale" in each
    ]
    x, y = (
        pixel_size.in_microns(
            math.prod(each[index] for each in scales), image.axes[index].get("unit")
        )
        for index in map(image.letters.index, "xy")
    )
    return pixel_size.believable(x, y) if scales else None


def _fill_gaps(level: Level, array: Any, letters: str, root: Path) -> Level:
    """Show unwritten chunks as glass. zarr fills them with zeros, which would be black tissue."""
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


FORMAT = Format((".zarr",), lambda path, head: not head and is_zarr(path), open_ome_zarr, scenes_in)
