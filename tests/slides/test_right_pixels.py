import json
import shutil

import imagecodecs
import numpy as np
import openslide
import pytest
import tifffile
import vendor_files
from images import distance, pattern, reduced, stained, whole, write_ome_zarr, write_pyramid
from PIL import Image

from napari_wheresee import WhereSeeError, open_slide, score_cohort, score_slide
from napari_wheresee.slides.finding import slides_at
from napari_wheresee.tissue.survey import survey
from napari_wheresee.training.data.labels import read_labels

IMAGE, TISSUE = pattern(704, 512), stained("2+", 400)
PLANES = np.moveaxis(TISSUE, 2, 0)
DEEP = PLANES.astype(np.uint16) * 257


def philips_with_a_short_level(folder, image):
    with tifffile.TiffFile(path := vendor_files.philips(folder, image), mode="r+b") as tiff:
        page = tiff.pages[1]
        page.tags["ImageLength"].overwrite(128)
        for name in ("TileOffsets", "TileByteCounts"):
            page.tags[name].overwrite(page.tags[name].value[:3])
    return path


@pytest.mark.parametrize(
    "write",
    [
        *(getattr(vendor_files, n) for n in ("czi", "trestle", "vms", "philips", "svs")),
        philips_with_a_short_level,
    ],
)
def test_what_openslide_opens_has_its_geometry_and_pixels(tmp_path, write):
    path = write(tmp_path, IMAGE)
    assert slides_at(tmp_path) == [path]
    with open_slide(path) as ours, openslide.OpenSlide(path) as theirs:
        assert (ours.width, ours.height) == theirs.dimensions
        assert {each.downsample[0] for each in ours.source.levels} <= {
            *theirs.level_downsamples
        } | {4}
        seen = np.asarray(theirs.read_region((90, 70), 0, (500, 400)))[..., :3]
        assert distance(ours.read_region(90, 70, 500, 400), seen) < 1
        assert distance(seen, IMAGE[70:470, 90:590]) < 2


def test_the_faults_open_as_they_should(data):
    for name in ("trestle.tif", "plain.czi", "philips-short-level.tiff"):
        with open_slide(data / "faults" / name) as ours, openslide.OpenSlide(ours.path) as theirs:
            assert (ours.width, ours.height) == theirs.dimensions
    assert open_slide(data / "faults/v06.ome.zarr").mpp == 0.25
    assert [
        each.downsample[0] for each in open_slide(data / "faults/dicom-padded").source.levels
    ] == [1, 2, 4, 8]
    with pytest.raises(WhereSeeError, match=r"variant of Ventana.* not supported"):
        open_slide(data / "faults/left.bif")
    scores = [each.result.score for each in score_cohort(data / "faults/two-scenes.ome.tif")]
    for name, mpp in (("z-stack.ome.tif", None), ("12bit-one-hot-pixel.tif", 0.5)):
        scores.append(score_slide(open_slide(data / "faults" / name, mpp)).score)
    assert scores == ["3+", "0", "2+", "2+"]


def test_a_ventana_variant_is_refused_in_plain_words(tmp_path):
    overlap = 'OverlapX="0" OverlapY="0" Confidence="9"'
    joint = f'<TileJointInfo Direction="LEFT" Tile1="2" Tile2="1" {overlap}/>'
    grid = 'Width="128" Height="128" NumRows="4" NumCols="6" Pos-X="0" Pos-Y="0"'
    about = f'<ImageInfo AOIScanned="1" {grid}>{joint}</ImageInfo>'
    origins = '<AoiOrigin><AOI0 OriginX="0" OriginY="0"/></AoiOrigin>'
    packet = (
        f"<EncodeInfo><SlideStitchInfo>{about}</SlideStitchInfo>{origins}</EncodeInfo>".encode()
    )
    with pytest.raises(WhereSeeError, match=r"variant of Ventana.* not supported; export it"):
        open_slide(vendor_files.ventana(tmp_path, IMAGE, packet))


