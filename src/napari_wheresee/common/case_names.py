"""Telling that two spellings of a name mean the same, such as one patient."""

import re
import unicodedata
from functools import lru_cache

from napari_wheresee.common.files import fold_name


@lru_cache(maxsize=8192)
def case_key(name: str) -> str:
    """Return a key that ignores capitals, spacing, the kind of dash and invisible characters."""
    kinds = ((each, unicodedata.category(each)) for each in fold_name(name))
    seen = ((each, kind) for each, kind in kinds if each.isspace() or kind not in ("Cf", "Cc"))
    plain = " ".join("".join("-" if kind == "Pd" else each for each, kind in seen).split())
    # A column of numbers that has gaps is often saved with decimals.
    return re.sub(r"^([0-9]+)\.0$", r"\1", plain)


def plain_name(name: str) -> str:
    """Return only a name's letters and digits, so that Ki-67, Ki67 and KI 67 are one."""
    return re.sub(r"[\W_]", "", name.casefold())


class Spellings:
    """Gives every case the spelling in which it was first met."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}

    def of(self, name: str) -> str:
        return self._first.setdefault(case_key(name), name)
