"""Reads the public data that the cell finder is trained on, and draws some synthetic tissue."""

import csv
import logging
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy import ndimage

from napari_wheresee.cells.finding import MPP
from napari_wheresee.common.logs import warn_left_out
from napari_wheresee.tissue.glass import glass_colour
from napari_wheresee.tissue.stains import DAB, HAEMATOXYLIN, Density, brown, optical_density
from napari_wheresee.training.data.synthetic.laboratory import Dyes
from napari_wheresee.training.data.synthetic.layers import Crop, Placement
from napari_wheresee.training.data.synthetic.staining import Staining, random_staining
from napari_wheresee.training.data.synthetic.stroma import draw_stroma
from napari_wheresee.training.data.synthetic.swatch import Part
from napari_wheresee.training.data.synthetic.tumour import GROWTHS, draw_tumour

from bundled_training.sections.outlines import Outlines, lumens
from bundled_training.sections.section import (
    Label,
    Section,
    haematoxylin_of,
    normalised,
    unmixed,
)

_log = logging.getLogger(__name__)

OUTLINES = {
    name: Outlines(**entry)
    for name, entry in tomllib.loads(
        Path(__file__).with_name("tumour-outlines.toml").read_text(encoding="utf-8")
    ).items()
}
SYNTHETIC = "synthetic"
# Of NuInsSeg. Its other tissues are epithelial, or may be, and stay unlabelled.
NOT_EPITHELIAL = (
    *("muscle", "heart", "subscapula", "thymus", "tonsil", "spleen"),
    *("umbilical", "peritoneum", "femur"),
)
BCSS_CODES = {1: Label.TUMOUR} | dict.fromkeys((2, 3, 4, 255), Label.OTHER)
TILE_CLASSES = dict.fromkeys(("TUMOR", "TUM"), Label.TUMOUR) | dict.fromkeys(
    ("STROMA", "STR", "MUS", "LYMPHO", "DEBRIS", "ADIPOSE"), Label.OTHER
)
# Fields of one slide are one case, whichever folder they are in.
SAME_CASE = {"stomach-negative-20x": "metaplasia", "": "CLDN0042"}
POINT_RADIUS = 14
# The cases that each fold's finder never sees. The rest have too few labels to check on.
FOLDS = {
    "fold-1": (
        *("core_ac717549", "core_0123a214", "core_a6d0d6a6", "core_fb95908d"),
        *("TCGA-A2-A0D2", "TCGA-LL-A73Y", "TCGA-GM-A2DB", "TCGA-BH-A1EW", "groupC"),
        *("helicobacterpylori", "CLDN0042", "CRC-Prim-HE-01", "CRC-Prim-HE-04"),
    ),
    "fold-2": (
        *("core_a1f1510c", "core_aeb277c9", "core_9b0f64d1", "core_f8a2cea0"),
        *("TCGA-A2-A3XX", "TCGA-AO-A12F", "TCGA-OL-A66I", "TCGA-A7-A0CE", "groupB"),
        *("insidious-lymph-node-metastasis", "metaplasia", "CRC-Prim-HE-02", "CRC-Prim-HE-03"),
    ),
    "fold-3": (
        *("core_ccb66c10", "core_da5928b4", "core_726fa489"),
        *("TCGA-A2-A1G6", "TCGA-EW-A6SB", "unknown-5067-5068", "groupD", "groupE"),
        *("pancreas-adenosquamous", "breast-lobular-carcinoma", "BS25", "unknown"),
    ),
}


def all_sections(data: Path) -> list[Section]:
    readers = (nuinsseg, tnbc, bcss, brecahad, colorectal, outlined_fields)
    return [*(section for read in readers for section in read(data)), *drawn()]


def rows_of(folder: Path) -> list[dict[str, str]]:
    with (folder / "labels.csv").open(encoding="utf-8") as table:
        return list(csv.DictReader(table))


def density_of(path: Path, mpp: float = MPP, glass_seen: bool = True) -> Density:
    pixels = np.asarray(Image.open(path).convert("RGB"))
    if abs(mpp / MPP - 1) > 0.06:
        pixels = cv2.resize(pixels, None, fx=mpp / MPP, fy=mpp / MPP, interpolation=cv2.INTER_AREA)
    overview = cv2.resize(pixels, (256, 256), interpolation=cv2.INTER_AREA)
    return optical_density(pixels, glass_colour(overview) if glass_seen else (255.0,) * 3)


def of_he(name: str, case: str, density: Density, label: Label = Label.UNKNOWN) -> Section:
    counterstain, _ = normalised(haematoxylin_of(density))
    labels = np.full(counterstain.shape, label, np.uint8)
    if name in OUTLINES:
        labels = OUTLINES[name].labels(density[..., 1])
    return Section(name, case, counterstain, labels)