def test_padded_dicom_levels_lie_where_their_pixel_spacing_puts_them(tmp_path):
    image = pattern(896, 896)
    with open_slide(vendor_files.dicom(tmp_path, image, factors=(1, 2, 4))) as slide:
        assert [level.downsample for level in slide.source.levels] == [(1, 1), (2, 2), (4, 4)]
        assert distance(slide.read_region(0, 0, 896, 896, (224, 224)), reduced(image, 4)) < 1


def test_ome_zarr_with_coordinate_systems(tmp_path):
    about = json.loads(
        (file := write_ome_zarr(tmp_path / "a.zarr", IMAGE, 0.25) / "zarr.json").read_text()
    )
    (image,) = about["attributes"]["ome"]["multiscales"]
    image["coordinateSystems"] = [
        {"name": "other", "axes": []},
        {"name": "glass", "axes": image.pop("axes")},
    ]
    image["datasets"][0]["coordinateTransformations"][0]["output"] = {"name": "glass"}
    file.write_text(json.dumps(about))
    with open_slide(file) as slide:
        assert (slide.mpp, distance(whole(slide), IMAGE)) == (0.25, 0)


def ome(pixels, **channels):
    planar = {"photometric": "minisblack"} if len(pixels) == 3 else {}
    about = {"axes": "CYX" if planar else "YXS", "Channel": channels}
    return lambda at: tifffile.imwrite(at / "a.ome.tif", pixels, metadata=about, **planar)


def as_zarr(pixels, *channels):
    return lambda at: write_ome_zarr(at / "a.zarr", pixels, 0.23, omero={"channels": [*channels]})


def imagej(pixels, **about):
    about |= {"axes": "CYX", "mode": "composite"}
    return lambda at: tifffile.imwrite(at / "a.tif", pixels, imagej=True, metadata=about)


def with_one(pixels, value):
    pixels[5, 5] = value
    return lambda at: tifffile.imwrite(at / "a.tif", pixels, photometric="rgb")


BRIGHTFIELD = {
    "named blue, green, red": ome(PLANES[::-1], Name=["Blue", "Green", "Red"]),
    "shown blue, green, red": ome(PLANES[::-1], Color=[65535, 16711935, -16776961]),
    "a Zarr named so": as_zarr(TISSUE[..., ::-1], *({"label": each} for each in "BGR")),
    "a Zarr shown so": as_zarr(
        TISSUE[..., ::-1], *({"color": c} for c in ("0000FF", "00FF00", "FF0000"))
    ),
    "a brightfield Fluor": ome(TISSUE, Fluor=["TL Brightfield"]),
    "16-bit named planes": ome(DEEP, Name=["Red", "Green", "Blue"]),
    "an ImageJ composite": imagej(DEEP),
    "one with its own tables": imagej(
        PLANES[::-1], LUTs=[*(np.eye(3)[::-1, :, None] * np.arange(256)).astype("u1")]
    ),
    "an RGBA Zarr": as_zarr(np.dstack([TISSUE, np.full(TISSUE.shape[:2], 255, np.uint8)])),
    "floats past 255": with_one(TISSUE.astype(np.float32), 256.4),
    "a hot pixel": with_one(TISSUE.astype(np.uint16) * 16, 65535),
    "a hot pixel in floats": with_one(TISSUE.astype(np.float32) / 255, np.inf),
}


@pytest.mark.parametrize("write", BRIGHTFIELD.values(), ids=BRIGHTFIELD)
def test_brightfield_keeps_its_colours_however_it_is_declared(tmp_path, write):
    write(tmp_path)
    with open_slide(*tmp_path.glob("a.*")) as slide:
        assert survey(slide).not_brightfield is None
        assert distance(whole(slide), TISSUE) < 1.1


@pytest.mark.parametrize(
    "write", [imagej(65535 - DEEP), ome(DEEP), as_zarr(np.dstack([TISSUE, TISSUE[..., 0]]))]
)
def test_what_is_not_declared_as_colour_or_is_dark_stays_fluorescence(tmp_path, write):
    write(tmp_path)
    with open_slide(*tmp_path.glob("a.*")) as slide:
        assert "fluorescence" in survey(slide).not_brightfield


