"""A result belongs to one slide, and never to another that looks like it."""

import csv
import shutil

import numpy as np
import pydicom
import pytest
import shapely
import tifffile
import vendor_files
import zarr
from images import pattern, reduced, stained, write_ome_zarr
from reviews import GLASS, MPP, write_patchwork
from typer.testing import CliRunner

from napari_wheresee import open_slide, score_cohort
from napari_wheresee.cli import app
from napari_wheresee.slides import identity
from napari_wheresee.slides.remembered import remember_mpp


def exported(slide, results, target):
    done = CliRunner().invoke(app, ["export", str(slide), str(target), "--results", str(results)])
    if done.exit_code:
        return done.stderr
    return {row["score"] for row in csv.DictReader(target.read_text("utf-8-sig").splitlines())}


def biopsy(path, score):
    """Uncompressed, with its tissue between the places that a fingerprint samples."""
    image = np.full((4096, 1024, 3), GLASS, np.uint8)
    image[1560:2000, 200:700] = reduced(stained(score, 1000), 2)[:440]
    tifffile.imwrite(path, image, resolution=(1e4 / MPP,) * 2, resolutionunit="centimeter")
    return path


@pytest.mark.parametrize("hashed_whole", [2**30, 1000])
def test_two_biopsies_on_white_keep_their_own_results(tmp_path, monkeypatch, hashed_whole):
    monkeypatch.setattr(identity, "HASHED_WHOLE", hashed_whole)
    a, b, out = biopsy(tmp_path / "a.tif", "0"), biopsy(tmp_path / "b.tif", "3+"), tmp_path / "o"
    assert identity.identity_of(a) == identity.identity_of(b)
    score_cohort(b, out)
    assert "has no review or results" in exported(a, out, tmp_path / "t.csv")
    score_cohort(a, out)
    assert [exported(each, out, tmp_path / "t.csv") for each in (a, b)] == [{"0"}, {"3+"}]


def test_a_zarr_changed_in_place_loses_its_result(tmp_path):
    image = np.random.default_rng(0).integers(230, 250, (2048, 2048, 3), np.uint8)
    path = write_ome_zarr(tmp_path / "a.zarr", image, MPP)
    score_cohort(path, tmp_path / "o")
    assert exported(path, tmp_path / "o", tmp_path / "t.csv") == set()
    zarr.open_group(path)["0"][..., :64, :64] = 200
    assert "has no review or results" in exported(path, tmp_path / "o", tmp_path / "t.csv")


@pytest.mark.parametrize("opened_by", ["", "slide-LABEL.dcm"])
def test_a_dicom_slide_changes_with_any_level_but_not_with_its_neighbours(tmp_path, opened_by):
    folder = vendor_files.dicom(tmp_path, pattern())
    path, out = folder / opened_by, tmp_path / "o"
    score_cohort(path, out)
    (folder / "notes.txt").write_text("not of the slide" * 200_000)
    if opened_by:
        vendor_files.dicom(tmp_path, pattern(seed=1), "other")
    assert isinstance(exported(path, out, tmp_path / "t.csv"), set)
    level = pydicom.dcmread(folder / "slide-VOLUME.dcm")
    level.PixelData = level.PixelData[:60_000] + bytes(999) + level.PixelData[60_999:]
    level.save_as(folder / "slide-VOLUME.dcm")
    assert "has no review or results" in exported(path, out, tmp_path / "t.csv")
    assert not score_cohort(path, out)[0].reused


def test_copies_with_different_results_are_not_guessed_between(tmp_path):
    a = write_patchwork(tmp_path / "tray/a.tif", "03")
    b, out = shutil.copy(a, a.with_name("b.tif")), tmp_path / "o"
    (tmp_path / "a.geojson").write_text(shapely.to_geojson(shapely.box(0, 0, 1024, 1024)))
    score_cohort(a, out, regions=tmp_path)
    score_cohort(b, out)
    assert [exported(each, out, tmp_path / "t.csv") for each in (a, b)] == [{"0"}, {"0", "3+"}]
    assert "different results" in exported(a.rename(tmp_path / "c.tif"), out, tmp_path / "t.csv")


def test_a_large_compressed_slide_is_sampled_and_not_read_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(identity, "HASHED_WHOLE", 1000)
    monkeypatch.setattr(identity, "SAMPLES", 8)
    content = np.random.default_rng(0).bytes(2**20)
    for name, data in {"a": content, "b": content[:50_000] + b"x" + content[50_001:]}.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "c").write_bytes(content[1:] + b"x")
    a, b, c = (identity.content_of(tmp_path / name) for name in "abc")
    assert a == b != c


def test_a_typed_pixel_size_stays_with_its_own_biopsy(tmp_path):

    a, b = biopsy(tmp_path / "a.tif", "0"), biopsy(tmp_path / "b.tif", "3+")
    remember_mpp(a, 0.3)
    with open_slide(a) as first, open_slide(b) as second:
        assert (first.mpp, second.mpp) == (0.3, pytest.approx(MPP))
