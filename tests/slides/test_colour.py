from pathlib import Path

import imagecodecs
import numpy as np
import openslide
import pytest
import tifffile
from images import LINEAR_PROFILE, distance, pattern, stained, whole, write_ome_zarr
from PIL import Image

from napari_wheresee import WhereSeeError, open_slide, score_slide

IMAGE = pattern()
PLANES = np.moveaxis(IMAGE, 2, 0)


def read(path, **options):
    with open_slide(path, **options) as slide:
        return whole(slide)


@pytest.mark.parametrize("tile", [None, (128, 128)])
@pytest.mark.parametrize(
    ("samples", "options"),
    [
        (PLANES, {"photometric": "rgb", "planarconfig": "separate"}),
        (PLANES, {"photometric": "minisblack", "ome": True, "metadata": {"axes": "CYX"}}),
        (IMAGE.astype(np.uint16) * 257, {}),
        (IMAGE.astype(np.uint16) * 257, {"byteorder": ">"}),
        (IMAGE.astype(np.uint16) * 16, {}),
        (PLANES.astype(np.uint16) * 257, {"photometric": "rgb", "planarconfig": "separate"}),
        (IMAGE.astype(np.float32) / 255, {"photometric": "rgb"}),
        (IMAGE, {"compression": "jpeg"}),
        (IMAGE, {"compression": "jpeg", "compressionargs": {"outcolorspace": "RGB"}}),
        (np.stack([IMAGE, 0 * IMAGE]), {"ome": True, "metadata": {"axes": "ZYXS"}}),
        (
            np.asarray(Image.fromarray(IMAGE).convert("YCbCr")),
            {"photometric": "ycbcr", "subsampling": (1, 1)},
        ),
    ],
)
def test_tiff_sample_layouts(tmp_path, samples, options, tile):
    tifffile.imwrite(tmp_path / "a.tif", samples, tile=tile, **options)
    assert distance(read(tmp_path / "a.tif"), IMAGE) < 2


@pytest.mark.parametrize(
    ("mode", "name"), [("P", "a.png"), ("P", "a.tif"), ("CMYK", "a.jpg"), ("CMYK", "a.tif")]
)
def test_palette_and_cmyk(tmp_path, mode, name):
    image = Image.fromarray(IMAGE).convert(mode)
    image.save(tmp_path / name)
    assert distance(read(tmp_path / name), np.asarray(image.convert("RGB"))) < 2


def test_aperios_subsampled_jpeg_2000_is_converted_once(tmp_path):
    # Two flat halves with half-width chroma, which imagecodecs cannot write.
    stream = Path(__file__).with_name("ycbcr-422.j2k").read_bytes()
    layout = {"shape": (128, 128, 3), "dtype": "u1", "tile": (128, 128), "photometric": "rgb"}
    path = tmp_path / "a.svs"
    tifffile.imwrite(
        path, iter([stream]), compression=33003, description="Aperio ", metadata=None, **layout
    )
    with openslide.OpenSlide(path) as other:
        expected = np.asarray(other.read_region((0, 0), 0, (128, 128)))[..., :3]
    assert distance(read(path), expected) < 1


def test_a_16_bit_png(tmp_path):
    for scale in (257, 16):
        (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(IMAGE.astype(np.uint16) * scale))
        assert distance(read(tmp_path / "a.png"), IMAGE) < 2


@pytest.mark.parametrize("kind", ["png", "unassalpha", "assocalpha"])
def test_transparency_is_glass(tmp_path, kind):
    rgba = np.dstack([IMAGE, np.full(IMAGE.shape[:2], 255, np.uint8)])
    rgba[:100] = 0
    if kind == "png":
        Image.fromarray(rgba).save(tmp_path / "a", "PNG")
    else:
        tifffile.imwrite(tmp_path / "a", rgba, photometric="rgb", extrasamples=[kind])
    pixels = read(tmp_path / "a")
    assert (pixels[:100] == 255).all()
    assert np.array_equal(pixels[100:], IMAGE[100:])


@pytest.mark.parametrize("name", ["a.tif", "a.png"])
def test_a_profile_is_applied_for_reading_and_display_unless_switched_off(tmp_path, name):
    Image.fromarray(IMAGE).save(tmp_path / name, icc_profile=LINEAR_PROFILE)
    in_srgb = 255 * (1.055 * (IMAGE / 255) ** (1 / 2.4) - 0.055)
    with open_slide(tmp_path / name) as slide:
        assert distance(whole(slide), in_srgb) < 1.5
        assert np.array_equal(slide.pyramid[0].compute(), whole(slide))
    assert np.array_equal(read(tmp_path / name, icc=False), IMAGE)


def test_a_damaged_profile_is_named_and_can_be_bypassed(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", IMAGE, iccprofile=b"not a profile")
    with pytest.raises(WhereSeeError, match="colour profile is damaged"):
        open_slide(tmp_path / "a.tif")
    assert np.array_equal(read(tmp_path / "a.tif", icc=False), IMAGE)


def reason_for(path):
    with open_slide(path, mpp=0.23) as slide:
        result = score_slide(slide)
    assert result.score is None
    return result.reason


def test_greyscale_gets_no_score_however_it_is_stored(tmp_path):
    grey = Image.fromarray(stained("3+", 600)).convert("L")
    for name, image in {"a.png": grey, "a.tif": grey, "b.jpg": grey.convert("RGB")}.items():
        image.save(tmp_path / name)
        assert "greyscale" in reason_for(tmp_path / name)


def test_fluorescence_gets_no_score_however_it_is_stored(tmp_path):
    tissue = stained("3+", 600)
    Image.fromarray((255 - tissue) * np.uint8([0, 1, 1])).save(tmp_path / "dark.png")
    tifffile.imwrite(tmp_path / "five.ome.tif", PLANES[[0, 1, 2, 0, 1]], metadata={"axes": "CYX"})
    named = {"axes": "CYX", "Channel": {"Fluor": ["DAPI", "FITC", "Cy5"]}}
    tifffile.imwrite(tmp_path / "named.ome.tif", PLANES, photometric="minisblack", metadata=named)
    shown = {"channels": [{"color": colour} for colour in ("0000FF", "00FF00", "FF0000")]}
    write_ome_zarr(tmp_path / "a.zarr", 255 - tissue, 0.23, omero=shown)
    for name in ("dark.png", "five.ome.tif", "named.ome.tif", "a.zarr"):
        assert "fluorescence" in reason_for(tmp_path / name), name


def test_cmyk_of_16_bits_has_the_colours_of_8(tmp_path):
    inks = np.asarray(Image.fromarray(IMAGE).convert("CMYK")).astype(np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", inks * 257, photometric="separated")
    assert distance(read(tmp_path / "a.tif"), IMAGE) < 1


@pytest.mark.parametrize(("kind", "inks"), [("separated", (4,)), ("miniswhite", ())])
def test_a_strip_that_is_absent_is_glass_where_0_is_white(tmp_path, kind, inks):
    pixels = np.full((64, 64, *inks), 90, np.uint8)
    tifffile.imwrite(
        tmp_path / "a.tif", pixels, photometric=kind, rowsperstrip=32, compression="zlib"
    )
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        counts = tiff.pages[0].tags["StripByteCounts"]
        counts.overwrite((counts.value[0], 0))
    found = read(tmp_path / "a.tif")
    assert (found[:32].max() < 200, found[32:].min()) == (True, 255)
