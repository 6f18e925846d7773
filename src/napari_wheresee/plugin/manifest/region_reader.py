"""The manifest's reader of annotation files, which hands them to the dock as regions."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import napari

from napari_wheresee.plugin.layers.slide_layers import LayerData
from napari_wheresee.plugin.manifest.reader import Paths, Reader, as_paths
from napari_wheresee.plugin.napari_private import unwrapped

# By viewer, while its dock is open.
importers: WeakKeyDictionary[Any, Callable[[Path], object]] = WeakKeyDictionary()


def get_region_reader(path: Paths) -> Reader | None:
    """Without the dock, these files are left to other plugins."""
    return _read if _importer() and as_paths(path)[0].is_file() else None


def _importer() -> Callable[[Path], object] | None:
    viewer = napari.current_viewer()
    return importers.get(unwrapped(viewer)) if viewer else None


def _read(path: Paths) -> list[LayerData]:
    if importer := _importer():
        for each in as_paths(path):
            importer(each)
    return [(None,)]
