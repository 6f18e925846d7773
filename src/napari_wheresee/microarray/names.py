"""A core's name: letters for its row and a number for its column, as in B3."""

import re
import unicodedata
from string import ascii_uppercase

# Row and column, from 0.
Place = tuple[int, int]
# No block holds more, so a larger number is a slip or a case's name.
MOST_LINES = 100


def row_name(row: int) -> str:
    """Return the letters of a row, counted from 0. After Z come AA, AB and so on."""
    before, last = divmod(row, len(ascii_uppercase))
    return (row_name(before - 1) if before else "") + ascii_uppercase[last]


def name_of(place: Place) -> str:
    return f"{row_name(place[0])}{place[1] + 1}"


_ROWS = {row_name(row): row for row in range(MOST_LINES)}


def row_of(text: str) -> int | None:
    return _ROWS.get(_normalise(text))


def column_of(text: str) -> int | None:
    found = re.fullmatch(r"0*([1-9][0-9]{0,2})(\.0)?", _normalise(text))
    return int(found[1]) - 1 if found and int(found[1]) <= MOST_LINES else None


def place_of(name: str) -> Place | None:
    """Return the place that a name such as B3, b3, B03 or QuPath's B-3 stands for, or None."""
    found = re.fullmatch(r"([A-Z]+)[\W_]*([0-9]+)", _normalise(name))
    row, column = (row_of(found[1]), column_of(found[2])) if found else (None, None)
    return None if row is None or column is None else (row, column)


def _normalise(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().upper()
