import shutil

import pytest
import tifffile
import vendor_files
from images import pattern, write_pyramid
from PIL import Image

from napari_wheresee import WhereSeeError, open_slide
from napari_wheresee.slides.remembered import remember_mpp

IMAGE = pattern()


def size_of(path, **options):
    with open_slide(path, **options) as slide:
        return slide.pixel_size


@pytest.mark.parametrize(
    ("resolution", "unit", "expected"),
    [
        ((40_000, 40_000), "centimeter", (0.25, 0.25)),
        (((1_000_000, 23), (500_000, 23)), "centimeter", (0.23, 0.46)),
        ((50_800, 50_800), "inch", (0.5, 0.5)),
        ((72, 72), "inch", None),
        ((96, 96), "inch", None),
        ((300, 300), "inch", None),
        ((1e4 / 0.00499, 1e4 / 0.00499), "centimeter", None),
        ((4, 4), "none", None),
        ((0, 0), "centimeter", None),
    ],
)
def test_resolution_tags(tmp_path, resolution, unit, expected):
    tifffile.imwrite(tmp_path / "a.tif", IMAGE, resolution=resolution, resolutionunit=unit)
    assert size_of(tmp_path / "a.tif") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("value", "unit", "expected"),
    [(0.3, "µm", 0.3), (0.3, None, 0.3), (300, "nm", 0.3), (3e-4, "mm", 0.3), (1, "pixel", None)],
)
def test_ome_units(tmp_path, value, unit, expected):
    metadata = {f"PhysicalSize{axis}": value for axis in "XY"}
    metadata |= {f"PhysicalSize{axis}Unit": unit for axis in "XY" if unit}
    tifffile.imwrite(tmp_path / "a.ome.tif", IMAGE, metadata=metadata)
    assert size_of(tmp_path / "a.ome.tif") == pytest.approx(expected and (expected, expected))


def test_imagej_microns(tmp_path):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, IMAGE, imagej=True, resolution=(4, 4), metadata={"unit": "micron"})
    assert size_of(path) == (0.25, 0.25)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("|AppMag = 20|MPP = 0.2527", 0.2527),
        ("|MPP = 0,25", 0.25),
        ("|AppMag = 20", 0.5),
        ("", None),
    ],
)
def test_a_stated_size_beats_objective_power(tmp_path, fields, expected):
    with open_slide(vendor_files.svs(tmp_path, IMAGE, fields)) as slide:
        assert slide.mpp == expected


@pytest.mark.parametrize(("dpi", "expected"), [(72, None), (96, None), (50_800, (0.5, 0.5))])
@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
def test_pictures(tmp_path, name, dpi, expected):
    Image.fromarray(IMAGE).save(tmp_path / name, dpi=(dpi, dpi))
    assert size_of(tmp_path / name) == pytest.approx(expected)


@pytest.mark.parametrize("mpp", [0, -1, float("nan"), float("inf"), 250])
def test_an_impossible_given_size_is_refused(tmp_path, mpp):
    with pytest.raises(WhereSeeError, match="pixel size must be between"):
        open_slide(write_pyramid(tmp_path / "a.tif", IMAGE), mpp)


def test_a_remembered_size_follows_its_slide_and_no_other(tmp_path):
    path = write_pyramid(tmp_path / "a.tif", IMAGE, 0.5)
    remember_mpp(path, 0.3)
    moved = path.rename(tmp_path / "b.tif")
    assert size_of(moved) == (0.3, 0.3)
    assert size_of(moved, mpp=0.4) == (0.4, 0.4)
    assert size_of(write_pyramid(path, pattern(seed=1), 0.5)) == (0.5, 0.5)


def test_a_size_remembered_in_format_1_is_still_found(tmp_path, frozen, home):
    shutil.copytree(frozen / "pixel-size-v1", home / "data/pixel-sizes")
    assert size_of(frozen / "pixel-size-v1/slide.png") == (0.37, 0.37)
