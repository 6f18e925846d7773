"""The slide reader named in the manifest."""

from collections.abc import Callable
from pathlib import Path

from napari.utils.notifications import show_error

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.plugin.layers.slide_layers import LayerData, layer_data, open_scenes
from napari_wheresee.plugin.napari_private import opening_viewer
from napari_wheresee.slides import Slide
from napari_wheresee.slides.opening import is_slide_folder

Paths = str | list[str]
Reader = Callable[[Paths], list[LayerData]]


def get_slide_reader(path: Paths) -> Reader | None:
    first = as_paths(path)[0]
    return None if first.is_dir() and not is_slide_folder(first) else _read


def as_paths(path: Paths) -> list[Path]:
    return [Path(each) for each in (path if isinstance(path, list) else [path])]


def or_message(read: Callable[[], list[LayerData]]) -> list[LayerData]:
    """Return what `read` gives, or show its error as a sentence, without napari's traceback."""
    try:
        return read()
    except WhereSeeError as error:
        show_error(str(error))
        return [(None,)]


def as_layer(slide: Slide, name: str | None = None) -> LayerData:
    if viewer := opening_viewer():
        # Imported here because it needs Qt, which reading does not.
        from napari_wheresee.plugin.layers.upkeep import look_after

        look_after(viewer)
    return layer_data(slide, name)


def _read(path: Paths) -> list[LayerData]:
    return or_message(lambda: [layer for each in as_paths(path) for layer in _layers_of(each)])


def _layers_of(path: Path) -> list[LayerData]:
    layers = [*map(as_layer, open_scenes(path))]
    for _, arguments, _ in layers[1:]:
        arguments["visible"] = False
    return layers
