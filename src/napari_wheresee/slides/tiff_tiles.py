"""The tiles or strips of one TIFF level, decoded to RGB."""

import math
import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from tifffile import COMPRESSION, PHOTOMETRIC, PLANARCONFIG, TiffFrame, TiffPage

from napari_wheresee.slides import colour
from napari_wheresee.slides.jpeg import decode_jpeg
from napari_wheresee.slides.source import RGB, Level, RefusedError, check_decodable

_BAND_ROWS = 64
_HARMLESS_BYTES, _MOST_COMPRESSION = 2**26, 10_000
_JPEG: set[int] = {
    COMPRESSION.JPEG,
    COMPRESSION.OJPEG,
    COMPRESSION.ALT_JPEG,
    COMPRESSION.JPEG_LOSSY,
}
_JPEG_2000 = {33003, 33004, 33005, 34712}
_SECOND_COMPONENT_STEP = 46
_COLOUR: set[int] = {PHOTOMETRIC.PALETTE, PHOTOMETRIC.SEPARATED, PHOTOMETRIC.RGB}
# An Adobe marker that says "these are R, G and B already", which Aperio's tiles leave unsaid.
_RGB_MARKER = b"\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00\x00"
_WHITE_AT_ZERO = (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.SEPARATED)


class TiffTiles:
    """Decodes one level from `pages`, which is one page, or one for each channel."""

    def __init__(self, pages: Sequence[TiffPage | TiffFrame], lock: threading.Lock) -> None:
        self._pages, self._lock = pages, lock
        self._key = key = cast(TiffPage, pages[0].keyframe)
        self._decode = key.decode
        planar = key.planarconfig == PLANARCONFIG.SEPARATE
        self._planes = key.samplesperpixel if planar else 1
        self._interleaved = key.samplesperpixel // self._planes
        self._alpha = key.samplesperpixel in (2, 4) and _has_alpha(key)
        self.white: float = 255
        self._raw_rows = not key.is_tiled and key.compression == 1 and key.bitspersample % 8 == 0
        if key.is_tiled:
            self._tile = (key.tilewidth, key.tilelength)
        elif self._raw_rows:
            self._tile = (key.imagewidth, _BAND_ROWS)
        else:
            rows = key.rowsperstrip
            self._tile = (key.imagewidth, rows * math.ceil(_BAND_ROWS / rows))
        check_decodable(*self._tile)
        claimed = math.prod(self._tile) * self._interleaved * key.bitspersample // 8
        if claimed > max(_HARMLESS_BYTES, _MOST_COMPRESSION * key.parent.filehandle.size):
            raise RefusedError("it is corrupt: its header claims more pixels than it can hold")
        rows = key.tilelength or key.rowsperstrip
        self._columns = math.ceil(key.imagewidth / self._tile[0])
        self._per_plane = self._columns * math.ceil(key.imagelength / rows)
        self._check_complete()

    @property
    def channels(self) -> int:
        if self._key.photometric in _COLOUR:
            return 3
        return len(self._pages) * (self._key.samplesperpixel - self._alpha)

    def level(self) -> Level:
        return Level(self._key.imagewidth, self._key.imagelength, *self._tile, self._rgb)

    def _check_complete(self) -> None:
        for page in self._pages:
            if len(page.dataoffsets) < self._per_plane * self._planes:
                raise RefusedError(
                    "it is corrupt: its header lists fewer tiles than its size needs"
                )
            ends = np.add(page.dataoffsets, page.databytecounts, dtype=np.float64)
            if ends.max() > page.parent.filehandle.size:
                raise RefusedError("it is truncated: its image data runs past the end of the file")

    def _rgb(self, column: int, row: int) -> RGB | None:
        samples, key = self.samples(column, row), self._key
        if samples is None:
            return None
        if key.photometric == PHOTOMETRIC.PALETTE and key.colormap is not None:
            palette = key.colormap.T >> (8 if key.colormap.max() > 255 else 0)
            return palette.astype(np.uint8)[samples[..., 0]]
        if key.extrasamples and key.extrasamples[0] == 1 and self._alpha:
            # Premultiplied: what the pixel does not cover is glass.
            uncovered = self.white - samples[..., -1:].astype(np.float32)
            return colour.to_rgb(samples[..., :-1] + uncovered, self.white)
        if key.photometric == PHOTOMETRIC.SEPARATED:
            return _convert_to_rgb(samples, "CMYK")
        if self._decodes_to_ycbcr:
            return _convert_to_rgb(samples, "YCbCr")
        pixels = colour.to_rgb(samples, self.white, self._alpha)
        return 255 - pixels if key.photometric == PHOTOMETRIC.MINISWHITE else pixels

    @cached_property
    def _decodes_to_ycbcr(self) -> bool:
        key = self._key
        tagged = key.photometric == PHOTOMETRIC.YCBCR
        if key.compression in _JPEG_2000:
            # Bio-Formats uses Aperio's code for YCbCr on what is RGB.
            aperio = key.compression == COMPRESSION.APERIO_JP2000_YCBC and key.parent.is_svs
            return (tagged or aperio) and not self._jpeg2000_gives_rgb()
        return tagged and not (key.compression in _JPEG and self._planes == 1)

    def _jpeg2000_gives_rgb(self) -> bool:
        """Whether the codec converts it: a JP2 file, a colour transform or subsampled chroma."""
        page = self._pages[0]
        index = next(i for i, count in enumerate(page.databytecounts) if count)
        head = self._read(page, page.dataoffsets[index], min(256, page.databytecounts[index]))
        bare = head.startswith(b"\xff\x4f")
        transformed = head[head.find(b"\xff\x52") + 8] == 1
        return not bare or transformed or head[_SECOND_COMPONENT_STEP] > 1

    def samples(self, column: int, row: int) -> NDArray[Any] | None:
        read = self._stored_tile if self._key.is_tiled else self._band
        planes = [
            read(page, plane * self._per_plane, column, row)
            for page in self._pages
            for plane in range(self._planes)
        ]
        present = [plane for plane in planes if plane is not None]
        if len(present) < len(planes):
            return None
        return present[0] if len(present) == 1 else np.concatenate(present, axis=2)

    def _stored_tile(
        self, page: TiffPage | TiffFrame, first: int, column: int, row: int
    ) -> NDArray[Any] | None:
        return self._segment(page, first + row * self._columns + column)

    def _band(
        self, page: TiffPage | TiffFrame, first: int, _column: int, row: int
    ) -> NDArray[Any] | None:
        key, per_strip = self._key, self._key.rowsperstrip
        top = row * self._tile[1]
        bottom = min(top + self._tile[1], key.imagelength)
        parts = []
        for strip in range(top // per_strip, math.ceil(bottom / per_strip)):
            start = max(top - strip * per_strip, 0)
            stop = min(bottom - strip * per_strip, per_strip)
            if not page.databytecounts[first + strip]:
                glass = 0 if key.photometric in _WHITE_AT_ZERO else self.white
                part = np.full((stop - start, key.imagewidth, self._interleaved), glass, key.dtype)
            elif self._raw_rows:
                part = self._rows(page, first + strip, start, stop)
            else:
                part = np.asarray(self._segment(page, first + strip))[start:stop]
            parts.append(part)
        return np.concatenate(parts)

    def _rows(self, page: TiffPage | TiffFrame, index: int, start: int, stop: int) -> NDArray[Any]:
        """Read some rows of an uncompressed strip, which may be the whole image."""
        dtype = np.dtype(self._key.dtype).newbyteorder(page.parent.byteorder)
        row_bytes = self._key.imagewidth * self._interleaved * dtype.itemsize
        offset = page.dataoffsets[index] + start * row_bytes
        data = self._read(page, offset, (stop - start) * row_bytes)
        return np.frombuffer(data, dtype).reshape(stop - start, -1, self._interleaved)

    def _segment(self, page: TiffPage | TiffFrame, index: int) -> NDArray[Any] | None:
        offset, count, key = page.dataoffsets[index], page.databytecounts[index], self._key
        if not (offset and count):
            return None
        data = self._read(page, offset, count)
        plain_jpeg = key.compression == COMPRESSION.JPEG and key.bitspersample == 8
        if plain_jpeg and self._interleaved == 3 and not key.jpegheader:
            return _decode_jpeg_tile(data, page.jpegtables, key.photometric == PHOTOMETRIC.RGB)
        decoded = self._decode(data, index, jpegtables=page.jpegtables, jpegheader=key.jpegheader)
        return np.asarray(decoded[0])[0]

    def _read(self, page: TiffPage | TiffFrame, offset: int, count: int) -> bytes:
        handle = page.parent.filehandle
        with self._lock:
            handle.seek(offset)
            data = handle.read(count)
        if len(data) < count:
            raise OSError("the file has been cut short since it was opened")
        return data


def _has_alpha(page: TiffPage) -> bool:
    return bool(page.extrasamples) and page.extrasamples[-1] in (1, 2)


def _convert_to_rgb(samples: NDArray[Any], mode: str) -> RGB:
    size = (samples.shape[1], samples.shape[0])
    # Pillow would take deeper samples for more pixels.
    samples = (samples >> 8 * (samples.itemsize - 1)).astype(np.uint8)
    return np.asarray(Image.frombytes(mode, size, samples.tobytes()).convert("RGB"))


def _decode_jpeg_tile(data: bytes, tables: bytes | None, tagged_rgb: bool) -> RGB:
    if not data.startswith(b"\xff\xd8"):
        raise ValueError("not a JPEG stream")
    head = data[: data.find(b"\xff\xda")]
    frame = head.find(b"\xff\xc0\x00\x11")
    # Only YCbCr is ever subsampled, whatever the TIFF tag says.
    full_chroma = frame < 0 or head[frame + 11] == 0x11
    unmarked_rgb = tagged_rgb and full_chroma and b"JFIF" not in head and b"Adobe" not in head
    marker = _RGB_MARKER if unmarked_rgb else b""
    stream = b"".join((data[:2], marker, tables[2:-2] if tables else b"", data[2:]))
    return decode_jpeg(stream)
