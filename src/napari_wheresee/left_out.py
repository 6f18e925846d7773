"""The warning that some of the user's data will not be used."""

from collections.abc import Sequence
from logging import Logger


def warn_left_out(log: Logger, items: Sequence[object], noun: str, cause: str) -> None:
    """One line for all the items, if there are any."""
    if len(items) == 1:
        log.warning("Left out the %s %s: %s.", noun, items[0], cause)
    elif items:
        log.warning("Left out %d %ss, such as %s: %s.", len(items), noun, items[0], cause)
