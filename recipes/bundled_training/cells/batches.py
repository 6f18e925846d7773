"""Batches of small and large cuts from training tiles, which each serve a few times."""

import numpy as np

from napari_wheresee.cells.inputs import Plane

from bundled_training.cells.samples import SIZE, Sample, Samples
from bundled_training.sections.noise import Rng

# The sides of cuts, in turn. Small ones teach tumour without much of its surroundings.
_SIDES, PIXELS = (128, 256, 160, 192), 500_000
KEPT, NEW = 400, 4


class Batches:
    def __init__(self, samples: Samples) -> None:
        self._samples, self._kept = samples, dict[int, Sample]()

    def draw(self, step: int, rng: Rng) -> list[Plane]:
        """Return the stains, the nuclei and the tumour, each as cuts × planes × rows × columns."""
        # Each tile follows from its number, so a resumed run meets the same ones.
        numbers = range(NEW * step, NEW * step + KEPT)
        self._kept = {
            n: self._kept.get(n) or self._samples.draw(np.random.default_rng(n)) for n in numbers
        }
        side = _SIDES[step % len(_SIDES)]
        picks = rng.choice(numbers, PIXELS // side**2, replace=False)
        cuts = (_cut(self._kept[pick], side, rng) for pick in picks)
        return [np.stack(each) for each in zip(*cuts, strict=True)]


def _cut(sample: Sample, side: int, rng: Rng) -> list[Plane]:
    coarsest = SIZE // sample.tumour.shape[-1]
    top, left = coarsest * rng.integers((SIZE - side) // coarsest + 1, size=2)
    turns, order, cuts = int(rng.integers(4)), rng.choice([-1, 1]), []
    for planes in sample:
        by = SIZE // planes.shape[-1]
        cut = planes[:, top // by : (top + side) // by, left // by : (left + side) // by]
        cuts.append(np.rot90(cut[:, ::order], turns, (1, 2)))
    return cuts
