import shutil

import pytest
from images import reduced, stained, write_pyramid
from painted_nuclei import MPP, Nuclei

from napari_wheresee import score_cohort

SHEET = """Slide;Case ID;Marker
a-her2;007;HER2
A-ER.tif;007;ER
a-ki67.tif;007;Ki-67
b\\her2.tif;=Müller;her2-breast
b/er;=Müller;er
"""


@pytest.fixture(scope="session")
def scored_study(tmp_path_factory):
    root, nuclei = tmp_path_factory.mktemp("study"), Nuclei(stained("0"), 0.23)
    (root / "slides/b").mkdir(parents=True)
    for name, score in (("a-her2", "3+"), ("b/her2", "0")):
        write_pyramid(root / f"slides/{name}.tif", reduced(stained(score), 2), 0.46)
    for name, share in (("a-er", 0.8), ("a-ki67", 0.2), ("b/er", 0.05)):
        write_pyramid(root / f"slides/{name}.tif", nuclei.painted(nuclei.some(share)), MPP)
    (root / "sheet.csv").write_bytes(SHEET.encode("cp1252"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WHERESEE_HOME", str(tmp_path_factory.mktemp("home")))
        outcomes = score_cohort(root / "slides", root / "results", sheet=root / "sheet.csv")
    assert [each.error for each in outcomes] == [None] * 5
    return root


@pytest.fixture
def study(scored_study, tmp_path, monkeypatch):
    """Five slides of two cases, scored from a sheet. It is the working folder."""
    monkeypatch.chdir(shutil.copytree(scored_study, tmp_path / "study"))
