"""Moving the camera smoothly, so that the eye can follow where it went."""

from collections.abc import Callable
from typing import Any

import numpy as np
from qtpy.QtCore import QEasingCurve, QVariantAnimation

_MILLISECONDS = 250


class Camera:
    def __init__(self, camera: Any) -> None:
        self._camera = camera
        self._start = self._end = self._latest = np.zeros(3)
        self._arrived: Callable[[], object] = bool
        self._animation = QVariantAnimation()
        self._animation.setStartValue(0.0)
        self._animation.setEndValue(1.0)
        self._animation.setDuration(_MILLISECONDS)
        self._animation.setEasingCurve(QEasingCurve.Type.OutCubic)
        self._animation.valueChanged.connect(self._advance)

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
        """With the width of the view, not the zoom: interpolating it keeps the target in sight."""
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
