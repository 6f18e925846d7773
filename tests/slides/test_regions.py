import numpy as np
import openslide
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from images import distance, pattern, reduced, write_ome_zarr, write_pyramid

from napari_wheresee import open_slide
from napari_wheresee.slides import pyramid
from napari_wheresee.slides.cache import shared_cache
from napari_wheresee.slides.display import dask_levels
from napari_wheresee.slides.tiff_tiles import TiffTiles

NOISE = np.random.default_rng(0).integers(0, 256, (333, 451, 3), np.uint8)
SMOOTH = pattern(1403, 1109)
MARGIN = 900


def boxes(width, height, least=1):
    sides = st.integers(least, 600)
    return st.tuples(st.integers(-200, width + 20), st.integers(-200, height + 20), sides, sides)


def cut(image, x, y, width, height):
    padded = np.pad(image, ((MARGIN, MARGIN), (MARGIN, MARGIN), (0, 0)), constant_values=255)
    return padded[MARGIN + y :, MARGIN + x :][:height, :width]


def resampled(image, box, size):
    """A triangle filter as wide as an output pixel, written out in NumPy."""

    def weights(length, count):
        step = length / count
        centres, source = (np.arange(count) + 0.5) * step, np.arange(-40, length + 40) + 0.5
        tent = (1 - np.abs(source - centres[:, None]) / max(step, 1)).clip(0)
        return tent / tent.sum(axis=1, keepdims=True)

    x, y, width, height = box
    around = cut(image, x - 40, y - 40, width + 80, height + 80).astype(float)
    down, across = weights(height, size[1]), weights(width, size[0])
    return np.einsum("ry,yxc,sx->rsc", down, around, across, optimize=True)


@pytest.fixture(scope="module")
def slides(tmp_path_factory):
    folder = tmp_path_factory.mktemp("regions")
    tifffile.imwrite(folder / "striped.tif", NOISE, rowsperstrip=5, compression="zlib")
    paths = {
        "tiled": write_pyramid(folder / "tiled.tif", NOISE, factors=(1,), tile=(64, 48)),
        "striped": folder / "striped.tif",
        "zarr": write_ome_zarr(folder / "a.zarr", NOISE, 0.25, factors=(1,)),
        "pyramid": write_pyramid(folder / "b.tif", SMOOTH, factors=(1, 2, 8), compression="jpeg"),
    }
    opened = {name: open_slide(path) for name, path in paths.items()}
    yield opened
    for slide in opened.values():
        slide.close()


@given(st.sampled_from(["tiled", "striped", "zarr"]), boxes(451, 333))
def test_full_resolution_reads_equal_numpy(slides, kind, box):
    assert np.array_equal(slides[kind].read_region(*box), cut(NOISE, *box))


@settings(max_examples=50)
@given(boxes(451, 333, least=20), st.floats(0.5, 16), st.floats(0.8, 1.25))
def test_reads_at_any_pixel_size_equal_numpy(slides, box, factor, unequal):
    size = (max(1, round(box[2] / factor)), max(1, round(box[3] / factor / unequal)))
    pixels = slides["tiled"].read_region(*box, size=size)
    assert np.abs(pixels - resampled(NOISE, box, size)).max() < 1.5


@settings(max_examples=50)
@given(boxes(1300, 1000, least=200), st.floats(1, 16))
def test_reads_from_stored_levels_are_in_the_same_place(slides, box, factor):
    size = (round(box[2] / factor), round(box[3] / factor))
    pixels = slides["pyramid"].read_region(*box, size=size)
    assert distance(pixels, resampled(SMOOTH, box, size)) < 1.5 + factor / 4


@settings(max_examples=40)
@given(boxes(1403, 1109))
def test_reads_equal_openslides(slides, box):
    with openslide.OpenSlide(slides["pyramid"].path) as other:
        rgba = np.asarray(other.read_region(box[:2], 0, box[2:]))
    expected = np.where(rgba[..., 3:] == 0, 255, rgba[..., :3])
    assert np.abs(slides["pyramid"].read_region(*box) - expected.astype(int)).max() <= 1


