"""Plain JPEG, PNG and BMP pictures, which are decoded whole."""

import io
from collections.abc import Callable
from pathlib import Path

import imagecodecs
import numpy as np
import simplejpeg
from PIL import BmpImagePlugin, Image, JpegImagePlugin, PngImagePlugin

from napari_wheresee.slides import colour, pixel_size
from napari_wheresee.slides.source import RGB, Format, Level, RefusedError, Source, check_decodable

# Named directly, since Image.open would apply Pillow's own, lower size limit.
_PARSERS: dict[bytes, Callable[[io.BytesIO], Image.Image]] = {
    b"\xff\xd8\xff": JpegImagePlugin.JpegImageFile,
    b"\x89PNG": PngImagePlugin.PngImageFile,
    b"BM": BmpImagePlugin.BmpImageFile,
}
_TILE = 256
_PNG_BIT_DEPTH = 24


def open_picture(path: Path) -> Source:
    content = path.read_bytes()
    parse = next(parser for start, parser in _PARSERS.items() if content.startswith(start))
    try:
        image = parse(io.BytesIO(content))
    except SyntaxError as error:  # Pillow's word for a header that it cannot follow
        raise RefusedError(f"it is truncated or corrupt ({error})") from error
    check_decodable(*image.size)
    dpi = image.info.get("dpi", (0, 0))
    pixels = _decoded(image, content)
    height, width = pixels.shape[:2]

    def decode(column: int, row: int) -> RGB:
        return pixels[row * _TILE : (row + 1) * _TILE, column * _TILE : (column + 1) * _TILE]

    return Source(
        levels=[Level(width, height, _TILE, _TILE, decode)],
        pixel_size=pixel_size.from_density(float(dpi[0]), float(dpi[1]), "inch"),
        icc_profile=image.info.get("icc_profile"),
        not_brightfield=colour.GREYSCALE if Image.getmodebase(image.mode) == "L" else None,
    )


def _decoded(image: Image.Image, content: bytes) -> RGB:
    if image.format == "JPEG" and image.mode == "RGB":
        try:
            # Pillow paints over damage in silence.
            return simplejpeg.decode_jpeg(content, strict=True)
        except ValueError as error:
            if "Corrupt" in str(error) or "Premature" in str(error):
                raise RefusedError(f"it is truncated or corrupt ({error})") from error
    if image.format == "PNG" and content[_PNG_BIT_DEPTH] == 16:
        # Pillow keeps the high byte, which is nearly black for a 12-bit camera.
        samples = np.atleast_3d(imagecodecs.png_decode(content))
        alpha = samples.shape[2] in (2, 4)
        return colour.to_rgb(samples, colour.white_level(samples[..., :3]), alpha)
    if image.has_transparency_data:
        return colour.to_rgb(np.asarray(image.convert("RGBA")), alpha=True)
    return np.asarray(image.convert("RGB"))


FORMAT = Format(
    (".jpg", ".jpeg", ".png", ".bmp"),
    lambda _, head: head.startswith(tuple(_PARSERS)),
    open_picture,
)
