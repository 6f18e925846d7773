"""How soon a control that fades by a quarter is flagged, and how often a sound one is.

Usage: python benchmarks/controls.py
Each slide's control is simulated: a field of a real core, moved and turned as another section would
be, with its DAB multiplied by that day's strength. It is then counted as any control is.
"""

import numpy as np
from common import DATA, require_data
from counted import as_slide
from laboratories import restained

from napari_wheresee import open_slide, score_slide
from napari_wheresee.assays import DEFAULT
from napari_wheresee.review.control_band import Band
from napari_wheresee.review.controls import density_of
from napari_wheresee.slides import Slide

CORES, MPP = {"3+": "a1f1510c", "2+": "0123a214"}, 0.5
# In µm: the field's side, and how far it moves between sections.
SIDE, MOVED = 450, 75
FADED, DAILY, EARLIER, SLIDES, RUNS = 0.75, (0.05, 0.1), (5, 10, 20), 40, 2000


def density(core: Slide, strength: float, rng: np.random.Generator) -> float:
    x, y = core.bounds.centre + (rng.uniform(-MOVED, MOVED, 2) - SIDE / 2) / core.mpp
    side, size = round(SIDE / core.mpp), (round(SIDE / MPP),) * 2
    field = np.rot90(core.read_region(round(x), round(y), side, side, size=size), rng.integers(4))
    slide = as_slide(restained(as_slide(field.copy(), MPP), dab=strength), MPP)
    return density_of(score_slide(slide).tiles, DEFAULT) or 0


def flags(densities: np.ndarray) -> list[bool]:
    sound, found = [], []
    for previous, each in zip([0, *densities[:-1]], densities, strict=True):
        band = Band.of(sound, previous)
        found.append(bool(band and band.side(each)))
        sound += [float(each)] * (not found[-1])
    return found


def main() -> None:
    require_data()
    rng = np.random.default_rng(0)
    for score, name in CORES.items():
        with open_slide(DATA / f"her2-cores/core-{name}.jpg", 0.25) as core:
            for daily in DAILY:
                sound, faded = (
                    [density(core, mean * rng.lognormal(0, daily), rng) for _ in range(SLIDES)]
                    for mean in (1, FADED)
                )
                alarms = np.mean([flags(rng.permutation(sound))[5:] for _ in range(RUNS)])
                print(
                    f"The {score} core, whose stain varies by {daily:.0%}: its density varies "
                    f"by {np.std(sound) / np.mean(sound):.0%}; {alarms:.1%} false alarms"
                )
                for count in EARLIER:
                    runs = (
                        [*rng.permutation(sound)[:count], *rng.permutation(faded)[:3]]
                        for _ in range(RUNS)
                    )
                    caught = np.mean([any(flags(np.array(run))[-3:]) for run in runs])
                    print(f"  after {count} sound slides, flagged within three in {caught:.0%}")


if __name__ == "__main__":
    main()