def test_dask_levels_index_like_arrays(slides):
    level = slides["tiled"].pyramid[0]
    for key in (np.s_[5], np.s_[::-3, 40:300:7], np.s_[10, 20], np.s_[..., 1], np.s_[5:5]):
        assert np.array_equal(level[key].compute(), NOISE[key])


def far_corner_error(path, factor):
    """Where a dark square near the far corner appears, against where it is, in level pixels."""
    with open_slide(path) as slide:
        assert len(slide.source.levels) == 2
        side = round(400 / factor) - 1
        dark = 255.0 - slide.read_region(1600, 1200, 400, 400, size=(side, side))[..., 0]
    found = [
        (dark.sum(axis) @ (np.arange(side) + 0.5)) / dark.sum() * 400 / side for axis in (0, 1)
    ]
    return np.abs(np.array(found) - 200).max() / factor


@pytest.mark.parametrize("kind", ["truncated", "stretched", "padded", "misdeclared"])
def test_levels_stay_aligned_to_the_far_corner(tmp_path, kind):
    image = np.full((1631, 2047, 3), 255, np.uint8)
    image[1336:1464, 1736:1864] = 40
    factor = {"truncated": 32, "padded": 8}.get(kind, 3.87)
    if kind == "misdeclared":
        path = write_ome_zarr(tmp_path / "a.zarr", image, 0.25, factors=(1, factor))
    else:
        level = reduced(image, factor)
        if kind == "padded":
            spare = [(0, -side % 96) for side in level.shape[:2]]
            level = np.pad(level, [*spare, (0, 0)], constant_values=0)
        with tifffile.TiffWriter(path := tmp_path / "a.tif") as tiff:
            for pixels in (image, level):
                tiff.write(pixels, tile=(96, 96), metadata=None)
    assert far_corner_error(path, factor) < 0.5


@pytest.mark.parametrize("layout", [{"tile": (256, 256)}, {"rowsperstrip": 8}])
def test_missing_levels_are_made_late_with_progress_and_kept(tmp_path, monkeypatch, layout):
    monkeypatch.setattr(pyramid, "SLOW_PIXELS", 1000)
    image, path = pattern(4500, 1200), tmp_path / "a.tif"
    tifffile.imwrite(path, image, compression="jpeg", **layout)
    steps = []
    with open_slide(path) as slide:
        coarsest = slide.reader.levels[-1]
        assert [level.shape[1] for level in slide.pyramid] == [4500, 1125, 282]
        assert slide.reader.is_pending(coarsest)
        assert np.ptp(dask_levels(slide.reader, wait=False)[-1].compute()) == 0
        slide.reader.build(lambda _, done, total: steps.append((done, total)))
        made = slide.pyramid[-1].compute()
    assert steps == [(1, 2), (2, 2)]
    assert distance(made[:, :281], reduced(image, 16)) < 1.5
    monkeypatch.setattr(TiffTiles, "samples", lambda *_: pytest.fail("decoded again"))
    with open_slide(path) as slide:
        assert np.array_equal(dask_levels(slide.reader, wait=False)[-1].compute(), made)


def test_the_cache_keeps_to_its_size_and_empties_on_closing(tmp_path, monkeypatch):
    monkeypatch.setenv("WHERESEE_CACHE_MB", "1")
    with open_slide(write_pyramid(tmp_path / "a.tif", SMOOTH)) as slide:
        assert np.array_equal(slide.read_region(0, 0, 1403, 1109), SMOOTH)
        assert 2**19 < shared_cache().used_bytes <= 2**20
    assert shared_cache().used_bytes == 0


def test_a_strip_larger_than_the_cache_is_decoded_once(tmp_path, monkeypatch):
    monkeypatch.setenv("WHERESEE_CACHE_MB", "1")
    tifffile.imwrite(tmp_path / "a.tif", SMOOTH, compression="zlib", rowsperstrip=len(SMOOTH))
    decoded, decode = [], TiffTiles.samples
    monkeypatch.setattr(TiffTiles, "samples", lambda *at: decoded.append(at) or decode(*at))
    with open_slide(tmp_path / "a.tif") as slide:
        slide.read_region(0, 0, 10, 10)
        assert np.array_equal(slide.read_region(900, 900, 50, 50), SMOOTH[900:950, 900:950])
    assert len(decoded) == 1
