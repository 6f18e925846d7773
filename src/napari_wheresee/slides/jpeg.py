"""Decoding JPEG strictly. Other decoders only warn of corrupt data, and paint over it."""

import re

import simplejpeg

from napari_wheresee.slides.source import RGB

_EXTRANEOUS = re.compile(r"(\d+) extraneous bytes before marker 0x([0-9a-f]{2})")
_SEGMENT = re.compile(rb"\xff[\xc0-\xcf\xda-\xfe]")
_START_OF_SCAN, _RESTARTS_AND_END = b"\xff\xda", range(0xD0, 0xDA)


def decode_jpeg(stream: bytes) -> RGB:
    """Decode a JPEG stream, allowing padding. Raise ValueError for any other fault."""
    try:
        return simplejpeg.decode_jpeg(stream, strict=True)
    except ValueError as error:
        if (found := _EXTRANEOUS.search(str(error))) is None:
            raise
        count, marker = int(found[1]), int(found[2], 16)
        if marker not in _RESTARTS_AND_END and (tidy := _tidy_header(stream)) != stream:
            return decode_jpeg(tidy)
        # Damaged pixel data leaves bytes over too, but they are not zeros.
        if bytes(count) + bytes([0xFF, marker]) not in stream:
            raise
    return simplejpeg.decode_jpeg(stream, strict=False)


def _tidy_header(stream: bytes) -> bytes:
    """Return the stream without any bytes between its header's segments."""
    parts, place = [stream[:2]], 2
    while (found := _SEGMENT.search(stream, place)) and found[0] != _START_OF_SCAN:
        place = found.end() + int.from_bytes(stream[found.end() : found.end() + 2])
        parts.append(stream[found.start() : place])
    return b"".join([*parts, stream[found.start() if found else place :]])
