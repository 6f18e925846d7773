"""Moving the camera smoothly, so that the eye can follow where it went."""

from collections.abc import Callable
from typing import Any

import numpy as np
from qtpy.QtCore import QEasingCurve, QVariantAnimation

_MILLISECONDS = 250


class Camera:
    def __init__(self, viewer: Any) -> None:
        self._camera, self._dims = viewer.scene.camera, viewer.dims
        # Its centre and zoom when napari last went into 3D.
        self._flat_view: tuple[Any, float] | None = None
        self._dims.events.ndisplay.connect(self._leave_2d, position="first")
        self._dims.events.ndisplay.connect(self._return_to_2d, position="last")
        self._start = self._end = self._latest = np.zeros(3)
        self._arrived: Callable[[], object] = bool
        self._animation = QVariantAnimation()
        self._animation.setStartValue(0.0)
        self._animation.setEndValue(1.0)
        self._animation.setDuration(_MILLISECONDS)
        self._animation.setEasingCurve(QEasingCurve.Type.OutCubic)
        self._animation.valueChanged.connect(self._advance)

    def detach(self) -> None:
        self.stop()
        for each in (self._leave_2d, self._return_to_2d):
            self._dims.events.ndisplay.disconnect(each)

    def flatten(self) -> None:
        """Go back to 2D: a slide has no depth, and napari cannot change flat shapes in 3D."""
        self._dims.ndisplay = 2

    def _leave_2d(self, _event: object) -> None:
        if self._dims.ndisplay == 3:
            self.stop()
            self._flat_view = self._camera.center, self._camera.zoom

    def _return_to_2d(self, _event: object) -> None:
        if self._dims.ndisplay == 2 and self._flat_view:
            self.jump(*self._flat_view)

    def glide(self, centre: np.ndarray, zoom: float, arrived: Callable[[], object] = bool) -> None:
        self.stop()
        self._arrived = arrived
        self._start = self._latest = self._position()
        self._end = np.append(centre, 1 / zoom)
        self._animation.start()

    def jump(self, centre: np.ndarray, zoom: float) -> None:
        self.stop()
        self._camera.center, self._camera.zoom = centre, zoom

    @property
    def is_gliding(self) -> bool:
        return self._animation.state() == QVariantAnimation.State.Running

    def stop(self) -> None:
        self._animation.stop()

    def _position(self) -> np.ndarray:
        """Return the centre and 1 / zoom, since interpolating that keeps the target in sight."""
        return np.append(self._camera.center[-2:], 1 / self._camera.zoom)

    def _advance(self, share: float) -> None:
        if not np.allclose(self._position(), self._latest):
            # The user has taken over.
            self.stop()
            return
        row, column, width = self._latest = self._start + share * (self._end - self._start)
        self._camera.center, self._camera.zoom = (row, column), 1 / width
        if share == 1:
            self._arrived()
