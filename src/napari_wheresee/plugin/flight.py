"""Moving the camera smoothly, so that the eye can follow where it went."""

from collections.abc import Callable
from typing import Any

import numpy as np
from qtpy.QtCore import QEasingCurve, QVariantAnimation

_MILLISECONDS = 250


class Flight:
    def __init__(self, camera: Any) -> None:
        self._camera = camera
        self._start = self._end = np.zeros(3)
        self._arrived: Callable[[], object] = lambda: None
        self._animation = QVariantAnimation()
        self._animation.setStartValue(0.0)
        self._animation.setEndValue(1.0)
        self._animation.setDuration(_MILLISECONDS)
        self._animation.setEasingCurve(QEasingCurve.Type.OutCubic)
        self._animation.valueChanged.connect(self._advance)
        self._animation.finished.connect(lambda: self._arrived())

    def to(self, centre: np.ndarray, zoom: float, arrived: Callable[[], object]) -> None:
        self.stop()
        self._arrived = arrived
        # Interpolating the width of the view, not the zoom, keeps the target in sight.
        self._start = np.append(self._camera.center[-2:], 1 / self._camera.zoom)
        self._end = np.append(centre, 1 / zoom)
        self._animation.start()

    def stop(self) -> None:
        self._animation.stop()

    def _advance(self, share: float) -> None:
        row, column, width = self._start + share * (self._end - self._start)
        self._camera.center = (row, column)
        self._camera.zoom = 1 / width
