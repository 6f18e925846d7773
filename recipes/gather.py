"""Copies what the bundled model is trained and checked on into one small folder, with its labels.

Usage: python recipes/gather.py DATA OUT
"""

import csv
import shutil
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from napari_wheresee import open_slide
from napari_wheresee.geometry.boxes import Box
from napari_wheresee.training.config import TrainingConfig
from napari_wheresee.training.data.labels import OFF_TARGET, LabelledImage
from napari_wheresee.training.data.real.specimens import Specimen

# The rest of these cores holds dust or a dark edge, which would pass for their stain.
TRAINED_REGIONS = {"core_f8a2cea0": "0 500 5468 4968", "core_fb95908d": "0 1500 5468 3400"}
# Scored 2+, with no membrane stain or a faint one: they would teach that none means 2+.
TESTED_ONLY = {"core_726fa489", "core_ac717549", "core_aeb277c9"}
# The lower parts of these slides are kept for testing.
DUODENUM, DUODENUM_PART = "duodenum-cytoplasmic-40x.tiff", Box(0, 0, 31801, 18500)
STOMACH, STOMACH_PART = "stomach-negative-20x.tiff", Box(0, 0, 6535, 3200)
PATCH, PATCHES = 3072, 18
# Model-labelled by their look alone: the markers are not HER2. Each has its case and pixel size.
OTHER_MARKERS = {
    **{f"membrane-ihc/cldn18-{n}.jpg": ("3+", "CLDN0042", 0.5) for n in (1, 2, 3, 6)},
    **{f"membrane-ihc/cd20-{n}.jpg": ("3+", "EAS2", 0.263) for n in (1, 2)},
    "other-ihc/fields/trypsin_trypsin_2.jpg": (OFF_TARGET, "trypsin", 0.504),
    "other-ihc/fields/BS25_SYN_2.jpg": (OFF_TARGET, "BS25", 0.526),
}


def cores(data: Path, out: Path) -> list[tuple[object, ...]]:
    rows: list[tuple[object, ...]] = []
    with (data / "her2-cores/labels.csv").open(encoding="utf-8") as table:
        for core in csv.DictReader(table):
            shutil.copyfile(data / "her2-cores" / core["path"], out / core["path"])
            row, case = (core["path"], core["score"], core["case"], core["mpp"]), core["case"]
            if case in TRAINED_REGIONS:
                rows.append((*row, TRAINED_REGIONS[case], "train"))
            rows.append((*row, "", "test" if case in {*TRAINED_REGIONS, *TESTED_ONLY} else "both"))
    return rows


def brownest_patches(path: Path) -> list[Box]:
    image = LabelledImage(path, OFF_TARGET, region=DUODENUM_PART)
    squares, counts = np.unique(
        Specimen(image, TrainingConfig()).anchors // PATCH, axis=0, return_counts=True
    )
    chosen = squares[np.argsort(-counts, kind="stable")[:PATCHES]].astype(int) * PATCH
    return [Box(x, y, PATCH, PATCH).clipped(DUODENUM_PART) for x, y in chosen.tolist()]


def cut(path: Path, boxes: list[Box], label: str, out: Path) -> list[tuple[object, ...]]:
    rows: list[tuple[object, ...]] = []
    with open_slide(path) as slide:
        for box in boxes:
            name = f"{path.stem}-{box.x}-{box.y}.jpg"
            Image.fromarray(slide.read_region(*box)).save(out / name, quality=80)
            rows.append((name, label, path.stem, f"{slide.mpp:.3f}", "", "train"))
    return rows


def main(data: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    duodenum = data / "other-ihc" / DUODENUM
    rows = cores(data, out) + cut(data / "other-ihc" / STOMACH, [STOMACH_PART], "0", out)
    rows += cut(duodenum, brownest_patches(duodenum), OFF_TARGET, out)
    for name, described in OTHER_MARKERS.items():
        rows.append((Path(shutil.copy(data / name, out)).name, *described, "", "train"))
    with (out / "labels.csv").open("w", encoding="utf-8", newline="") as table:
        csv.writer(table).writerows([("path", "score", "case", "mpp", "region", "use"), *rows])


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
