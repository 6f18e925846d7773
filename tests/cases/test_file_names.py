"""Cases from file names."""

from pathlib import Path

import pytest

from napari_wheresee import WhereSeeError
from napari_wheresee.cases.file_names import likely_pattern, rows_by_pattern

TRAY = Path("/tray")


def grouped(*names):
    slides = [TRAY / each for each in names]
    pattern = likely_pattern(TRAY, slides)
    return pattern and [(e.case, e.block, e.assay) for e in rows_by_pattern(pattern, TRAY, slides)]


@pytest.mark.parametrize(
    ("names", "case", "block"),
    [
        (("S26-123_A1_HE.svs", "S26-123_A1_HER2.svs", "S26-123_A1_Ki-67.svs"), "S26-123", "A1"),
        (("S26-123 B H&E.ndpi", "S26-123 B her2 4B5.ndpi", "S26-123 B MIB1.ndpi"), "S26-123", "B"),
        (("26-7-A2-1-HE.tif", "26-7-A2-4-HER2.tif", "26-7-A2-5-KI67.ome.tif"), "26-7", "A2"),
        (("p12_he.jpg", "p12_Her-2.jpg", "p12_ki67_rescan.jpg"), "p12", ""),
        (("HE_0042.svs", "HER2_0042.svs", "Ki67_0042.svs"), "0042", ""),
        (("Weber/HE.svs", "Weber/HER2.svs", "Weber/Ki67.svs"), "Weber", ""),
    ],
)
def test_usual_names_give_case_block_and_stain(names, case, block):
    assert grouped(*names) == [(case, block, each) for each in ("H&E", "her2-breast", "ki67")]


@pytest.mark.parametrize(
    "names",
    [
        ("a.tif", "b.tif"),
        ("Peter_1.svs", "Herbert_pre.svs"),
        ("1_HER2.svs", "2_HER2.svs"),
        ("run1_HER2_patient1.svs", "run1_HER2_patient2.svs", "run1_ER_patient1.svs"),
    ],
)
def test_nothing_is_proposed_for_names_that_give_no_case(names):
    assert grouped(*names) is None


@pytest.mark.parametrize("pattern", ["{case}", "{case}_{case}_{stain}", "{case}_{x}_{stain}", "{"])
def test_a_pattern_that_cannot_work_is_refused(pattern):
    with pytest.raises(WhereSeeError, match="needs one"):
        rows_by_pattern(pattern, TRAY, [])
