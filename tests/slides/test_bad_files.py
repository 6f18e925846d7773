import json
import os
import shutil
import struct
import zlib
from pathlib import Path

import numpy as np
import psutil
import pytest
import tifffile
import vendor_files
from images import damage_tile, distance, pattern, stained, write_ome_zarr, write_pyramid
from PIL import Image

from napari_wheresee import WhereSeeError, open_slide, score_slide, score_tile

IMAGE = pattern()


def refusal(path):
    with pytest.raises(WhereSeeError) as raised:
        open_slide(path)
    message = str(raised.value)
    assert path.name in message
    assert "\n" not in message
    assert not is_open(path)
    return message


def is_open(path):
    return str(path) in [file.path for file in psutil.Process().open_files()]


def test_missing_empty_and_foreign_files(tmp_path):
    assert "no such file" in refusal(tmp_path / "a.svs")
    (tmp_path / "a.svs").touch()
    assert "empty" in refusal(tmp_path / "a.svs")
    (tmp_path / "a.svs").write_text("<html>Sign in to download</html>")
    assert "not a slide" in refusal(tmp_path / "a.svs")
    assert "folder" in refusal(tmp_path)


def test_no_permission(tmp_path, monkeypatch):
    def denied(*_):
        raise PermissionError(13, os.strerror(13))

    path = write_pyramid(tmp_path / "a.tif", IMAGE)
    # File modes do not stop root, as which CI runs.
    monkeypatch.setattr(Path, "open", denied)
    assert "permission denied" in refusal(path)


@pytest.mark.parametrize("kept", [0.00005, 0.01, 0.5])
@pytest.mark.parametrize("name", ["a.tif", "a.jpg", "a.png"])
def test_truncated_files(tmp_path, name, kept):
    Image.fromarray(IMAGE).save(path := tmp_path / name)
    content = path.read_bytes()
    path.write_bytes(content[: max(9, int(len(content) * kept))])
    message = refusal(path)
    assert "truncated" in message or "corrupt" in message


@pytest.mark.parametrize("seed", range(25))
def test_a_scrambled_header_never_raises_anything_else(tmp_path, seed):
    path, rng = (
        write_pyramid(tmp_path / "a.tif", IMAGE, compression="jpeg"),
        np.random.default_rng(seed),
    )
    content = np.frombuffer(path.read_bytes(), np.uint8).copy()
    content[rng.integers(4, 300, 6)] = rng.integers(0, 256, 6)
    path.write_bytes(content.tobytes())
    try:
        with open_slide(path) as slide:
            assert slide.read_region(0, 0, 300, 200).shape == (200, 300, 3)
    except WhereSeeError as error:
        assert "a.tif" in str(error)


def test_absurd_sizes_are_refused_against_the_limit(tmp_path):
    path = write_pyramid(tmp_path / "a.tif", IMAGE)
    with tifffile.TiffFile(path, mode="r+b") as tiff:
        tiff.pages.first.tags["ImageWidth"].overwrite(4_000_000_000)
    assert "limit of 1,000,000" in refusal(path)
    Image.fromarray(IMAGE).save(path := tmp_path / "a.png")
    content = bytearray(path.read_bytes())
    struct.pack_into(">II", content, 16, 90_000, 90_000)
    struct.pack_into(">I", content, 29, zlib.crc32(content[12:29]))
    path.write_bytes(content)
    assert "limit of 400 megapixels" in refusal(path)


@pytest.mark.parametrize("compression", ["jpeg", "zlib"])
def test_a_damaged_tile_is_named_shown_hatched_and_leaves_the_rest(tmp_path, compression):
    path = write_pyramid(tmp_path / "a.tif", IMAGE, compression=compression)
    damage_tile(path, 1)
    with open_slide(path) as slide:
        with pytest.raises(WhereSeeError, match=r"a\.tif: its tile at 128, 0 is damaged"):
            slide.read_region(100, 0, 100, 100)
        assert distance(slide.read_region(0, 0, 128, 300), IMAGE[:300, :128]) < 2
        shown = slide.pyramid[0][:128, 128:256].compute()
        assert len(np.unique(shown.reshape(-1, 3), axis=0)) == 2


def test_openslide_carries_on_after_a_damaged_tile(tmp_path):
    path = vendor_files.mirax(tmp_path, IMAGE)
    with (tmp_path / "slide/Data0000.dat").open("r+b") as file:
        file.write(bytes(100))
    with open_slide(path) as slide:
        with pytest.raises(WhereSeeError, match="damaged"):
            slide.read_region(0, 0, 10, 10)
        assert distance(slide.read_region(300, 300, 100, 100), IMAGE[300:400, 300:400]) < 2


@pytest.mark.parametrize("factors", [(1,), (1, 4)])
def test_a_damaged_tile_is_never_scored(tmp_path, factors):
    options = {"factors": factors, "compression": "jpeg", "tile": (512, 512)}
    path = write_pyramid(tmp_path / "a.tif", stained("3+", 512), 0.23, **options)
    damage_tile(path, 0)
    with open_slide(path) as slide:
        for result in (score_tile(slide, 256, 256), score_slide(slide)):
            assert result.score is None
            assert "damaged" in result.reason


def test_a_file_that_shrinks_or_vanishes_while_open(tmp_path):
    tiff, folder = write_pyramid(tmp_path / "a.tif", IMAGE), tmp_path / "a.zarr"
    with open_slide(tiff) as first, open_slide(write_ome_zarr(folder, IMAGE, 0.25)) as second:
        os.truncate(tiff, 100)
        shutil.rmtree(folder)
        for slide in (first, second):
            with pytest.raises(WhereSeeError, match="since it was opened"):
                slide.read_region(300, 300, 10, 10)
            assert slide.pyramid[0].compute().shape == IMAGE.shape


def test_closing_releases_the_file(tmp_path):
    with open_slide(path := write_pyramid(tmp_path / "a.tif", IMAGE)) as slide:
        assert is_open(path)
    assert not is_open(path)
    with pytest.raises(WhereSeeError, match="closed"):
        slide.read_region(0, 0, 1, 1)


def test_a_zarr_of_pickles_is_refused_unread(tmp_path):
    folder = write_ome_zarr(tmp_path / "a.zarr", IMAGE, 0.25, version="0.4")
    facts = json.loads((folder / "1/.zarray").read_text())
    (folder / "1/.zarray").write_text(json.dumps(facts | {"filters": [{"id": "pickle"}]}))
    assert "pickles" in refusal(folder)
