"""Which channels are red, green and blue, by what a file says of them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from napari_wheresee.slides import colour
from napari_wheresee.slides.source import RGB, Level, Source

_NAMES = [
    re.compile(rf"(?<![a-z])({name}|{name[0]})(?![a-z])") for name in ("red", "green", "blue")
]
_PURE = ["FF0000", "00FF00", "0000FF"]
_IN_ORDER = [0, 1, 2]
# In brightfield, over a tenth of the pixels are clear in every channel, and fewer are black in all.
_CLEAR, _BLACK, _SOME = 110, 40, 0.1


class Channel(NamedTuple):
    name: str = ""
    # The colour that it is shown in, such as FF0000.
    colour: str = ""


def as_declared(source: Source, channels: Sequence[Channel], is_doubtful: bool) -> Source:
    """Return the source with its channels in the order red, green, blue, or marked as fluorescence.
    An image that `is_doubtful` is stored as fluorescence cameras store theirs."""
    if source.not_brightfield:
        return source
    colours = [each.colour.upper().lstrip("#") for each in channels[:3]]
    if order := _order_by_names([each.name.casefold() for each in channels[:3]]):
        return _reorder_channels(source, order)
    if sorted(colours) == sorted(_PURE):
        # Dyes are shown in the same three colours, but on black.
        order = [colours.index(each) for each in _PURE]
        if (order == _IN_ORDER and not is_doubtful) or _is_bright(source.levels[-1]):
            return _reorder_channels(source, order)
    elif len(set(colours)) <= 1 and not is_doubtful:
        return source
    return replace(source, not_brightfield=colour.FLUORESCENCE)


def _order_by_names(names: Sequence[str]) -> list[int] | None:
    places = [[at for at, name in enumerate(names) if each.search(name)] for each in _NAMES]
    order = [found[0] for found in places if len(found) == 1]
    return order if sorted(order) == _IN_ORDER else None


def _is_bright(level: Level) -> bool:
    pixels = colour.sample_of(level, level.decode)
    clear, black = np.mean(pixels.min(axis=1) >= _CLEAR), np.mean(pixels.max(axis=1) < _BLACK)
    return bool(clear > _SOME > black)


def _reorder_channels(source: Source, order: list[int]) -> Source:
    def turned(level: Level) -> Level:
        def decode(column: int, row: int) -> RGB | None:
            pixels = level.decode(column, row)
            return None if pixels is None else pixels[..., order]

        return replace(level, decode=decode)

    return source if order == _IN_ORDER else replace(source, levels=[*map(turned, source.levels)])
