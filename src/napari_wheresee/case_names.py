"""Telling that two spellings of a case's name mean one patient."""

import unicodedata

from napari_wheresee.files import folded


def case_key(name: str) -> str:
    """Return what is the same in capitals, with any spaces, dashes or invisible characters."""
    kinds = ((each, unicodedata.category(each)) for each in folded(name))
    plain = "".join("-" if kind == "Pd" else each for each, kind in kinds if kind != "Cf")
    return " ".join(plain.split())


class Spellings:
    """Gives every case the spelling in which it was first met."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}

    def of(self, name: str) -> str:
        return self._first.setdefault(case_key(name), name)
