"""Converting pixels to Qt's images."""

from qtpy.QtGui import QImage

from napari_wheresee.slides.source import RGB


def as_image(pixels: RGB) -> QImage:
    height, width, _ = pixels.shape
    return QImage(pixels.tobytes(), width, height, 3 * width, QImage.Format.Format_RGB888).copy()
