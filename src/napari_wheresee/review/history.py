"""Undo and redo. A command is remembered as the whole review that it replaced."""

from dataclasses import dataclass, replace

from napari_wheresee.common.errors import WhereSeeError
from napari_wheresee.geometry.boxes import TileId
from napari_wheresee.review.record import Review


@dataclass(frozen=True)
class Command:
    name: str
    # The tile that it concerns.
    tile: TileId | None = None
    # Whether undo puts back the map too. Other commands keep tiles that arrived in the meantime.
    owns_map: bool = False


class History:
    def __init__(self) -> None:
        self._done: list[tuple[Command, Review]] = []
        self._undone: list[tuple[Command, Review]] = []

    @property
    def to_undo(self) -> Command | None:
        return self._done[-1][0] if self._done else None

    @property
    def to_redo(self) -> Command | None:
        return self._undone[-1][0] if self._undone else None

    def record(self, command: Command, before: Review) -> None:
        self._done.append((command, before))
        self._undone.clear()

    def undo(self, present: Review) -> tuple[Command, Review]:
        if not self._done:
            raise WhereSeeError("There is nothing to undo.")
        return _exchange(present, self._done, self._undone)

    def redo(self, present: Review) -> tuple[Command, Review]:
        if not self._undone:
            raise WhereSeeError("There is nothing to redo.")
        return _exchange(present, self._undone, self._done)


def _exchange(
    present: Review, source: list[tuple[Command, Review]], target: list[tuple[Command, Review]]
) -> tuple[Command, Review]:
    command, other = source.pop()
    target.append((command, present))
    if not command.owns_map:
        other = replace(other, score_map=present.score_map, next_map=present.next_map)
    return command, replace(other, numbered=present.numbered)
