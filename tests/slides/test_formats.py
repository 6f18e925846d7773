import json
import shutil

import numpy as np
import pytest
import tifffile
import vendor_files
from images import distance, pattern, reduced, whole, write_ome_zarr, write_pyramid
from PIL import Image
from vendor_files import LABEL, MPP

from napari_wheresee import WhereSeeError, open_slide
from napari_wheresee.tissue.survey import survey

IMAGE = pattern()
VENDORS = [
    "svs", "svs_rgb_jpeg", "svs_33003", "svs_33005", "philips", "ventana", "ndpi", "mirax", "dicom",
]  # fmt: skip


@pytest.mark.parametrize("vendor", VENDORS)
def test_each_scanners_layout_gives_the_picture_and_its_pixel_size(tmp_path, vendor):
    with open_slide(getattr(vendor_files, vendor)(tmp_path, IMAGE)) as slide:
        assert slide.mpp == pytest.approx(MPP)
        assert distance(slide.read_region(0, 0, 700, 520), IMAGE) < 2
        small = slide.read_region(40, 40, 600, 440, size=(150, 110))
        assert distance(small, reduced(IMAGE[40:480, 40:640], 4)) < 4


def test_every_real_sample_has_its_size_pixel_size_and_colour(data):
    expected = json.loads((data / "formats/expected.json").read_text())
    assert len(expected) == 17
    for name, right in expected.items():
        with open_slide(data / "formats" / name, icc=False) as slide:
            assert (slide.width, slide.height) == (right["width"], right["height"]), name
            assert slide.mpp == pytest.approx(right["mpp"]), name
            assert (survey(slide).not_brightfield is None) == right["brightfield"], name
            if right["brightfield"]:
                mean = slide.read_region(**right["region"]).mean(axis=(0, 1))
                assert mean == pytest.approx(right["mean"], abs=2), name


def test_a_leica_slide_keeps_its_bounds_and_is_glass_around_them(tmp_path):
    with open_slide(vendor_files.leica(tmp_path, IMAGE, offset=(256, 128))) as slide:
        assert slide.source.bounds_offset == (256, 128)
        assert slide.mpp == pytest.approx(MPP)
        assert distance(slide.read_region(256, 128, 700, 520), IMAGE) < 2
        assert (slide.read_region(0, 0, 250, 120) == 255).all()


def test_dicom_opens_from_any_of_its_files_even_the_label(tmp_path):
    for file in vendor_files.dicom(tmp_path, IMAGE).glob("*.dcm"):
        with open_slide(file.rename(file.with_suffix(""))) as slide:
            assert np.array_equal(whole(slide), IMAGE)


def test_a_folder_of_two_dicom_slides_is_not_taken_for_one(tmp_path):
    vendor_files.dicom(tmp_path, IMAGE, "first")
    with pytest.raises(WhereSeeError, match="more than one slide"):
        open_slide(vendor_files.dicom(tmp_path, IMAGE, "second"))


def test_mirax_without_its_data_folder_says_so(tmp_path):
    path = vendor_files.mirax(tmp_path, IMAGE)
    shutil.rmtree(tmp_path / "slide")
    with pytest.raises(WhereSeeError, match="data folder slide is missing"):
        open_slide(path)


@pytest.mark.parametrize("version", ["0.4", "0.5"])
def test_ome_zarr(tmp_path, version):
    with open_slide(write_ome_zarr(tmp_path / "a.zarr", IMAGE, 250, "nanometer", version)) as slide:
        assert slide.mpp == pytest.approx(0.25)
        assert np.array_equal(whole(slide), IMAGE)


def test_ome_zarr_opens_from_its_metadata_file(tmp_path):
    with open_slide(write_ome_zarr(tmp_path / "a.zarr", IMAGE, MPP) / "zarr.json") as slide:
        assert (slide.name, slide.width) == ("a.zarr", 700)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byteorder": ">"},
        {"rowsperstrip": 1},
        {"rowsperstrip": 7, "compression": "lzw", "predictor": True},
        {"rowsperstrip": 16, "compression": "jpeg"},
        {"rowsperstrip": 520, "compression": "zlib"},
        {"tile": (64, 256), "compression": "zstd", "bigtiff": True},
    ],
)
def test_flat_and_striped_tiff(tmp_path, options):
    tifffile.imwrite(tmp_path / "a.tif", IMAGE, **options)
    with open_slide(tmp_path / "a.tif") as slide:
        assert distance(whole(slide), IMAGE) <= (2 if options.get("compression") == "jpeg" else 0)


