"""The count of stained nuclei: on painted nuclei, and on other kinds of stain."""

import csv
import sys
from pathlib import Path

import numpy as np
from common import DATA, require_data
from PIL import Image

from napari_wheresee import open_slide, score_slide
from napari_wheresee.scoring.results.count import pool_counts
from napari_wheresee.tissue.stains import HAEMATOXYLIN, to_pixels

from bundled_training.sections.section import WHITE, Section

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from drawn_cells import as_slide
from painted_nuclei import MPP, Nuclei, with_dab

import cell_data

UNSTAINED_CORES = ("a6d0d6a6", "ccb66c10", "9b0f64d1")


def rows_of(folder: str) -> list[dict[str, str]]:
    with (DATA / folder / "labels.csv").open() as file:
        return list(csv.DictReader(file))


def painted() -> None:
    print("Breast H&E reduced to a counterstain, with DAB painted on its makers' outlines:")
    print("  per cent positive of all nuclei, with a pale and with a dark counterstain")
    sections = list(cell_data.tnbc(DATA))
    for darkness in (0.2, 0.6, 1.8):
        for share in (0, 0.05, 0.3, 0.9)[darkness > 0.2 :]:
            found = [painted_share(sections, share, darkness, each) for each in (0.3, 0.7)]
            print(f"  {share:.0%} at a density of {darkness}:", *found)


def painted_share(sections: list[Section], share: float, darkness: float, strength: float) -> str:
    counts = []
    for section in sections:
        numbers = np.random.default_rng(0).permutation(np.unique(section.nuclei)[1:])
        chosen = np.isin(section.nuclei, numbers[: round(share * len(numbers))])
        counterstain = strength * section.counterstain * np.where(section.nuclei, 1, 0.45)
        density = with_dab(counterstain[..., None] * HAEMATOXYLIN, chosen, darkness)
        pixels = to_pixels(np.pad(density, ((32, 32), (32, 32), (0, 0))), WHITE)
        result = score_slide(as_slide(pixels, MPP), assay="er", every_cell=True)
        counts += [result.cells] * bool(result.category)
    return f"{pool_counts(counts, 1).positive:.1%} ({len(sections) - len(counts)} images unscored)"


def painted_stroma() -> None:
    print("Unstained cores, with a fifth of the cells painted that were not taken for tumour")
    for name in UNSTAINED_CORES:
        core = Nuclei(np.asarray(Image.open(DATA / f"her2-cores/core-{name}.jpg")), 0.25)
        pixels = core.painted(core.some(0.2, ~core.tumour), 0.8)
        count = score_slide(as_slide(pixels, MPP), assay="er").cells
        inside = round(count.positive * count.tumour)
        print(f"  {name}: {count.positive:.1%}; {inside} of {inside + count.strays} were counted")


def other_stains() -> None:
    print("Other kinds of stain, scored as ER")
    for folder in ("her2-cores", "her2-breast-crops", "membrane-ihc", "other-ihc/fields"):
        for row in rows_of(folder):
            name = row.get("path") if folder.startswith("her2") else row["file"]
            with open_slide(DATA / folder / name, float(row["mpp"])) as slide:
                result = score_slide(slide, assay="er")
            print(f"  {name} {row.get('score', '')}: {result.category or result.reason_code}")


if __name__ == "__main__":
    require_data()
    for part in (painted, painted_stroma, other_stains):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
