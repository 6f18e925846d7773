"""Plain JPEG, PNG, BMP and WebP pictures, which are decoded whole."""

import io
from collections.abc import Callable
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import BmpImagePlugin, Image, JpegImagePlugin, PngImagePlugin, WebPImagePlugin

from napari_wheresee.slides import colour, pixel_size
from napari_wheresee.slides.jpeg import decode_jpeg
from napari_wheresee.slides.source import RGB, Format, Level, RefusedError, Source, check_decodable

# Named directly, since Image.open would apply Pillow's own, lower size limit.
_PARSERS: dict[bytes, Callable[[io.BytesIO], Image.Image]] = {
    b"\xff\xd8\xff": JpegImagePlugin.JpegImageFile,
    b"\x89PNG": PngImagePlugin.PngImageFile,
    b"BM": BmpImagePlugin.BmpImageFile,
    b"RIFF": WebPImagePlugin.WebPImageFile,
}
_TILE = 256


def open_picture(path: Path, _scene: int | None) -> Source:
    content = path.read_bytes()
    parse = next(parser for start, parser in _PARSERS.items() if content.startswith(start))
    try:
        image = parse(io.BytesIO(content))
        check_decodable(*image.size)
        samples = np.atleast_3d(_decode_image(image, content))
    # SyntaxError is Pillow's word for a header that it cannot follow.
    except (SyntaxError, imagecodecs.PngError) as error:
        raise RefusedError(f"it is truncated or corrupt ({error})") from error
    dpi, (height, width, channels) = image.info.get("dpi", (0, 0)), samples.shape
    alpha, step = channels in (2, 4), 1 + max(height, width) // 1000
    white = colour.white_level(samples[::step, ::step, : channels - alpha])

    def decode(column: int, row: int) -> RGB:
        # Converted a tile at a time, since a second copy of a large picture may not fit.
        tile = samples[row * _TILE : (row + 1) * _TILE, column * _TILE : (column + 1) * _TILE]
        return colour.to_rgb(tile, white, alpha)

    frames = 1 if image.format == "JPEG" else getattr(image, "n_frames", 1)
    return Source(
        levels=[Level(width, height, _TILE, _TILE, decode)],
        pixel_size=pixel_size.from_density(float(dpi[0]), float(dpi[1]), "inch"),
        icc_profile=image.info.get("icc_profile"),
        not_brightfield=colour.GREYSCALE if Image.getmodebase(image.mode) == "L" else None,
        notes=(f"Of {frames} frames only the first is read.",) * (frames > 1),
    )


def _decode_image(image: Image.Image, content: bytes) -> np.ndarray:
    if image.format == "JPEG" and image.mode == "RGB":
        try:
            return decode_jpeg(content)
        except ValueError as error:
            if "Corrupt" in str(error) or "Premature" in str(error):
                raise RefusedError(f"it is truncated or corrupt ({error})") from error
    if image.format == "PNG":
        # Pillow takes five times the memory, and keeps only the high byte of 16 bits.
        return np.asarray(imagecodecs.png_decode(content))
    return np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))


def _recognises(_path: Path, head: bytes) -> bool:
    is_other_riff = head.startswith(b"RIFF") and head[8:12] != b"WEBP"
    is_text = head.startswith(b"BM") and b"\0" not in head
    return head.startswith(tuple(_PARSERS)) and not (is_other_riff or is_text)


FORMAT = Format(
    (".jpg", ".jpeg", ".jfif", ".jpe", ".png", ".bmp", ".webp"), _recognises, open_picture
)
