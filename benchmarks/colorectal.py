"""Real H&E biopsies as captioned bags. The set has no reports, so its text names its diagnoses."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from common import DATA

from napari_wheresee.training.captions.reports import Bag, read_bags

FOLDER = DATA / "captions" / "colorectal"
DIAGNOSES = {
    "Normal": "normal mucosa",
    "Polyp": "a polyp",
    "Low-grade IN": "low-grade intraepithelial neoplasia",
    "High-grade IN": "high-grade intraepithelial neoplasia",
    "Serrated adenoma": "a serrated adenoma",
    "Adenocarcinoma": "adenocarcinoma",
}


def captioned_bags() -> list[Bag]:
    table = pd.read_csv(FOLDER / "labels.csv")
    table["subtype"] = table.subtype.map(DIAGNOSES)
    table["text"] = "The biopsy shows " + table.subtype + "."
    with tempfile.TemporaryDirectory() as scratch:
        table.to_csv(Path(scratch, "captions.csv"), index=False)
        return read_bags(Path(scratch), FOLDER / "patches")


def named_right(bags: Sequence[Bag], captions: Sequence[str]) -> int:
    """A caption that names a second diagnosis is wrong."""
    return sum(
        [words for words in DIAGNOSES.values() if words in caption] == [bag.subtype]
        for bag, caption in zip(bags, captions, strict=True)
    )