@pytest.mark.parametrize(
    ("marker", "padding"),
    [(b"\xff\xd9", bytes(12)), (b"\xff\xdb", b"pad"), (b"\xff\xda", bytes(2))],
)
def test_a_jpeg_with_padding_is_sound(tmp_path, marker, padding):
    clean = imagecodecs.jpeg8_encode(IMAGE, 95)
    (tmp_path / "a.jpg").write_bytes(clean.replace(marker, padding + marker, 1))
    assert distance(whole(open_slide(tmp_path / "a.jpg")), IMAGE) < 2


def test_padding_in_its_header_does_not_hide_a_jpegs_damage(tmp_path):
    padded = imagecodecs.jpeg8_encode(IMAGE, 95).replace(b"\xff\xdb", b"\0\0\xff\xdb", 1)
    (tmp_path / "a.jpg").write_bytes(padded[:9000] + padded[12000:])
    with pytest.raises(WhereSeeError, match="corrupt"):
        open_slide(tmp_path / "a.jpg")


def test_running_out_of_memory_is_not_called_corruption(tmp_path, monkeypatch):
    def too_large(*_):
        raise MemoryError

    Image.fromarray(IMAGE).save(tmp_path / "a.png")
    monkeypatch.setattr(imagecodecs, "png_decode", too_large)
    with pytest.raises(WhereSeeError, match=r"a\.png: there is not enough memory"):
        open_slide(tmp_path / "a.png")


def test_nothing_vanishes_from_a_folder_and_evaluate_finds_the_same(tmp_path):
    (folder := tmp_path / "all/1+").mkdir(parents=True)
    for name in ("a.ome.tf2", "b.avs", "c.scan", "a.ome.bak"):
        write_pyramid(folder / name, TISSUE)
    Image.fromarray(TISSUE).save(folder / "d.jfif", "JPEG")
    Image.fromarray(TISSUE).save(folder / "e.webp", lossless=True)
    for name in ("f.kfb", "g.jp2", "h.zarr.zip", "notes.txt"):
        (folder / name).write_text("BMI, or any other bytes")
    shutil.copy(folder / "b.avs", folder / "i.vsi")
    vendor_files.dicom(folder, TISSUE)
    (tmp_path / "elsewhere").mkdir()
    vendor_files.czi(tmp_path / "elsewhere", TISSUE)
    (folder / "linked").symlink_to(tmp_path / "elsewhere")

    outcomes = score_cohort(folder.parent, tmp_path / "out", mpp=0.23, cells=False)
    scored = [each.path.name for each in outcomes if each.result and each.result.score]
    assert scored == ["a.ome.tf2", "b.avs", "c.scan", "d.jfif", "dicom", "e.webp", "slide.czi"]
    ways = [each.error.rpartition("; ")[2].split()[0] for each in outcomes if each.error]
    assert ways == ["export", "open", "unzip", "open"]
    assert len((tmp_path / "out/cohort.csv").read_text("utf-8").splitlines()) == 1 + len(outcomes)
    assert {image.path for image in read_labels(folder.parent).images} == {e.path for e in outcomes}


def test_a_tiff_whose_pages_run_in_a_circle_is_refused(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", IMAGE, metadata=None)
    with tifffile.TiffFile(path) as tiff:
        first, link = tiff.pages.first.offset, tiff.pages.next_page_offset
    with path.open("r+b") as file:
        file.seek(link)
        file.write(first.to_bytes(4, "little"))
    with pytest.raises(WhereSeeError, match="again and again"):
        open_slide(path)


def test_a_philips_header_with_huge_tiles_is_refused(tmp_path):
    with tifffile.TiffFile(path := vendor_files.philips(tmp_path, IMAGE), mode="r+b") as tiff:
        tiff.pages.first.tags["TileWidth"].overwrite(2**24)
    with pytest.raises(WhereSeeError, match="impossible size"):
        open_slide(path)