def nuinsseg(data: Path) -> Iterator[Section]:
    """The images are small, so those of one tissue are set side by side."""
    folder, tissues = data / "nuclei/nuinsseg", defaultdict(list)
    for row in rows_of(folder):
        tissues[row["case"]].append(row)
    for tissue, own in tissues.items():
        across = -(-len(own) // 3)
        rows = (own * 3)[: 3 * across]
        planes = [haematoxylin_of(density_of(folder / r["file"], glass_seen=False)) for r in rows]
        masks = [np.asarray(Image.open(folder / row["mask"]), np.int32) for row in rows]
        masks = [np.where(mask, mask + 1000 * index, 0) for index, mask in enumerate(masks)]
        order = np.arange(len(rows)).reshape(3, across)
        plane, nuclei = (
            np.block([[each[i] for i in line] for line in order]) for each in (planes, masks)
        )
        nuclei = np.unique(nuclei, return_inverse=True)[1].astype(np.int32)
        label = Label.OTHER if any(word in tissue for word in NOT_EPITHELIAL) else Label.UNKNOWN
        labels = np.full(plane.shape, label, np.uint8)
        yield Section(
            f"nuclei/nuinsseg/{tissue}", tissue, normalised(plane)[0], labels, None, nuclei
        )


def tnbc(data: Path) -> Iterator[Section]:
    for row in rows_of(folder := data / "nuclei/tnbc"):
        density = density_of(folder / row["file"], glass_seen=False)
        nuclei = np.asarray(Image.open(folder / row["mask"]), np.int32)
        yield replace(of_he(f"nuclei/tnbc/{row['file']}", row["case"], density), nuclei=nuclei)


def bcss(data: Path) -> Iterator[Section]:
    for row in rows_of(folder := data / "tumour/bcss-breast"):
        density = density_of(folder / row["file"], glass_seen=False)
        section = of_he(f"tumour/bcss-breast/{row['file']}", row["case"], density)
        mask = np.asarray(Image.open(folder / row["mask"]))
        for code, label in BCSS_CODES.items():
            section.labels[mask == code] = label
        yield section


def brecahad(data: Path) -> Iterator[Section]:
    for row in rows_of(folder := data / "tumour/brecahad-breast"):
        density = density_of(folder / row["file"], glass_seen=False)
        section = of_he(f"tumour/brecahad-breast/{row['file']}", row["case"], density)
        points = np.loadtxt(folder / row["points"], delimiter=",", skiprows=1, usecols=(0, 1))
        for x, y in points:
            cv2.circle(section.labels, (round(x), round(y)), POINT_RADIUS, int(Label.TUMOUR), -1)
        yield replace(section, points=points)


def colorectal(data: Path) -> Iterator[Section]:
    rows = rows_of(folder := data / "tumour/colorectal-tiles")
    unused = [row["file"] for row in rows if row["label"] not in TILE_CLASSES]
    warn_left_out(_log, unused, "tile", "the class is not clearly tumour or free of it")
    for row in rows:
        if label := TILE_CLASSES.get(row["label"]):
            density = density_of(folder / row["file"], glass_seen=False)
            yield of_he(f"tumour/colorectal-tiles/{row['file']}", row["case"], density, label)


def outlined_fields(data: Path) -> Iterator[Section]:
    folders = ("her2-cores", "other-ihc/fields", "membrane-ihc")
    rows = {"other-ihc/stomach-negative-20x.tiff": {"case": "stomach-negative-20x", "mpp": "0.5"}}
    for folder in (*folders, "tumour/keratin-ihc", "tumour/lobular-breast"):
        rows |= {f"{folder}/{r.get('file', r['path'])}": r for r in rows_of(data / folder)}
    unused = [name for name in rows if name not in OUTLINES]
    warn_left_out(_log, unused, "field", "tumour-outlines.toml has no entry")
    for name, row in rows.items():
        if name not in OUTLINES:
            continue
        density = density_of(data / name, float(row["mpp"]))
        case = SAME_CASE.get(row["case"], row["case"])
        is_he = "_HE_" in name or "CK7" in name
        yield of_he(name, case, density) if is_he else of_ihc(name, case, density, OUTLINES[name])


def of_ihc(name: str, case: str, density: Density, outlines: Outlines) -> Section:
    counterstain, dab = unmixed(density)
    # Near-black DAB unmixes into a counterstain that is not there.
    counterstain, strength = normalised(counterstain, dab < 0.3)
    labels = outlines.labels((brown(density) + dab) / 2)
    labels[lumens(density[..., 1]) & (labels == Label.TUMOUR)] = Label.OTHER
    return Section(name, case, counterstain, labels, dab, strength=strength)


def drawn() -> Iterator[Section]:
    rng, dyes = np.random.default_rng(7), Dyes(HAEMATOXYLIN, DAB, 0.3)
    for index, growth in enumerate(GROWTHS * 2):
        stroma, tumour = (
            Placement(swatch, np.eye(2, 3)).parts(Crop(512, 512, 512, 2))
            for swatch in (draw_stroma(rng), draw_tumour(rng, growth))
        )
        cover = tumour[..., Part.COVER].clip(0, 1)
        stroma *= 1 - cover[..., None]
        density = stroma @ Staining().matrix(dyes, 0.2, 0.05)
        density += tumour @ random_staining(rng, index % 4).matrix(dyes, 0.2, 0.05)
        counterstain, dab = unmixed(density)
        counterstain, strength = normalised(counterstain)
        labels = np.where(cover > 0.5, Label.TUMOUR, Label.OTHER).astype(np.uint8)
        drawn_nuclei = ndimage.binary_opening((stroma + tumour)[..., Part.CHROMATIN] > 0.3)
        nuclei, _ = ndimage.label(drawn_nuclei)
        yield Section(
            f"{SYNTHETIC}/{index}", SYNTHETIC, counterstain, labels, dab, nuclei, strength
        )
