"""Slides as image layers, and image layers as slides."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from napari.layers import Image, Layer
from napari.utils.notifications import show_info

from napari_wheresee.common.errors import SlideError
from napari_wheresee.plugin.layers.coordinates import placement_for
from napari_wheresee.slides import Slide, open_slide
from napari_wheresee.slides.arrays import array_source
from napari_wheresee.slides.display import dask_levels
from napari_wheresee.slides.scenes import scene_mark
from napari_wheresee.slides.source import RefusedError

LayerData = tuple[Any, ...]

_KEY = "wheresee"
_MOST_SCENES = 12


@dataclass(eq=False, repr=False)
class _Opened:
    slide: Slide
    # Tells whether the layer still shows this slide, or has been given other data.
    finest_level: str

    def __deepcopy__(self, _memo: object) -> Self:
        """Return itself, so that a duplicated layer shares the open file."""
        return self

    def __repr__(self) -> str:
        return str(self.slide.path)


def layer_data(slide: Slide, name: str | None = None) -> LayerData:
    levels = dask_levels(slide.reader, wait=False)
    arguments = {
        "name": name or slide.name,
        "rgb": True,
        "multiscale": len(levels) > 1,
        "contrast_limits": (0, 255),
        "interpolation2d": "linear",
        # Decoded tiles have a cache of their own, with a limit.
        "cache": False,
        "metadata": {_KEY: _Opened(slide, levels[0].name)},
        **placement_for(slide.pixel_size),
    }
    return levels if len(levels) > 1 else levels[0], arguments, "image"


def add_slide(viewer: Any, slide: Slide, visible: bool = True) -> Image:
    data, arguments, _ = layer_data(slide)
    viewer.add_layer(layer := Image(data, visible=visible, **arguments))
    return layer


def open_scenes(path: Path, mpp: float | None = None, icc: bool = True) -> list[Slide]:
    """Open a file's images, the main one first. Their number is capped, or napari grows slow."""
    main = open_slide(path, mpp, icc)
    assert main.path is not None
    paths = [main.path] if scene_mark(path) else main.source.scenes.paths(main.path)
    if len(paths) > _MOST_SCENES:
        show_info(f"{main.name} holds {len(paths)} images. Open its folder to list them all.")
    others = [open_slide(each, mpp, icc) for each in paths[:_MOST_SCENES] if each != main.path]
    if others and main.source.scenes.main is None:
        main.close()
        return others
    return [main, *others]


def add_slides(viewer: Any, slides: Sequence[Slide], visible: bool = True) -> None:
    layers = [add_slide(viewer, slide, visible and not at) for at, slide in enumerate(slides)]
    if visible and layers[1:]:
        viewer.layers.selection.active = layers[0]


def reopen(layer: Image, icc: bool) -> None:
    """Show the layer's file with or without its colour profile."""
    if (old := opened_slide(layer)) and old.path:
        data, arguments, _ = layer_data(open_slide(old.path, icc=icc))
        layer.metadata = layer.metadata | arguments["metadata"]
        layer.data = data


def is_scorable(layer: Layer) -> bool:
    return isinstance(layer, Image) and layer.rgb and layer.ndim == 2


def opened_slide(layer: Layer) -> Slide | None:
    """Return the slide that this plugin opened for the layer, if the layer still shows it."""
    opened = layer.metadata.get(_KEY)
    if not (isinstance(opened, _Opened) and isinstance(layer, Image)):
        return None
    still_shown = getattr(_levels(layer)[0], "name", None) == opened.finest_level
    return opened.slide if still_shown else None


def slide_of(layer: Image) -> Slide:
    if slide := opened_slide(layer):
        return slide
    levels = _levels(layer)
    try:
        return Slide(array_source(levels, alpha=levels[0].shape[2] == 4), layer.name)
    except RefusedError as error:
        raise SlideError(f"Cannot score {layer.name}: {error}.") from error


def _levels(layer: Image) -> list[Any]:
    return list(layer.data) if layer.multiscale else [layer.data]
