"""The one way in which long work says how far it has got."""

from collections.abc import Mapping
from typing import Protocol


class Progress(Protocol):
    """Called after each step. It may raise an error to stop the work."""

    def __call__(
        self, stage: str, done: int, total: int, figures: Mapping[str, float] | None = None, /
    ) -> object: ...


def unreported(*_: object) -> None:
    """Ignore the progress of work that nobody watches."""


def prefix_progress(progress: Progress, prefix: str) -> Progress:
    return lambda stage, *steps: progress(f"{prefix}: {stage}", *steps)
