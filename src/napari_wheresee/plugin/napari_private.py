"""Every use of a part of napari that is not public, and so may change with a new release."""

from contextlib import suppress
from typing import Any

from napari.layers import Shapes


def unwrapped(viewer: Any) -> Any:
    """Layers keep their identity only outside the proxy that napari hands to a plugin."""
    return getattr(viewer, "__wrapped__", viewer)


def is_being_drawn(layer: Shapes) -> bool:
    return bool(layer._is_creating)


def make_canvas_current(viewer: Any) -> None:
    """On removing a layer napari runs the queued OpenGL commands in whichever context is current.

    In the wrong one, those of a layer not yet drawn are lost, and drawing it crashes the process.
    """
    # There may be no window, or none any more.
    with suppress(AttributeError, RuntimeError):
        viewer.window._qt_viewer.canvas.native.makeCurrent()
