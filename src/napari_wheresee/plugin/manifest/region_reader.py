"""The manifest's reader of annotation files. Ours become layers, and others go to the dock."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from napari_wheresee.exporting.export import is_own_regions
from napari_wheresee.importing.own_annotations import read_as_layers
from napari_wheresee.plugin.layers.coordinates import placement_of
from napari_wheresee.plugin.layers.slide_layers import LayerData, is_scorable, slide_of
from napari_wheresee.plugin.manifest.overlay_files import layers_of
from napari_wheresee.plugin.manifest.reader import Paths, Reader, as_paths, or_message
from napari_wheresee.plugin.napari_private import opening_viewer

# What imports another program's regions, for each viewer whose dock is open.
importers: WeakKeyDictionary[Any, Callable[[Path], object]] = WeakKeyDictionary()


def get_region_reader(path: Paths) -> Reader | None:
    """Return a reader for our own files, and for other programs' only while the dock is open."""
    first = as_paths(path)[0]
    return _read if first.is_file() and (_importer() or is_own_regions(first)) else None


def _importer() -> Callable[[Path], object] | None:
    return importers.get(viewer) if (viewer := opening_viewer()) else None


def _read(path: Paths) -> list[LayerData]:
    layers: list[LayerData] = []
    for each in as_paths(path):
        if is_own_regions(each):
            layers += or_message(partial(_own_layers, each))
        elif importer := _importer():
            importer(each)
    return [each for each in layers if len(each) > 1] or [(None,)]


def _own_layers(path: Path) -> list[LayerData]:
    viewer = opening_viewer()
    shown = (each for each in (viewer.layers if viewer else ()) if each.visible)
    image = next(reversed([*filter(is_scorable, shown)]), None)
    stored = read_as_layers(path, None if image is None else slide_of(image))
    placement = {} if image is None else placement_of(image)
    return [(data, state | placement, kind) for data, state, kind in layers_of(stored, path)]
