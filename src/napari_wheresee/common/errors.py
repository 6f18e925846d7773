"""Errors whose message is one sentence fit to show to a user."""

from collections.abc import Sequence

_MOST_NAMED = 8


class WhereSeeError(Exception):
    """Bad input. The message names the cause and needs no traceback."""


class SlideError(WhereSeeError):
    """A slide that cannot be opened or read."""


class DamagedTileError(SlideError):
    """One stored tile cannot be decoded; the rest of the slide may be sound."""

    def __init__(self, slide: str, x: int, y: int) -> None:
        super().__init__(slide, x, y)

    def __str__(self) -> str:
        return "Cannot read {}: its tile at {}, {} is damaged.".format(*self.args)


def cause_of(error: BaseException) -> str:
    """Return a library's error as a clause that can end our own sentence."""
    from pydantic import ValidationError  # slow to import, and `--help` needs this module

    if isinstance(error, ValidationError):
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        text = f"{field}: {first['msg']}" if field else first["msg"]
    elif isinstance(error, OSError) and error.strerror:
        text = error.strerror.lower()
    else:
        text = str(error) or type(error).__name__
    return " ".join(text.split())[:300].rstrip(".")


def join_names(names: Sequence[str]) -> str:
    """Return the first few names for a message, and how many more there are."""
    more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
    return ", ".join(names[:_MOST_NAMED]) + more