@pytest.mark.parametrize("name", ["a.PNG", "a.svs", "a", "Größe é 病理 1.jpg"])
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "BMP"])
def test_content_decides_not_the_name(tmp_path, name, kind):
    Image.fromarray(IMAGE).save(tmp_path / name, kind)
    with open_slide(tmp_path / name) as slide:
        assert distance(whole(slide), IMAGE) < 3


def test_a_renamed_vendor_file_in_a_foreign_folder_opens(tmp_path):
    (tmp_path / "Größe 病理").mkdir()
    path = vendor_files.ndpi(tmp_path, IMAGE).rename(tmp_path / "Größe 病理" / "é.TIF")
    with open_slide(path) as slide:
        assert distance(whole(slide), IMAGE) < 2


@pytest.mark.parametrize("label_first", [False, True])
def test_label_and_thumbnail_are_never_levels(tmp_path, label_first):
    with open_slide(vendor_files.svs(tmp_path, IMAGE, label_first=label_first)) as slide:
        assert [level.shape for level in slide.pyramid] == [(520, 700, 3), (130, 175, 3)]
        assert slide.mpp == MPP


def test_a_tiled_macro_larger_than_the_slide_is_not_the_slide(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(np.tile(LABEL, (4, 4, 1)), description="Macro", tile=(128, 128), metadata=None)
        tiff.write(IMAGE, tile=(128, 128), metadata=None)
        tiff.write(LABEL, description="label image", tile=(128, 128), metadata=None)
    with open_slide(tmp_path / "a.tif") as slide:
        assert len(slide.pyramid) == 1
        assert np.array_equal(whole(slide), IMAGE)


def test_a_second_scan_in_one_file_is_not_a_level(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as tiff:
        tiff.write(IMAGE, tile=(128, 128))
        tiff.write(pattern(350, 260, seed=1), tile=(128, 128))
    with open_slide(tmp_path / "a.ome.tif") as slide:
        assert len(slide.pyramid) == 1


def test_levels_in_subifds_are_found(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as tiff:
        tiff.write(IMAGE, tile=(128, 128), subifds=1)
        tiff.write(reduced(IMAGE, 2), tile=(128, 128), subfiletype=1)
    with open_slide(tmp_path / "a.ome.tif") as slide:
        assert np.array_equal(slide.pyramid[1].compute(), reduced(IMAGE, 2))


def test_missing_tiff_tiles_are_glass(tmp_path):
    tiles = (None if index == 1 else IMAGE[:128, :128] for index in range(4))
    tifffile.imwrite(tmp_path / "a.tif", tiles, shape=(256, 256, 3), dtype="u1", tile=(128, 128))
    with open_slide(tmp_path / "a.tif") as slide:
        assert (slide.read_region(128, 0, 128, 128) == 255).all()
        assert np.array_equal(slide.read_region(0, 128, 128, 128), IMAGE[:128, :128])


def test_unscanned_mirax_tiles_and_unwritten_zarr_chunks_are_glass(tmp_path):
    holed = IMAGE.copy()
    holed[:128, 128:256] = 0
    zarr_path = write_ome_zarr(tmp_path / "a.zarr", holed, MPP)
    for path in (vendor_files.mirax(tmp_path, IMAGE, skip={1}), zarr_path):
        with open_slide(path) as slide:
            assert (slide.read_region(128, 0, 128, 128) == 255).all()
            assert distance(slide.read_region(0, 0, 128, 128), IMAGE[:128, :128]) < 2


def test_outside_the_image_is_glass(tmp_path):
    with open_slide(write_pyramid(tmp_path / "a.tif", IMAGE)) as slide:
        assert (slide.read_region(-300, 900, 50, 50) == 255).all()
        assert (slide.read_region(-900, -900, 800, 800, size=(10, 10)) == 255).all()
