"""A run's drawn swatches. Each follows from its number and the seed, and is drawn when needed."""

from pathlib import Path
from typing import Any, Literal

import numpy as np

from napari_wheresee.common.files import replacing
from napari_wheresee.training.data.synthetic.debris import draw_blood, draw_pigment
from napari_wheresee.training.data.synthetic.stroma import draw_stroma
from napari_wheresee.training.data.synthetic.swatch import Swatch
from napari_wheresee.training.data.synthetic.tumour import GROWTHS, draw_tumour

Kind = Literal["tumour", "stroma", "blood", "pigment"]


class Stock:
    def __init__(self, tumours: int, seed: int, folder: Path | None = None) -> None:
        self._seed, self._folder = seed, folder
        few = 1 + tumours // 16
        self._counts: dict[Kind, int] = {"tumour": tumours, "stroma": 1 + tumours // 4}
        self._counts |= {"blood": few, "pigment": few}
        self._swatches: dict[tuple[Kind, int], Swatch] = {}

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the swatches, which another process reads from the folder."""
        return self.__dict__ | {"_swatches": {}}

    @property
    def names(self) -> list[tuple[Kind, int]]:
        return [(kind, number) for kind, count in self._counts.items() for number in range(count)]

    def pick(self, rng: np.random.Generator, kind: Kind) -> Swatch:
        name = kind, int(rng.integers(self._counts[kind]))
        self.store(name)
        return self._swatches[name]

    def store(self, name: tuple[Kind, int]) -> None:
        if name not in self._swatches:
            self._swatches[name] = self._load_or_draw(*name)

    def _load_or_draw(self, kind: Kind, number: int) -> Swatch:
        if self._folder is None:
            return self._draw(kind, number)
        path = self._folder / f"{kind}-{self._seed}-{number}.npy"
        if not path.exists():
            with replacing(path) as scratch:
                np.save(scratch, self._draw(kind, number).halves)
        return Swatch(np.load(path, mmap_mode="r"))

    def _draw(self, kind: Kind, number: int) -> Swatch:
        rng = np.random.default_rng([self._seed, list(self._counts).index(kind), number])
        if kind == "tumour":
            return draw_tumour(rng, GROWTHS[number % len(GROWTHS)])
        if kind == "stroma":
            return draw_stroma(rng, fat=number % 4 == 3)
        return draw_blood(rng) if kind == "blood" else draw_pigment(rng)
